// The lookup service is in a file of its own, to show that the header's state is shared.
#include "weir.h"

static weir_text prefix;

static void start(void) { prefix = weir_property(0, "Prefix"); }

static weir_found lookup(weir_fields coordinates) {
    weir_text key = weir_coordinate(coordinates, "key");
    if (weir_equal(key, "text")) return weir_found_text(weir_format("%s%s", prefix.data, key.data));
    if (weir_equal(key, "record")) return weir_found_json(weir_format("{\"key\":%s}", weir_quote_json(key).data));
    if (weir_equal(key, "broken")) weir_fail("that key is broken");
    return WEIR_MISS;
}

const weir_component table = {
    .descriptor = {.type = "Table", .required_keys = WEIR_STRINGS("key"), .properties = WEIR_PROPERTIES({.name = "Prefix"})},
    .start = start,
    .lookup = lookup,
};
