// Errors, the log, and calls of the host's operations.

__attribute__((weak)) struct {
    weir_code code;
    char message[2000];
} weir__error;

// Gives the code of the error that is kept, or 0.
static inline weir_code weir_failed(void) { return weir__error.code; }

WEIR__SHARED void *weir__fail(weir_code code, weir_text message) {
    if (!weir_failed()) {
        size_t size = message.size;
        if (size >= sizeof weir__error.message) {
            size = sizeof weir__error.message - 1;
            while (size && (message.data[size] & 0xc0) == 0x80) size--; // not within a character
        }
        __builtin_memcpy(weir__error.message, message.data, size);
        weir__error.message[size] = 0;
        weir__error.code = code;
    }
    return NULL;
}

// Keeps an error with a message as for weir_format, unless there is one already. It gives NULL.
#define weir_fail(...) weir__fail(WEIR_FAILED, weir_format(__VA_ARGS__))

// Forgets the error and gives its message, or an absent value if there was none.
static inline weir_text weir_recover(void) {
    if (!weir_failed()) return (weir_text){0};
    weir__error.code = 0;
    return weir_substring(weir_str(weir__error.message), 0, SIZE_MAX);
}

// Logs a message as for weir_format. Warnings and errors become bulletins.
#define weir_log(level, ...) weir__log(level, weir_format(__VA_ARGS__))
static inline void weir__log(weir_level level, weir_text message) { weir_host_log((int32_t)level, message.data, message.size); }

// The host answers straight into the free memory at weir__top. This is its size.
static inline size_t weir__room(void) { return weir__reserve(1024) - 1; }

static inline weir_text weir__fetch(int32_t length, size_t room) {
    char *answer = weir__take((uint64_t)length + 1);
    if ((size_t)length > room) weir_host_result(answer, (size_t)length);
    answer[length] = 0;
    return (weir_text){answer, (size_t)length};
}

static inline weir_text weir__result(void) {
    size_t room = weir__room();
    return weir__fetch(weir_host_result(weir__top, room), room);
}

// Completes a call that returned `length`. With `is_optional`, *not found* is no error.
WEIR__SHARED weir_text weir__answer(int32_t length, size_t room, bool is_optional) {
    if (length >= 0) return weir__fetch(length, room);
    if (length != WEIR_NOT_FOUND || !is_optional) weir__fail((weir_code)length, weir__result());
    return (weir_text){0};
}

// These add a field to a list: text, bytes or another list's text; a number, a handle or a boolean.
#define weir_put(list, text) weir__put(list, WEIR_TEXT(text))
WEIR__SHARED void weir__put(weir_buffer *list, weir_text field) {
    weir__add(list, (weir_text){(const char *)&field.size, sizeof(uint32_t)});
    weir__add(list, field);
}

static inline void weir_put_int(weir_buffer *list, int64_t field) {
    weir__put(list, (weir_text){(const char *)&field, sizeof field});
}

// A field list that is being read. Past its end, reads give zero.
typedef struct {
    weir_text rest;
} weir_fields;

static inline bool weir_more(const weir_fields *fields) { return fields->rest.size >= sizeof(uint32_t); }

static inline weir_fields weir_next_list(weir_fields *fields) {
    if (!weir_more(fields)) return (weir_fields){0};
    uint32_t size;
    __builtin_memcpy(&size, fields->rest.data, sizeof size);
    weir_assert(size <= fields->rest.size - sizeof size);
    weir_text field = {fields->rest.data + sizeof size, size};
    fields->rest = (weir_text){field.data + size, fields->rest.size - sizeof size - size};
    return (weir_fields){field};
}

static inline weir_text weir_next_text(weir_fields *fields) {
    weir_text field = weir_next_list(fields).rest;
    return field.data ? weir_substring(field, 0, field.size) : field;
}

static inline int64_t weir_next_int(weir_fields *fields) {
    weir_text field = weir_next_list(fields).rest;
    int64_t number = 0;
    if (field.size == sizeof number) __builtin_memcpy(&number, field.data, sizeof number);
    return number;
}

