// Code generated from the package hostabi by hostabi/internal/bindgen. DO NOT EDIT.

// The host's functions and constants, as docs/abi.md describes them.

#define WEIR_IMPORT(name) __attribute__((import_module("weir_v1"), import_name(name)))

WEIR_IMPORT("get") int32_t weir_host_get(int32_t batch);
WEIR_IMPORT("skip") void weir_host_skip(int32_t file);
WEIR_IMPORT("create") int32_t weir_host_create(int32_t parent);
WEIR_IMPORT("clone") int32_t weir_host_clone(int32_t file, int64_t offset, int64_t length);
WEIR_IMPORT("join") void weir_host_join(int32_t child, int32_t parent, int32_t mode);
WEIR_IMPORT("remove") void weir_host_remove(int32_t file);
WEIR_IMPORT("revert") void weir_host_revert(int32_t file);
WEIR_IMPORT("transfer") void weir_host_transfer(int32_t file, const void *relationship, size_t relationship_size);
WEIR_IMPORT("penalize") void weir_host_penalize(int32_t file);
WEIR_IMPORT("yield") void weir_host_yield(void);
WEIR_IMPORT("commit") void weir_host_commit(void);
WEIR_IMPORT("rollback") void weir_host_rollback(int32_t penalize);
WEIR_IMPORT("hold") void weir_host_hold(int32_t file, const void *bin, size_t bin_size, int64_t order);
WEIR_IMPORT("take_held") int32_t weir_host_take_held(const void *bin, size_t bin_size);
WEIR_IMPORT("wake_after") void weir_host_wake_after(int64_t millis, int32_t pending);
WEIR_IMPORT("size") int64_t weir_host_size(int32_t file);
WEIR_IMPORT("read") int32_t weir_host_read(int32_t file, int64_t offset, void *into, size_t into_size);
WEIR_IMPORT("write") void weir_host_write(int32_t file, const void *data, size_t data_size);
WEIR_IMPORT("append") void weir_host_append(int32_t file, int32_t source, int64_t offset, int64_t length);
WEIR_IMPORT("seal") void weir_host_seal(int32_t file);
WEIR_IMPORT("attribute") int32_t weir_host_attribute(int32_t file, const void *key, size_t key_size, void *into, size_t into_size);
WEIR_IMPORT("attributes") int32_t weir_host_attributes(int32_t file, void *into, size_t into_size);
WEIR_IMPORT("set_attribute") void weir_host_set_attribute(int32_t file, const void *key, size_t key_size, const void *value, size_t value_size);
WEIR_IMPORT("remove_attribute") void weir_host_remove_attribute(int32_t file, const void *key, size_t key_size);
WEIR_IMPORT("property") int32_t weir_host_property(const void *name, size_t name_size, int32_t file, void *into, size_t into_size);
WEIR_IMPORT("log") void weir_host_log(int32_t level, const void *message, size_t message_size);
WEIR_IMPORT("call") int32_t weir_host_call(const void *operation, size_t operation_size, const void *arguments, size_t arguments_size, void *into, size_t into_size);
WEIR_IMPORT("result") int32_t weir_host_result(void *into, size_t into_size);
WEIR_IMPORT("reply") void weir_host_reply(const void *data, size_t data_size);

#define WEIR_OP_ID "context.id"
#define WEIR_OP_DYNAMIC_PROPERTIES "context.dynamic"
#define WEIR_OP_CONNECTED "context.connected"
#define WEIR_OP_LOOPS "context.loops"
#define WEIR_OP_HAS_ROOM "context.room"
#define WEIR_OP_STARTED "context.started"
#define WEIR_OP_DRAINING "context.draining"
#define WEIR_OP_COUNTER_ADD "counter.add"
#define WEIR_OP_PROVENANCE "provenance.note"
#define WEIR_OP_STATE_GET "state.get"
#define WEIR_OP_STATE_SET "state.set"
#define WEIR_OP_STATE_DELETE "state.delete"
#define WEIR_OP_STATE_LIST "state.list"
#define WEIR_OP_BINS "bins.list"
#define WEIR_OP_BIN_NOTE "bins.note"
#define WEIR_OP_EVALUATE "expression.eval"
#define WEIR_OP_PROPERTY_WITH "property.with"
#define WEIR_OP_LOOKUP "service.lookup"
#define WEIR_OP_LOOKUP_FOR "service.lookup_for"
#define WEIR_OP_LOOKUP_KEYS "service.keys"
#define WEIR_OP_IS_SOURCE "context.source"
#define WEIR_OP_SENSITIVE "property.sensitive"
#define WEIR_OP_MASK "property.mask"
#define WEIR_OP_CONSTANT "property.constant"
#define WEIR_OP_PROPERTY_URL "property.url"
#define WEIR_OP_PENALIZE_FOR "penalty.set"
#define WEIR_OP_YIELD_FOR "yield.set"
#define WEIR_OP_PARSE_DURATION "parse.duration"
#define WEIR_OP_PARSE_SIZE "parse.size"

