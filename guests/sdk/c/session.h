// The session and its FlowFiles. A trigger commits whole or not at all, and by then every
// FlowFile taken or made must have been transferred, removed, skipped or held.

// A FlowFile, until it is disposed of or its session ends. 0 is none.
typedef int32_t weir_file;

#define WEIR_SUCCESS "success"
#define WEIR_FAILURE "failure"
// As a length, the rest of the content.
#define WEIR_TO_END (-1)

// What is known about the current call of `each`.
__attribute__((weak)) struct weir__turn {
    // input becomes 0 when it is disposed of.
    weir_file input;
    // is_spoiled says that a FlowFile was sent on after an error, so that only a rollback is safe.
    bool is_spoiled, has_records;
} weir__turn;

static inline weir_file weir__dispose(weir_file file) {
    if (file == weir__turn.input) weir__turn.input = 0;
    return file;
}

// Takes the next input, or gives 0 when the host ends the batch.
static inline weir_file weir_get(void) { return weir_host_get(0); }
// Is weir_get for a processor with a batch size of its own.
static inline weir_file weir_get_up_to(int32_t batch) { return weir_host_get(batch); }
// Makes an empty FlowFile with the attributes of `parent`, which may be 0.
static inline weir_file weir_create(weir_file parent) { return weir_host_create(parent); }
// Copies a FlowFile, sharing a range of its content.
static inline weir_file weir_clone(weir_file file, int64_t offset, int64_t length) { return weir_host_clone(file, offset, length); }
// Adds a parent to a FlowFile from weir_create(0). Set its own attributes afterwards.
static inline void weir_join(weir_file child, weir_file parent, weir_join_mode mode) { weir_host_join(child, parent, (int32_t)mode); }

static inline void weir_transfer(weir_file file, const char *relationship) {
    weir__turn.is_spoiled |= weir_failed() != 0;
    weir_host_transfer(weir__dispose(file), relationship, weir_str(relationship).size);
}

// Puts an input at the back of its own queue, with its changes.
static inline void weir_requeue(weir_file file) { weir_transfer(file, ""); }
// Leaves an input in its queue, unchanged and in its place.
static inline void weir_skip(weir_file file) { weir_host_skip(weir__dispose(file)); }
static inline void weir_remove(weir_file file) { weir_host_remove(weir__dispose(file)); }
// Undoes this session's changes to an input.
static inline void weir_revert(weir_file file) { weir_host_revert(file); }

// Puts an unchanged input in a bin, which outlives the trigger. The processor must be serial.
static inline void weir_hold(weir_file file, const char *bin, int64_t order) {
    weir_host_hold(weir__dispose(file), bin, weir_str(bin).size, order);
}

// Takes a bin's next FlowFile, by order and then by arrival, or gives 0.
static inline weir_file weir_take_held(const char *bin) { return weir_host_take_held(bin, weir_str(bin).size); }
// Whether no more input will come, so that bins should be closed.
static inline bool weir_is_draining(void) { return weir__ask_int(WEIR_OP_DRAINING, weir__list("")); }

// These hide one FlowFile from its next consumer, for the penalty duration or a given time.
static inline void weir_penalize(weir_file file) { weir_host_penalize(file); }
static inline void weir_penalize_for(weir_file file, int64_t millis) { weir__ask_int(WEIR_OP_PENALIZE_FOR, weir__list("iI", file, millis)); }

// These rest the whole processor, when the trouble is with a destination.
static inline void weir_yield(void) { weir_host_yield(); }
static inline void weir_yield_for(int64_t millis) { weir__ask_int(WEIR_OP_YIELD_FOR, weir__list("I", millis)); }

// Makes the work so far final, unless an error is kept.
static inline void weir_commit(void) {
    if (!weir_failed()) weir_host_commit();
}

// Returns the inputs to their queues and discards everything else.
static inline void weir_rollback(bool penalize) {
    weir__turn.input = 0;
    weir_host_rollback(penalize);
}

// Asks for a trigger when known work falls due.
static inline void weir_wake_after(int64_t millis) { weir_host_wake_after(millis, true); }
// Adds to a named counter when the session commits.
static inline void weir_count(const char *name, int64_t delta) { weir__ask_int(WEIR_OP_COUNTER_ADD, weir__list("sI", name, delta)); }

