#include "weir.h"

static const char *each(weir_file file) {
    weir_text content = weir_content(file);
    if (weir_equal(content, "format")) {
        weir_write(file, weir_format("%d %05d %lld %llu %02x %c %zu%% [%s]", INT32_MIN, -42, INT64_MIN, UINT64_MAX, 10, 'c', content.size,
                                     weir_attribute(file, "absent").data));
        weir_write(file, weir_quote_json("\"\\\n"));
        weir_write(file, weir_to_bool(weir_str(" True ")) && !weir_to_bool(weir_str("false")) ? "!" : "?");
    } else if (weir_equal(content, "ignore")) {
        weir_to_int(content);
        weir_transfer(weir_create(file), WEIR_SUCCESS);
    } else if (weir_equal(content, "hog")) {
        weir_alloc(SIZE_MAX);
    } else {
        weir_assert(!weir_equal(content, "assert"));
        weir_write(file, weir_format("%lld", weir_to_int(content)));
    }
    return WEIR_SUCCESS;
}

static const weir_component edges = {
    .descriptor = {.type = "Edges", .relationships = WEIR_RELATIONSHIPS({.name = WEIR_SUCCESS}, {.name = WEIR_FAILURE})},
    .each = each,
};

WEIR_EXPORT(&edges);