#define WEIR_DATABASE_SERVICE "DBCPService"
#define WEIR_LOOKUP_SERVICE "LookupService"
#define WEIR_SSL_CONTEXT_SERVICE "SSLContextService"

typedef enum {
    WEIR_JOIN_COMMON = 0,
    WEIR_JOIN_UNIQUE = 1,
} weir_join_mode;

typedef enum {
    WEIR_LEVEL_TRACE = 0,
    WEIR_LEVEL_DEBUG = 1,
    WEIR_LEVEL_INFO = 2,
    WEIR_LEVEL_WARN = 3,
    WEIR_LEVEL_ERROR = 4,
} weir_level;

#define WEIR_INPUT_REQUIRED "required"
#define WEIR_INPUT_ALLOWED "allowed"
#define WEIR_INPUT_FORBIDDEN "forbidden"

#define WEIR_NEED_FILES "files"
#define WEIR_NEED_SOCKETS "sockets"
#define WEIR_NEED_HTTP "http"
#define WEIR_NEED_LISTEN "listen"

#define WEIR_KIND_INTEGER "integer"
#define WEIR_KIND_COUNT "count"
#define WEIR_KIND_POSITIVE "positive"
#define WEIR_KIND_BOOLEAN "boolean"
#define WEIR_KIND_DURATION "duration"
#define WEIR_KIND_SIZE "size"
#define WEIR_KIND_REGEX "regex"
#define WEIR_KIND_CHARSET "charset"
#define WEIR_KIND_DIRECTORY "directory"
#define WEIR_KIND_FILE "file"
#define WEIR_KIND_RESOURCE "resource"
#define WEIR_KIND_LOG "log"
#define WEIR_KIND_HOST "host"
#define WEIR_KIND_ADDRESS "address"
#define WEIR_KIND_BROKERS "brokers"
#define WEIR_KIND_PORT "port"
#define WEIR_KIND_DATABASE "database"
#define WEIR_KIND_URL "url"

#define WEIR_SCOPE_ENVIRONMENT "environment"
#define WEIR_SCOPE_FLOW_FILE "flowfile"

typedef enum {
    WEIR_NOT_FOUND = -1,
    WEIR_INVALID = -2,
    WEIR_DENIED = -3,
    WEIR_EXISTS = -4,
    WEIR_UNAVAILABLE = -5,
    WEIR_LIMIT = -6,
    WEIR_FAILED = -7,
} weir_code;

typedef enum {
    WEIR_JSON_MISSING = 0,
    WEIR_JSON_NULL = 1,
    WEIR_JSON_BOOLEAN = 2,
    WEIR_JSON_NUMBER = 3,
    WEIR_JSON_STRING = 4,
    WEIR_JSON_ARRAY = 5,
    WEIR_JSON_OBJECT = 6,
} weir_json_kind;

typedef enum {
    WEIR_FLATTEN_ALL = 0,
    WEIR_FLATTEN_KEEP_ARRAYS = 1,
    WEIR_FLATTEN_KEEP_SCALAR_ARRAYS = 2,
    WEIR_FLATTEN_DOTTED = 3,
} weir_flatten_mode;

typedef enum {
    WEIR_VALUE_MISSING = 0,
    WEIR_VALUE_TEXT = 1,
    WEIR_VALUE_JSON = 2,
} weir_value_kind;