// Records a provenance event, such as "SEND".
static inline void weir_note(weir_file file, const char *event, const char *details) {
    weir__ask_int(WEIR_OP_PROVENANCE, weir__list("iss", file, event, details));
}

// Gives an attribute's value, which may be absent.
static inline weir_text weir_attribute(weir_file file, const char *key) {
    size_t room = weir__room();
    return weir__answer(weir_host_attribute(file, key, weir_str(key).size, weir__top, room), room, true);
}

// Gives keys and values in turn, for weir_next_text.
static inline weir_fields weir_attributes(weir_file file) {
    size_t room = weir__room();
    return (weir_fields){weir__answer(weir_host_attributes(file, weir__top, room), room, false)};
}

#define weir_set_attribute(file, key, value) weir__set_attribute(file, WEIR_TEXT(key), WEIR_TEXT(value))
static inline void weir__set_attribute(weir_file file, weir_text key, weir_text value) {
    weir_host_set_attribute(file, key.data, key.size, value.data, value.size);
}

static inline void weir_remove_attribute(weir_file file, const char *key) { weir_host_remove_attribute(file, key, weir_str(key).size); }

// Gives a property's value, evaluated against `file` unless that is 0. It is absent if unset.
static inline weir_text weir_property(weir_file file, const char *name) {
    size_t room = weir__room();
    return weir__answer(weir_host_property(name, weir_str(name).size, file, weir__top, room), room, true);
}

// Gives the names of the user-named properties, for weir_next_text.
static inline weir_fields weir_dynamic_properties(void) { return weir_call(WEIR_OP_DYNAMIC_PROPERTIES, weir__list("")); }

// Evaluates Expression Language against a FlowFile.
static inline weir_text weir_evaluate(weir_file file, const char *expression) {
    return weir__ask_text(WEIR_OP_EVALUATE, weir__list("si", expression, file));
}

// Hides the component's secrets in a text from outside, before it goes into an attribute.
static inline weir_text weir_mask(weir_text text) { return weir__ask_text(WEIR_OP_MASK, weir__list("t", text)); }

static inline int64_t weir_size(weir_file file) { return weir_host_size(file); }

// Copies content into your buffer and gives the count, which is short only at the end.
static inline size_t weir_read(weir_file file, int64_t offset, void *into, size_t size) {
    return (size_t)weir_host_read(file, offset, into, size);
}

// Copies the whole content into memory. weir_read handles any size.
static inline weir_text weir_content(weir_file file) {
    int64_t size = weir_size(file);
    char *content = weir__take((uint64_t)size + 1);
    content[weir_read(file, 0, content, (size_t)size)] = 0;
    return (weir_text){content, (size_t)size};
}

// These add to the content that replaces the FlowFile's own when it is sealed, cloned or
// transferred. What is appended does not pass through the module's memory.
#define weir_write(file, text) weir__write(file, WEIR_TEXT(text))
static inline void weir__write(weir_file file, weir_text text) { weir_host_write(file, text.data, text.size); }
static inline void weir_write_bytes(weir_file file, const void *data, size_t size) { weir_host_write(file, data, size); }
static inline void weir_append(weir_file file, weir_file source, int64_t offset, int64_t length) { weir_host_append(file, source, offset, length); }
static inline void weir_seal(weir_file file) { weir_host_seal(file); }

// Gives a value that the component stored, which may be absent.
static inline weir_text weir_state(const char *key) {
    weir_fields answer = weir__call(WEIR_OP_STATE_GET, weir__list("s", key).text, true);
    return weir_next_text(&answer);
}

// Changes of state commit together with the session's FlowFiles.
#define weir_set_state(key, value) weir__set_state(key, WEIR_TEXT(value))
static inline void weir__set_state(const char *key, weir_text value) { weir__ask_int(WEIR_OP_STATE_SET, weir__list("st", key, value)); }
static inline void weir_delete_state(const char *key) { weir__ask_int(WEIR_OP_STATE_DELETE, weir__list("s", key)); }
