// Lookups, records and HTTP.

// Names with their values, as WEIR_PAIRS({"key", text}, {"unit", weir_str("km")}).
typedef struct {
    const char *name;
    weir_text value;
} weir_pair;

typedef struct {
    const weir_pair *items;
    size_t count;
} weir_pairs;
#define WEIR_PAIRS(...) ((weir_pairs)WEIR_LIST(weir_pair, __VA_ARGS__))

static inline weir_text weir__pairs(weir_pairs pairs) {
    weir_buffer list = {0};
    for (size_t i = 0; i < pairs.count; i++) {
        weir_put(&list, pairs.items[i].name);
        weir_put(&list, pairs.items[i].value);
    }
    return list.text;
}

static inline weir_text weir__find(weir_fields pairs, const char *name, bool (*matches)(weir_text, weir_text)) {
    while (weir_more(&pairs)) {
        if (matches(weir_next_list(&pairs).rest, weir_str(name))) return weir_next_text(&pairs);
        weir_next_list(&pairs);
    }
    return (weir_text){0};
}

// What a lookup found, or a new value for a field of a record. A miss has an absent value.
typedef struct {
    weir_value_kind kind;
    weir_text value;
} weir_found;

#define WEIR_MISS ((weir_found){WEIR_VALUE_MISSING, {NULL, 0}})
#define weir_found_text(text) ((weir_found){WEIR_VALUE_TEXT, WEIR_TEXT(text)})
// For a record, an array or a typed value.
#define weir_found_json(text) ((weir_found){WEIR_VALUE_JSON, WEIR_TEXT(text)})

// Gives one of the coordinates that a lookup service is asked about, which may be absent.
static inline weir_text weir_coordinate(weir_fields coordinates, const char *name) { return weir__find(coordinates, name, weir__equal); }

// Makes many lookups in one call of the service that a property names. Its expressions
// also see the attributes of `file`, unless that is 0.
static inline weir_found *weir_lookup_all(weir_file file, const char *property, const weir_pairs *batch, size_t count) {
    weir_buffer arguments = weir__list(file ? "si" : "s", property, file);
    for (size_t i = 0; i < count; i++) weir_put(&arguments, weir__pairs(batch[i]));
    weir_fields answer = weir_call(file ? WEIR_OP_LOOKUP_FOR : WEIR_OP_LOOKUP, arguments);
    weir_found *results = weir_alloc(count * sizeof *results);
    for (size_t i = 0; i < count; i++) {
        results[i].kind = (weir_value_kind)weir_next_int(&answer);
        weir_text value = weir_next_text(&answer);
        if (results[i].kind != WEIR_VALUE_MISSING) results[i].value = value;
    }
    return results;
}

static inline weir_found weir_lookup(weir_file file, const char *property, weir_pairs coordinates) {
    return *weir_lookup_all(file, property, &coordinates, 1);
}

// The values of a property's `service` that make it name a record reader or writer.
#define WEIR_RECORD_READER_SERVICE "RecordReaderFactory"
#define WEIR_RECORD_WRITER_SERVICE "RecordSetWriterFactory"

// Steps through a FlowFile's records, which stay in the host. Readers and writers are
// closed when your callback returns.
typedef struct {
    int32_t handle;
    // The number of records in the batch, which are told apart by their index.
    size_t size;
} weir_reader;

// Writes records as a FlowFile's new content.
typedef struct {
    int32_t handle;
    weir_file file;
} weir_writer;

// A value that a RecordPath selected. It is absent for a null, and JSON for what is nested.
typedef struct {
    size_t record;
    weir_text name, value;
} weir_field;

typedef struct {
    weir_field *items;
    size_t count;
} weir_selection;

// Opens the content with the reader service that a property names.
static inline weir_reader weir_read_records(weir_file file, const char *property) {
    weir__turn.has_records = true;
    return (weir_reader){(int32_t)weir__ask_int("records.reader", weir__list("sii", property, file, false)), 0};
}

// Starts new content with the writer service that a property names. Unless that has
// a schema of its own, it inherits the one of `like`, which may be NULL.
static inline weir_writer weir_write_records(weir_file file, const char *property, const weir_reader *like) {
    weir__turn.has_records = true;
    return (weir_writer){(int32_t)weir__ask_int("records.writer", weir__list("siii", property, file, like ? like->handle : 0, 0)), file};
}

// Closes a reader early. A session may have four open.
static inline void weir_close_reader(const weir_reader *reader) { weir__ask_int("records.close", weir__list("i", reader->handle)); }

// Loads the next batch. It gives false at the end, and after an error.
static inline bool weir_next_batch(weir_reader *reader) {
    reader->size = (size_t)weir__ask_int("records.next", weir__list("ii", reader->handle, INT32_MAX));
    return reader->size > 0;
}

// Gives what a RecordPath selects in the batch, record by record. A plain path such as
// "/name" gives one field for each.
static inline weir_selection weir_select(const weir_reader *reader, const char *path) {
    weir_fields answer = weir_call("records.select", weir__list("is", reader->handle, path));
    size_t fields = 0;
    for (weir_fields rest = answer; weir_more(&rest); weir_next_list(&rest)) fields++;
    weir_selection selection = {weir_alloc(fields / 4 * sizeof(weir_field)), fields / 4};
    for (weir_field *field = selection.items; weir_more(&answer); field++) {
        field->record = (size_t)weir_next_int(&answer);
        bool is_null = weir_next_int(&answer) == 0;
        field->name = weir_next_text(&answer);
        weir_text value = weir_next_text(&answer);
        if (!is_null) field->value = value;
    }
    return selection;
}

