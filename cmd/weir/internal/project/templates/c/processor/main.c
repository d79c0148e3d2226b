#include "weir.h"

// Gives the relationship. An error sends the unchanged FlowFile to failure.
static const char *greet(weir_file file) {
    weir_text name = weir_content(file);
    if (name.size == 0) return weir_fail("there is nobody to greet");
    weir_write(file, weir_property(file, "Greeting"));
    weir_write(file, ", ");
    weir_write(file, name);
    weir_write(file, "!");
    weir_set_attribute(file, "mime.type", "text/plain");
    return WEIR_SUCCESS;
}

static const weir_component processor = {
    .descriptor = {
        .type = "TemplateType",
        .summary = "Greets whoever the content names.",
        .properties = WEIR_PROPERTIES({.name = "Greeting", .default_value = "Hello", .expressions = WEIR_SCOPE_FLOW_FILE}),
        .relationships = WEIR_RELATIONSHIPS({.name = WEIR_SUCCESS}, {.name = WEIR_FAILURE}),
    },
    .each = greet,
};

WEIR_EXPORT(&processor);
