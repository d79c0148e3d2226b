// The first two workloads of ../workloads, in C.
//
//   clang --target=wasm32 -O2 -mbulk-memory -nostdlib -Wl,--no-entry -o workloads.wasm workloads.c

__attribute__((import_module("weir_v1"), import_name("reply"))) void weir_reply(const char *data, int length);

static unsigned char data[10000000];

static int checksum(void) {
    if (data[0] == 0) {
        for (unsigned i = 0; i < sizeof data; i++) data[i] = '0' + i % 10;
    }
    unsigned sum = 0;
    for (unsigned i = 0; i < sizeof data; i++) sum = sum * 31 + data[i];
    return sum;
}

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__attribute__((export_name("weir_describe"))) void describe(void) {
    static const char manifest[] = "{\"components\": [{\"type\": \"checksum\"}, {\"type\": \"calls\"}]}";
    weir_reply(manifest, sizeof manifest - 1);
}

__attribute__((export_name("weir_trigger"))) int trigger(int type, int component) {
    (void)component;
    return type == 0 ? checksum() : fibonacci(25);
}
