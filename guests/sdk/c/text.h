// Memory and text.

// For a function that is called from so many places that inlining it would slow the build.
#define WEIR__SHARED __attribute__((noinline, unused)) static

// Bytes and their count. A zero follows those that the SDK gives, so `data` is also
// a C string. It is NULL for an absent value.
typedef struct {
    const char *data;
    size_t size;
} weir_text;

static inline weir_text weir_str(const char *string) {
    size_t size = 0;
    while (string && string[size]) size++;
    return (weir_text){string, size};
}

static inline weir_text weir__same(weir_text text) { return text; }

// Lets the macros here take a weir_text or a C string.
#define WEIR_TEXT(text) _Generic((text), weir_text: weir__same, default: weir_str)(text)

#define WEIR_LIST(type, ...) {(type const[]){__VA_ARGS__}, sizeof((type const[]){__VA_ARGS__}) / sizeof(type)}

typedef struct {
    const char *const *items;
    size_t count;
} weir_strings;
#define WEIR_STRINGS(...) WEIR_LIST(weir__string, __VA_ARGS__)
typedef const char *weir__string;

__attribute__((import_module("wasi_snapshot_preview1"), import_name("fd_write"))) int32_t
weir__fd_write(int32_t descriptor, const weir_text *parts, size_t count, size_t *written);

// The host takes the reason for a trap from standard error.
__attribute__((noreturn)) WEIR__SHARED void weir__panic(const char *place, const char *message) {
    weir_text parts[] = {weir_str("\npanicked at "), weir_str(place), weir_str(":\n"), weir_str(message), weir_str("\n")};
    size_t written;
    weir__fd_write(2, parts, sizeof parts / sizeof *parts, &written);
    __builtin_trap();
}

#define WEIR__QUOTE(token) #token
#define WEIR__PLACE(line) __FILE__ ":" WEIR__QUOTE(line)

// Ends the call as a crash, with a message as for weir_format. The session is rolled back.
#define weir_panic(...) weir__panic(WEIR__PLACE(__LINE__), weir_format(__VA_ARGS__).data)
#define weir_assert(condition) ((condition) ? (void)0 : weir__panic(WEIR__PLACE(__LINE__), "assertion failed: " #condition))

// The end of what is allocated. Being weak, it is one variable for all source files.
extern char __heap_base;
__attribute__((weak)) char *weir__top = &__heap_base;

// Gives the number of free bytes, which is at least `size`.
WEIR__SHARED size_t weir__reserve(uint64_t size) {
    const uint64_t page = 65536, used = (uintptr_t)weir__top;
    uint64_t total = __builtin_wasm_memory_size(0) * page;
    if (size > total - used) {
        uint64_t pages = (size - (total - used)) / page + 1;
        const size_t too_many = 32768; // the host sees such a request, and names its limit
        if (__builtin_wasm_memory_grow(0, pages < too_many ? (size_t)pages : too_many) == SIZE_MAX) {
            weir__panic(WEIR__PLACE(__LINE__), "out of memory");
        }
        total += pages * page;
    }
    return (size_t)(total - used);
}

static inline char *weir__take(uint64_t size) {
    weir__reserve(size);
    char *start = weir__top;
    weir__top += size;
    return start;
}

// Gives zeroed memory, aligned for any type.
static inline void *weir_alloc(size_t size) {
    weir__take(-(uintptr_t)weir__top % 16);
    return __builtin_memset(weir__take(size), 0, size);
}

// weir_release frees all that was obtained since weir_mark, to keep a loop's memory constant.
static inline void *weir_mark(void) { return weir__top; }
static inline void weir_release(void *mark) { weir__top = mark; }

// Text that grows. Start with {0}.
typedef struct {
    weir_text text;
    size_t capacity;
} weir_buffer;

#define weir_add(buffer, text) weir__add(buffer, WEIR_TEXT(text))
WEIR__SHARED void weir__add(weir_buffer *buffer, weir_text more) {
    char *data = (char *)buffer->text.data;
    uint64_t size = (uint64_t)buffer->text.size + more.size;
    if (size >= buffer->capacity) {
        uint64_t capacity = size + size / 2 + 64;
        if (data && data + buffer->capacity == weir__top) {
            weir__take(capacity - buffer->capacity);
        } else {
            data = __builtin_memcpy(weir__take(capacity), data, buffer->text.size);
        }
        buffer->capacity = (size_t)capacity;
    }
    __builtin_memcpy(data + buffer->text.size, more.data, more.size);
    data[size] = 0;
    buffer->text = (weir_text){data, (size_t)size};
}

// Copies the text from `start` to before `end`, as far as it goes.
WEIR__SHARED weir_text weir_substring(weir_text text, size_t start, size_t end) {
    if (end > text.size) end = text.size;
    size_t size = start < end ? end - start : 0;
    char *copy = weir__take((uint64_t)size + 1);
    if (size) __builtin_memcpy(copy, text.data + start, size);
    copy[size] = 0;
    return (weir_text){copy, size};
}

