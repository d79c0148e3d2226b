#include "weir.h"

static weir_text fallback;

// What start obtains lasts as long as the instance.
static void start(void) { fallback = weir_property(0, "Fallback"); }

// Gives weir_found_text, weir_found_json for a record, or WEIR_MISS.
static weir_found lookup(weir_fields coordinates) {
    weir_text code = weir_coordinate(coordinates, "key");
    if (weir_equal(code, "se")) return weir_found_text("Sweden");
    if (weir_equal(code, "no")) return weir_found_text("Norway");
    return fallback.data ? weir_found_text(fallback) : WEIR_MISS;
}

static const weir_component service = {
    .descriptor = {
        .type = "TemplateType",
        .summary = "Names the country of a code.",
        .properties = WEIR_PROPERTIES({.name = "Fallback", .description = "The answer for an unknown code."}),
        .required_keys = WEIR_STRINGS("key"),
    },
    .start = start,
    .lookup = lookup,
};

WEIR_EXPORT(&service);
