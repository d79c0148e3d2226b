// Code generated from the package hostabi by hostabi/internal/bindgen. DO NOT EDIT.

// The parts of the manifest, with the keys that docs/abi.md describes.

struct weir_condition {
    const char *property;
    weir_strings values;
};

static inline void weir__json_condition(weir_buffer *out, const struct weir_condition *value) {
    weir__json_open(out, "{");
    if (value->property) weir__json_string(weir__json_key(out, "property"), &value->property);
    WEIR__JSON_LIST(out, "values", value->values, weir__json_string);
    weir_add(out, "}");
}

typedef struct {
    const struct weir_condition *items;
    size_t count;
} weir_condition_list;
#define WEIR_CONDITIONS(...) WEIR_LIST(struct weir_condition, __VA_ARGS__)

struct weir_property {
    const char *name;
    weir_strings former_names;
    const char *description;
    const char *default_value;
    bool required;
    bool sensitive;
    const char *kind;
    weir_strings allowed;
    const char *expressions;
    bool exposed;
    const char *service;
    weir_condition_list when;
    weir_condition_list kind_when;
    const char *nifi_default;
    bool extension;
};

static inline void weir__json_property(weir_buffer *out, const struct weir_property *value) {
    weir__json_open(out, "{");
    if (value->name) weir__json_string(weir__json_key(out, "name"), &value->name);
    WEIR__JSON_LIST(out, "formerNames", value->former_names, weir__json_string);
    if (value->description) weir__json_string(weir__json_key(out, "description"), &value->description);
    if (value->default_value) weir__json_string(weir__json_key(out, "default"), &value->default_value);
    weir__json_flag(out, "required", value->required);
    weir__json_flag(out, "sensitive", value->sensitive);
    if (value->kind) weir__json_string(weir__json_key(out, "kind"), &value->kind);
    WEIR__JSON_LIST(out, "allowed", value->allowed, weir__json_string);
    if (value->expressions) weir__json_string(weir__json_key(out, "expressions"), &value->expressions);
    weir__json_flag(out, "exposed", value->exposed);
    if (value->service) weir__json_string(weir__json_key(out, "service"), &value->service);
    WEIR__JSON_LIST(out, "when", value->when, weir__json_condition);
    WEIR__JSON_LIST(out, "kindWhen", value->kind_when, weir__json_condition);
    if (value->nifi_default) weir__json_string(weir__json_key(out, "nifiDefault"), &value->nifi_default);
    weir__json_flag(out, "extension", value->extension);
    weir_add(out, "}");
}

struct weir_dynamic {
    const char *description;
    const char *kind;
    const char *expressions;
    bool exposed;
    bool routes;
    weir_condition_list routes_when;
};

static inline void weir__json_dynamic(weir_buffer *out, const struct weir_dynamic *value) {
    weir__json_open(out, "{");
    if (value->description) weir__json_string(weir__json_key(out, "description"), &value->description);
    if (value->kind) weir__json_string(weir__json_key(out, "kind"), &value->kind);
    if (value->expressions) weir__json_string(weir__json_key(out, "expressions"), &value->expressions);
    weir__json_flag(out, "exposed", value->exposed);
    weir__json_flag(out, "routes", value->routes);
    WEIR__JSON_LIST(out, "routesWhen", value->routes_when, weir__json_condition);
    weir_add(out, "}");
}

struct weir_relationship {
    const char *name;
    const char *description;
    weir_condition_list when;
};

static inline void weir__json_relationship(weir_buffer *out, const struct weir_relationship *value) {
    weir__json_open(out, "{");
    if (value->name) weir__json_string(weir__json_key(out, "name"), &value->name);
    if (value->description) weir__json_string(weir__json_key(out, "description"), &value->description);
    WEIR__JSON_LIST(out, "when", value->when, weir__json_condition);
    weir_add(out, "}");
}

struct weir_attribute {
    const char *name;
    const char *description;
};

static inline void weir__json_attribute(weir_buffer *out, const struct weir_attribute *value) {
    weir__json_open(out, "{");
    if (value->name) weir__json_string(weir__json_key(out, "name"), &value->name);
    if (value->description) weir__json_string(weir__json_key(out, "description"), &value->description);
    weir_add(out, "}");
}

typedef struct {
    const struct weir_property *items;
    size_t count;
} weir_property_list;
#define WEIR_PROPERTIES(...) WEIR_LIST(struct weir_property, __VA_ARGS__)

typedef struct {
    const struct weir_relationship *items;
    size_t count;
} weir_relationship_list;
#define WEIR_RELATIONSHIPS(...) WEIR_LIST(struct weir_relationship, __VA_ARGS__)

typedef struct {
    const struct weir_attribute *items;
    size_t count;
} weir_attribute_list;
#define WEIR_ATTRIBUTES(...) WEIR_LIST(struct weir_attribute, __VA_ARGS__)

struct weir_descriptor {
    const char *type;
    weir_strings former_types;
    const char *summary;
    weir_strings provides;
    const char *input;
    weir_property_list properties;
    const struct weir_dynamic *dynamic;
    weir_relationship_list relationships;
    weir_attribute_list writes;
    weir_strings needs;
    weir_strings required_keys;
    const char *period;
    bool serial;
    bool generator;
    bool any_destination;
    weir_condition_list any_destination_when;
    const char *numbered;
    bool trigger_at_start;
};

static inline void weir__json_descriptor(weir_buffer *out, const struct weir_descriptor *value) {
    weir__json_open(out, "{");
    if (value->type) weir__json_string(weir__json_key(out, "type"), &value->type);
    WEIR__JSON_LIST(out, "formerTypes", value->former_types, weir__json_string);
    if (value->summary) weir__json_string(weir__json_key(out, "summary"), &value->summary);
    WEIR__JSON_LIST(out, "provides", value->provides, weir__json_string);
    if (value->input) weir__json_string(weir__json_key(out, "input"), &value->input);
    WEIR__JSON_LIST(out, "properties", value->properties, weir__json_property);
    if (value->dynamic) weir__json_dynamic(weir__json_key(out, "dynamic"), value->dynamic);
    WEIR__JSON_LIST(out, "relationships", value->relationships, weir__json_relationship);
    WEIR__JSON_LIST(out, "writes", value->writes, weir__json_attribute);
    WEIR__JSON_LIST(out, "needs", value->needs, weir__json_string);
    WEIR__JSON_LIST(out, "requiredKeys", value->required_keys, weir__json_string);
    if (value->period) weir__json_string(weir__json_key(out, "period"), &value->period);
    weir__json_flag(out, "serial", value->serial);
    weir__json_flag(out, "generator", value->generator);
    weir__json_flag(out, "anyDestination", value->any_destination);
    WEIR__JSON_LIST(out, "anyDestinationWhen", value->any_destination_when, weir__json_condition);
    if (value->numbered) weir__json_string(weir__json_key(out, "numbered"), &value->numbered);
    weir__json_flag(out, "triggerAtStart", value->trigger_at_start);
    weir_add(out, "}");
}
