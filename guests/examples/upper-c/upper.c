// A whole Weir processor in plain C, on the raw ABI of docs/abi.md. It turns
// the ASCII letters of each FlowFile to upper case and leaves other bytes alone.
//
//   clang --target=wasm32 -O2 -msimd128 -nostdlib -Wl,--no-entry -o upper.wasm upper.c

#define IMPORT(name) __attribute__((import_module("weir_v1"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))
#define TEXT(literal) literal, sizeof(literal) - 1

IMPORT("get") int weir_get(int batch);
IMPORT("read") int weir_read(int file, long long offset, void *into, int length);
IMPORT("write") void weir_write(int file, const void *data, int length);
IMPORT("transfer") void weir_transfer(int file, const char *relationship, int length);
IMPORT("reply") void weir_reply(const char *data, int length);

// Sixteen bytes, which the compiler works on at once.
typedef unsigned char block __attribute__((vector_size(16)));

static block buffer[4096];

// This may also change the bytes up to the end of the last block.
static void upper(int length) {
    for (block *b = buffer; length > 0; b++, length -= sizeof(block)) {
        block is_lower = (block)(*b - 'a' < 26);
        *b -= is_lower & ('a' - 'A');
    }
}

EXPORT("weir_describe") void describe(void) {
    weir_reply(TEXT("{\"components\": [{"
                    "\"type\": \"Upper\","
                    "\"summary\": \"Turns ASCII letters to upper case.\","
                    "\"relationships\": [{\"name\": \"success\"}]"
                    "}]}"));
}

EXPORT("weir_trigger") int trigger(int type, int component) {
    (void)type, (void)component;
    for (int file; (file = weir_get(0)) != 0;) {
        long long offset = 0;
        int length;
        do { // a read is short only at the end
            length = weir_read(file, offset, buffer, sizeof buffer);
            upper(length);
            weir_write(file, buffer, length);
            offset += length;
        } while (length == sizeof buffer);
        weir_transfer(file, TEXT("success"));
    }
    return 0;
}