// An absent value equals nothing, not even empty text.
#define weir_equal(a, b) weir__equal(WEIR_TEXT(a), WEIR_TEXT(b))
static inline bool weir__equal(weir_text a, weir_text b) {
    if (!a.data || !b.data || a.size != b.size) return false;
    for (size_t i = 0; i < a.size; i++) {
        if (a.data[i] != b.data[i]) return false;
    }
    return true;
}

static inline char weir__lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c; }

static inline bool weir__equal_in_any_case(weir_text a, weir_text b) {
    for (size_t i = 0; a.size == b.size && i < a.size; i++) {
        if (weir__lower(a.data[i]) != weir__lower(b.data[i])) return false;
    }
    return a.size == b.size;
}

// Copies the text without the white space at its ends.
static inline weir_text weir_trim(weir_text text) {
    size_t start = 0, end = text.size;
    while (start < end && (unsigned char)text.data[start] <= ' ') start++;
    while (start < end && (unsigned char)text.data[end - 1] <= ' ') end--;
    return weir_substring(text, start, end);
}

WEIR__SHARED void weir__add_number(weir_buffer *out, uint64_t number, unsigned base, size_t width) {
    char digits[20];
    size_t count = 0;
    for (; count < sizeof digits && (number || !count || count < width); number /= base) {
        digits[sizeof digits - ++count] = "0123456789abcdef"[number % base];
    }
    weir__add(out, (weir_text){digits + sizeof digits - count, count});
}

WEIR__SHARED weir_text weir__format(const char *format, va_list values) {
    weir_buffer out = {0};
    weir_add(&out, "");
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            weir__add(&out, (weir_text){at, 1});
            continue;
        }
        size_t width = 0;
        if (*at == '0') {
            while (*at >= '0' && *at <= '9') width = 10 * width + (size_t)(*at++ - '0');
        }
        bool is_wide = at[0] == 'l' && at[1] == 'l'; // every other integer has 32 bits here
        while (*at == 'l' || *at == 'z') at++;
        if (*at == 's') {
            weir_add(&out, va_arg(values, const char *));
        } else if (*at == 'c') {
            char character = (char)va_arg(values, int);
            weir__add(&out, (weir_text){&character, 1});
        } else if (*at == 'd') {
            int64_t number = is_wide ? va_arg(values, int64_t) : va_arg(values, int32_t);
            if (number < 0) weir_add(&out, "-");
            weir__add_number(&out, number < 0 ? -(uint64_t)number : (uint64_t)number, 10, width - (width && number < 0));
        } else if (*at == 'u' || *at == 'x') {
            weir__add_number(&out, is_wide ? va_arg(values, uint64_t) : va_arg(values, uint32_t), *at == 'u' ? 10 : 16, width);
        } else {
            weir__panic(WEIR__PLACE(__LINE__), "a format may have only %s, %c, %d, %u and %x");
        }
    }
    return out.text;
}

// Is printf for %s, %c, %d, %u and %x, with l, ll, z and padding by zeros. NULL prints as nothing.
__attribute__((format(printf, 1, 2))) static inline weir_text weir_format(const char *format, ...) {
    va_list values;
    va_start(values, format);
    weir_text text = weir__format(format, values);
    va_end(values);
    return text;
}

// Gives text as a JSON string, with its quotes.
#define weir_quote_json(text) weir__quote_json(WEIR_TEXT(text))
WEIR__SHARED weir_text weir__quote_json(weir_text text) {
    weir_buffer out = {0};
    weir_add(&out, "\"");
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c < ' ') {
            weir_add(&out, "\\u");
            weir__add_number(&out, c, 16, 4);
            continue;
        }
        if (c == '"' || c == '\\') weir_add(&out, "\\");
        weir__add(&out, (weir_text){text.data + i, 1});
    }
    weir_add(&out, "\"");
    return out.text;
}

// As much of writing JSON as the manifest needs. This starts a value, after any comma that is due.
WEIR__SHARED void weir__json_open(weir_buffer *out, const char *start) {
    char last = out->text.size ? out->text.data[out->text.size - 1] : '[';
    if (last != '{' && last != '[' && last != ':') weir_add(out, ",");
    weir_add(out, start);
}

WEIR__SHARED void weir__json_string(weir_buffer *out, const char *const *string) {
    weir__json_open(out, weir_quote_json(*string).data);
}

WEIR__SHARED weir_buffer *weir__json_key(weir_buffer *out, const char *key) {
    weir__json_string(out, &key);
    weir_add(out, ":");
    return out;
}

static inline void weir__json_flag(weir_buffer *out, const char *key, bool is_set) {
    if (is_set) weir_add(weir__json_key(out, key), "true");
}

#define WEIR__JSON_LIST(out, key, list, write_item) \
    if ((list).count) { \
        weir_add(weir__json_key(out, key), "["); \
        for (size_t i = 0; i < (list).count; i++) write_item(out, &(list).items[i]); \
        weir_add(out, "]"); \
    }