WEIR__SHARED weir_fields weir__call(const char *operation, weir_text arguments, bool is_optional) {
    if (weir_failed()) return (weir_fields){0};
    size_t room = weir__room();
    int32_t length = weir_host_call(operation, weir_str(operation).size, arguments.data, arguments.size, weir__top, room);
    return (weir_fields){weir__answer(length, room, is_optional)};
}

// Runs any operation of docs/abi.md or docs/services.md, on a list made with weir_put.
static inline weir_fields weir_call(const char *operation, weir_buffer arguments) {
    return weir__call(operation, arguments.text, false);
}

// Makes a list. For each field, `shape` has 's' for a C string, 't' for a weir_text,
// 'i' for an int or 'I' for an int64_t.
WEIR__SHARED weir_buffer weir__list(const char *shape, ...) {
    weir_buffer list = {0};
    va_list values;
    va_start(values, shape);
    for (; *shape; shape++) {
        if (*shape == 's') weir_put(&list, va_arg(values, const char *));
        if (*shape == 't') weir__put(&list, va_arg(values, weir_text));
        if (*shape == 'i') weir_put_int(&list, va_arg(values, int));
        if (*shape == 'I') weir_put_int(&list, va_arg(values, int64_t));
    }
    va_end(values);
    return list;
}

// These run an operation whose answer is at most a number, and leave no memory in use; or one text.
static inline int64_t weir__ask_int(const char *operation, weir_buffer arguments) {
    weir_fields answer = weir_call(operation, arguments);
    int64_t number = weir_next_int(&answer);
    if (arguments.text.data) weir_release((void *)arguments.text.data);
    return number;
}

static inline weir_text weir__ask_text(const char *operation, weir_buffer arguments) {
    weir_fields answer = weir_call(operation, arguments);
    return weir_next_text(&answer);
}

// These read a value, such as a property's. An absent one gives zero, and a malformed one is an error.
static inline int64_t weir_to_int(weir_text text) {
    if (!text.data) return 0;
    weir_text digits = weir_trim(text);
    bool is_negative = digits.data[0] == '-';
    size_t start = is_negative || digits.data[0] == '+', at = start;
    int64_t number = 0;
    for (; digits.data[at] >= '0' && digits.data[at] <= '9'; at++) {
        int digit = digits.data[at] - '0';
        if (number > INT64_MAX / 10 || number < INT64_MIN / 10) break;
        if (__builtin_add_overflow(10 * number, is_negative ? -digit : digit, &number)) break;
    }
    if (at > start && at == digits.size) return number;
    weir__fail(WEIR_INVALID, weir_format("%s is not a whole number", weir_quote_json(text).data));
    return 0;
}

static inline bool weir_to_bool(weir_text text) {
    bool is_true = weir__equal_in_any_case(weir_trim(text), weir_str("true"));
    if (text.data && !is_true && !weir__equal_in_any_case(weir_trim(text), weir_str("false"))) {
        weir__fail(WEIR_INVALID, weir_format("%s is neither true nor false", weir_quote_json(text).data));
    }
    return is_true;
}

// Reads a time such as "30 sec".
static inline int64_t weir_to_millis(weir_text text) {
    return text.data ? weir__ask_int(WEIR_OP_PARSE_DURATION, weir__list("t", text)) / 1000000 : 0;
}

// Reads a size such as "1 MB".
static inline int64_t weir_to_bytes(weir_text text) {
    return text.data ? weir__ask_int(WEIR_OP_PARSE_SIZE, weir__list("t", text)) : 0;
}

__attribute__((import_module("wasi_snapshot_preview1"), import_name("clock_time_get"))) int32_t
weir__clock_time_get(int32_t clock, int64_t precision, int64_t *nanoseconds);

// Gives the milliseconds since 1970.
static inline int64_t weir_now(void) {
    int64_t nanoseconds = 0;
    weir__clock_time_get(0, 1, &nanoseconds);
    return nanoseconds / 1000000;
}
