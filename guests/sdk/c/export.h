// Components, and the module's exports.

// A processor has `each` or `trigger`, and a lookup service has `lookup`.
typedef struct {
    // Declares the properties and relationships. Weir checks a flow against them.
    struct weir_descriptor descriptor;
    // Checks what the descriptor cannot express. Each line of its error is one problem.
    void (*validate)(void);
    // Runs once in each instance. Instances come and go, so variables are only a cache.
    void (*start)(void);
    // Handles one input, and gives its relationship, or NULL after disposing of it.
    // An error sends the unchanged input to "failure" or, without that, fails the trigger.
    // Remove the FlowFiles that you made and did not send on.
    const char *(*each)(weir_file file);
    // Does one round of work. An error rolls it back and counts against the input,
    // unless the processor has yielded.
    void (*trigger)(void);
    // Answers coordinates that have all the required keys. An error fails the caller's batch.
    weir_found (*lookup)(weir_fields coordinates);
} weir_component;

// Declares the module's components, given by address. Use it once.
#define WEIR_EXPORT(...) \
    static const weir_component *const weir__components[] = {__VA_ARGS__}; \
    __attribute__((export_name("weir_describe"))) void weir__on_describe(void) { \
        weir__describe(weir__components, sizeof weir__components / sizeof *weir__components); \
    } \
    WEIR__ENTRY(validate, weir__validate) \
    WEIR__ENTRY(start, weir__start) \
    WEIR__ENTRY(trigger, weir__trigger) \
    WEIR__ENTRY(lookup, weir__serve) \
    _Static_assert(sizeof weir__components, "a module needs a component")

#define WEIR__ENTRY(name, run) \
    __attribute__((export_name("weir_" #name))) int32_t weir__on_##name(int32_t type, int32_t component) { \
        (void)component; /* the module is not shareable, so an instance serves one */ \
        return weir__enter(run, weir__components[type]); \
    }

static inline void weir__describe(const weir_component *const *components, size_t count) {
    weir_buffer manifest = {0};
    weir_add(&manifest, "{\"components\":[");
    for (size_t i = 0; i < count; i++) {
        const weir_component *component = components[i];
        struct weir_descriptor descriptor = component->descriptor;
        if (!!component->each + !!component->trigger + !!component->lookup != 1) {
            weir_panic("%s must have exactly one of each, trigger and lookup", descriptor.type);
        }
        static const char *const service = WEIR_LOOKUP_SERVICE;
        if (component->lookup) descriptor.provides = (weir_strings){&service, 1};
        weir__json_descriptor(&manifest, &descriptor);
    }
    weir_add(&manifest, "]}");
    weir_host_reply(manifest.text.data, manifest.text.size);
}

static inline void weir__validate(const weir_component *component) {
    if (component->validate) component->validate();
}

// Whether the processor has the relationship "failure".
__attribute__((weak)) bool weir__has_failure;

static inline void weir__start(const weir_component *component) {
    weir_relationship_list relationships = component->descriptor.relationships;
    for (size_t i = 0; i < relationships.count; i++) weir__has_failure |= weir_equal(relationships.items[i].name, WEIR_FAILURE);
    if (component->start) component->start();
}

static inline int32_t weir__enter(void (*run)(const weir_component *), const weir_component *component) {
    void *mark = weir_mark();
    run(component);
    weir_text error = weir_recover();
    if (error.data) weir_host_reply(error.data, error.size);
    if (run != weir__start) weir_release(mark);
    return error.data != NULL;
}

static inline void weir__explain_records(weir_file file, weir_text error) {
    weir_set_attribute(file, "record.error.message", weir_mask(error));
    weir_remove_attribute(file, "record.error.line");
    if (!weir_equal(weir_substring(error, 0, 5), "line ")) return;
    size_t end = 5;
    while (error.data[end] >= '0' && error.data[end] <= '9') end++;
    if (error.data[end] == ':') weir_set_attribute(file, "record.error.line", weir_substring(error, 5, end));
}

static inline void weir__handle(const char *(*each)(weir_file), weir_file file) {
    weir__turn = (struct weir__turn){.input = file};
    const char *relationship = each(file);
    bool can_route = weir__turn.input && !weir__turn.is_spoiled;
    if (weir_failed() && !(can_route && weir__has_failure)) return;
    weir_text error = weir_recover();
    if (weir__turn.has_records) weir__ask_int("records.close", weir__list("i", 0));
    if (error.data) {
        weir_revert(file);
        weir_log(WEIR_LEVEL_ERROR, "FlowFile %s goes to failure: %s", weir_attribute(file, "uuid").data, error.data);
        if (weir__turn.has_records) weir__explain_records(file, error);
        relationship = WEIR_FAILURE;
    }
    if (relationship) weir_transfer(file, relationship);
}

// Does within a `trigger` what a component's `each` does.
static inline void weir_each(const char *(*each)(weir_file file)) {
    void *mark = weir_mark();
    for (weir_file file; !weir_failed() && (file = weir_get()); weir_release(mark)) weir__handle(each, file);
}

static inline void weir__trigger(const weir_component *component) {
    if (component->trigger) {
        component->trigger();
    } else {
        weir_each(component->each);
    }
}

static inline void weir__serve(const weir_component *component) {
    weir_buffer reply = {0};
    for (weir_fields batch = {weir__result()}; weir_more(&batch);) {
        void *mark = weir_mark();
        weir_found found = component->lookup(weir_next_list(&batch));
        if (weir_failed()) return;
        size_t capacity = reply.capacity;
        weir_put_int(&reply, found.value.data ? found.kind : WEIR_VALUE_MISSING);
        weir_put(&reply, found.value);
        if (reply.capacity == capacity) weir_release(mark); // otherwise the reply lies beyond it
    }
    weir_host_reply(reply.text.data, reply.text.size);
}