// Changes or adds what a RecordPath selects in one record of the batch. A miss changes nothing.
static inline void weir_set_field(const weir_reader *reader, size_t record, const char *path, weir_found value) {
    if (value.kind == WEIR_VALUE_MISSING) return;
    weir__ask_int("records.set", weir__list("isiiiit", reader->handle, path, 0, (int)record, -1, value.kind, value.value));
}

// Gives each field that `target` selects in the batch the value of the RecordPath `source`.
static inline void weir_assign(const weir_reader *reader, const char *target, const char *source) {
    weir__ask_int("records.assign", weir__list("iss", reader->handle, target, source));
}

// Gives a JSON object for each record of the batch, for weir_next_text.
static inline weir_fields weir_batch_json(const weir_reader *reader) { return weir_call("records.json", weir__list("i", reader->handle)); }

// Writes the whole batch.
static inline void weir_write_batch(const weir_reader *reader, weir_writer to) {
    weir__ask_int("records.write", weir__list("it", reader->handle, (weir_text){(const char *)&to.handle, sizeof to.handle}));
}

// Writes one record of the batch.
static inline void weir_write_record(const weir_reader *reader, size_t record, weir_writer to) {
    weir__ask_int("records.put", weir__list("iiiss", to.handle, reader->handle, (int)record, "", ""));
}

// Writes a JSON object as a record.
#define weir_write_json(to, object) weir__write_json(to, WEIR_TEXT(object))
static inline void weir__write_json(weir_writer to, weir_text object) {
    if (!object.size) weir_fail("a record must be a JSON object, not empty text");
    weir__ask_int("records.put", weir__list("iiits", to.handle, 0, -1, object, ""));
}

// Ends the content, sets record.count and mime.type, and counts the records.
static inline int64_t weir_finish_records(weir_writer writer) {
    weir_fields written = weir_call("records.finish", weir__list("i", writer.handle));
    int64_t records = weir_next_int(&written);
    weir_next_int(&written);
    while (weir_more(&written)) {
        weir_text key = weir_next_text(&written);
        weir_set_attribute(writer.file, key, weir_next_text(&written));
    }
    weir_seal(writer.file);
    return records;
}

// Only `url` is required. The component needs an http grant for its host and port.
typedef struct {
    // `method` is GET by default.
    const char *method, *url;
    weir_pairs headers;
    weir_text body;
    // The content of `source` is streamed as the body, and the reply's body to `target`.
    // After an error that may hold a part, so revert or remove it.
    weir_file source, target;
    // Limits connecting, and each pause in sending and receiving.
    int64_t timeout_millis;
    // For Basic authentication.
    const char *user, *password;
    // The names and values of other options of docs/http.md, added with weir_put.
    weir_buffer options;
} weir_request;

typedef struct {
    int status;
    // `url` is the one that answered, after any redirects. `body` has at most 16 MiB.
    weir_text status_text, url, body;
    weir_fields headers;
    // The wait that the server asked for, or -1.
    int64_t retry_after_millis;
} weir_response;

// Waits for the reply, of any status. An error means that no whole one came.
static inline weir_response weir_http(const weir_request *request) {
    weir_buffer arguments = weir__list("sstt", request->method, request->url, weir__pairs(request->headers), request->body);
    int64_t timeout = request->timeout_millis;
    if (request->source) weir_add(&arguments, weir__list("si", "source", request->source).text);
    if (request->target) weir_add(&arguments, weir__list("sisisi", "target", request->target, "partial", true, "most", 0).text);
    if (timeout) weir_add(&arguments, weir__list("sIsIsI", "connectTimeout", timeout, "writeTimeout", timeout, "readTimeout", timeout).text);
    if (request->user) weir_add(&arguments, weir__list("ssss", "user", request->user, "password", request->password).text);
    weir_add(&arguments, request->options.text);

    weir_fields reply = weir_call("http.request", arguments);
    weir_response response = {.status = (int)weir_next_int(&reply), .retry_after_millis = -1};
    if (weir_failed()) return response;
    response.status_text = weir_next_text(&reply);
    response.url = weir_next_text(&reply);
    response.headers = weir_next_list(&reply);
    response.body = weir_next_text(&reply);
    weir_next_list(&reply);
    response.retry_after_millis = weir_next_int(&reply);
    if (request->target) {
        weir_write(request->target, ""); // an empty body also replaces the content
        weir_seal(request->target);
    }
    return response;
}

// Gives the first value of a name in any letter case, which may be absent.
static inline weir_text weir_header(const weir_response *response, const char *name) {
    return weir__find(response->headers, name, weir__equal_in_any_case);
}

// Percent-encodes text for a path segment or a query value.
#define weir_escape_url(text) weir__escape_url(WEIR_TEXT(text))
static inline weir_text weir__escape_url(weir_text text) {
    weir_buffer out = {0};
    weir_add(&out, "");
    for (size_t i = 0; i < text.size; i++) {
        char c = weir__lower(text.data[i]);
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '.' || c == '_' || c == '~') {
            weir__add(&out, (weir_text){text.data + i, 1});
        } else {
            const char *hex = "0123456789ABCDEF";
            char escaped[] = {'%', hex[c >> 4 & 15], hex[c & 15]};
            weir__add(&out, (weir_text){escaped, sizeof escaped});
        }
    }
    return out.text;
}
