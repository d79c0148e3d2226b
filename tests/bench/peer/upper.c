// The peer's twin of guests/examples/upper-c: the same loop behind Bento's ABI.
// The host asks malloc for room for each message, and one buffer serves them all.

#define IMPORT(name) __attribute__((import_module("bento_wasm"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

IMPORT("v0_msg_as_bytes") unsigned long long message_bytes(void);
IMPORT("v0_msg_set_bytes") void set_message_bytes(const void *data, unsigned length);

typedef unsigned char block __attribute__((vector_size(16)));
static block buffer[4096];

EXPORT("malloc") void *reserve(unsigned length) {
    if (length > sizeof buffer) __builtin_trap();
    return buffer;
}

EXPORT("process") void process(void) {
    unsigned length = (unsigned)message_bytes();
    for (block *b = buffer; (b - buffer) * sizeof(block) < length; b++) {
        *b -= (block)(*b - 'a' < 26) & ('a' - 'A');
    }
    set_message_bytes(buffer, length);
}
