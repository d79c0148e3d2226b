// This module passes conformance.test.yaml with the C SDK.
#include "weir.h"

static weir_text uppercased(weir_text text) {
    char *upper = weir_alloc(text.size + 1);
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        upper[i] = c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c;
    }
    return (weir_text){upper, text.size};
}

static const char *upper(weir_file file) {
    weir_write(file, uppercased(weir_content(file)));
    return WEIR_SUCCESS;
}

static const char *stretch(weir_file file) {
    weir_text content = weir_content(file);
    weir_buffer part = {0};
    for (int i = 0; i < 1000; i++) weir_add(&part, content);
    for (int i = 0; i < 300; i++) weir_write(file, part.text);
    weir_seal(file);
    unsigned char chunk[4096];
    uint64_t sum = 0;
    int64_t offset = 0;
    for (size_t count; (count = weir_read(file, offset, chunk, sizeof chunk)); offset += count) {
        for (size_t i = 0; i < count; i++) sum += chunk[i];
    }
    weir_set_attribute(file, "size", weir_format("%lld", weir_size(file)));
    weir_set_attribute(file, "sum", weir_format("%llu", sum));
    return WEIR_SUCCESS;
}

static const char *attributes(weir_file file) {
    size_t fields = 0;
    for (weir_fields all = weir_attributes(file); weir_more(&all); weir_next_text(&all)) fields++;
    weir_set_attribute(file, "count", weir_format("%zu", fields / 2));
    weir_set_attribute(file, "copy", weir_attribute(file, "name"));
    weir_remove_attribute(file, "old");
    weir_set_attribute(file, "has.empty", weir_attribute(file, "empty").data ? "true" : "false");
    weir_set_attribute(file, "has.absent", weir_attribute(file, "absent").data ? "true" : "false");
    return WEIR_SUCCESS;
}

static const char *long_answer(weir_file file) {
    weir_set_attribute(file, "length", weir_format("%zu", weir_property(file, "Label").size));
    return WEIR_SUCCESS;
}

static const char *properties(weir_file file) {
    weir_write(file, weir_format("%s %lld ", weir_property(file, "Label").data, weir_to_int(weir_property(0, "Number"))));
    weir_write(file, weir_format("%lld %lld ", weir_to_millis(weir_property(0, "Wait")), weir_to_bytes(weir_property(0, "Limit"))));
    for (weir_fields names = weir_dynamic_properties(); weir_more(&names);) {
        const char *name = weir_next_text(&names).data;
        weir_write(file, weir_format("%s=%s ", name, weir_property(0, name).data));
    }
    weir_write(file, weir_evaluate(file, "${name:length()}"));
    return WEIR_SUCCESS;
}

static const char *picky(weir_file file) {
    weir_set_attribute(file, "touched", "yes");
    weir_write(file, "changed");
    return weir_equal(weir_content(file), "bad") ? weir_fail("that is bad") : WEIR_SUCCESS;
}

static const char *split(weir_file file) {
    weir_transfer(weir_clone(file, 0, 2), WEIR_SUCCESS);
    weir_transfer(weir_clone(file, 2, WEIR_TO_END), WEIR_SUCCESS);
    weir_file child = weir_create(file);
    weir_write(child, "child");
    weir_transfer(child, WEIR_SUCCESS);
    weir_remove(file);
    return NULL;
}

static const char *penalize(weir_file file) {
    if (weir_equal(weir_content(file), "long")) {
        weir_penalize_for(file, 60000);
    } else {
        weir_penalize(file);
    }
    return WEIR_SUCCESS;
}

static const char *requeue(weir_file file) {
    if (weir_attribute(file, "seen").data) return WEIR_SUCCESS;
    weir_set_attribute(file, "seen", "once");
    weir_requeue(file);
    return NULL;
}

static const char *state(weir_file file) {
    weir_text next = weir_format("%lld", weir_to_int(weir_state("n")) + 1);
    weir_set_state("n", next);
    weir_set_attribute(file, "n", next);
    weir_delete_state("stale");
    weir_count("Seen", 2);
    return WEIR_SUCCESS;
}

static const char *log_content(weir_file file) {
    weir_log(WEIR_LEVEL_INFO, "saw %s", weir_content(file).data);
    weir_log(WEIR_LEVEL_WARN, "careful");
    return WEIR_SUCCESS;
}

static const char *explode(weir_file file) { weir_panic("bad price %lld", weir_size(file) + 6); }

static const char *records(weir_file file) {
    weir_reader from = weir_read_records(file, "Reader");
    weir_writer to = weir_write_records(file, "Writer", &from);
    for (void *mark = weir_mark(); weir_next_batch(&from); weir_release(mark)) {
        weir_selection levels = weir_select(&from, "/level");
        for (size_t i = 0; i < levels.count; i++) {
            weir_set_field(&from, i, "/level", weir_found_text(uppercased(levels.items[i].value)));
            if (!weir_equal(levels.items[i].value, "debug")) weir_write_record(&from, i, to);
        }
    }
    weir_finish_records(to);
    return WEIR_SUCCESS;
}

static const char *wrap(weir_file file) {
    weir_reader from = weir_read_records(file, "Reader");
    weir_writer to = weir_write_records(file, "Writer", NULL);
    while (weir_next_batch(&from)) {
        for (weir_fields objects = weir_batch_json(&from); weir_more(&objects);) {
            weir_write_json(to, weir_format("{\"row\":%s}", weir_next_text(&objects).data));
        }
    }
    weir_finish_records(to);
    return WEIR_SUCCESS;
}

static const char *lookup(weir_file file) {
    weir_text keys = weir_content(file);
    weir_pair pairs[8];
    weir_pairs batch[8];
    size_t count = 0;
    for (size_t start = 0, end = 0; end <= keys.size && count < 8; end++) {
        if (end < keys.size && keys.data[end] != ' ') continue;
        pairs[count] = (weir_pair){"key", weir_substring(keys, start, end)};
        batch[count] = (weir_pairs){&pairs[count], 1};
        count++;
        start = end + 1;
    }
    weir_found *found = weir_lookup_all(file, "Service", batch, count);
    const char *kinds[] = {[WEIR_VALUE_MISSING] = "miss", [WEIR_VALUE_TEXT] = "text:", [WEIR_VALUE_JSON] = "json:"};
    for (size_t i = 0; i < count; i++) weir_write(file, weir_format("%s%s ", kinds[found[i].kind], found[i].value.data));
    return WEIR_SUCCESS;
}

static const char *request(weir_file file) {
    weir_response response = weir_http(&(weir_request){
        .method = "POST",
        .url = weir_format("https://api.example.com/find?q=%s", weir_escape_url(weir_content(file)).data).data,
        .headers = WEIR_PAIRS({"X-Question", weir_str("life")}),
        .source = file,
        .user = "ada",
        .password = "secret",
        .timeout_millis = 5000,
    });
    if (weir_failed() == WEIR_UNAVAILABLE) {
        weir_recover();
        weir_yield();
        weir_requeue(file);
        return NULL;
    }
    weir_set_attribute(file, "status", weir_format("%d", response.status));
    weir_set_attribute(file, "answer", weir_header(&response, "x-answer"));
    weir_write(file, response.body);
    return WEIR_SUCCESS;
}

static const char *call(weir_file file) {
    weir_buffer arguments = {0};
    weir_put(&arguments, "ISO-8859-1");
    weir_put(&arguments, weir_content(file));
    weir_fields answer = weir_call("text.encode", arguments);
    weir_write(file, weir_next_text(&answer));
    return WEIR_SUCCESS;
}

static const char *skip(weir_file file) {
    if (!weir_equal(weir_content(file), "later")) return WEIR_SUCCESS;
    weir_skip(file);
    return NULL;
}

static void merge(void) {
    for (weir_file file; (file = weir_get());) weir_hold(file, "all", weir_to_int(weir_attribute(file, "order")));
    if (!weir_is_draining()) return;
    weir_file merged = 0;
    for (weir_file part; (part = weir_take_held("all")); weir_remove(part)) {
        if (!merged) merged = weir_create(0);
        weir_join(merged, part, WEIR_JOIN_COMMON);
        weir_append(merged, part, 0, WEIR_TO_END);
    }
    if (merged) weir_transfer(merged, WEIR_SUCCESS);
}

static void commit(void) {
    weir_file file = weir_get();
    if (!file) return;
    weir_transfer(file, WEIR_SUCCESS);
    weir_set_state("step", "committed");
    weir_commit();
    weir_set_state("step", "lost");
    weir_fail("after the commit");
}

static void rollback(void) {
    weir_file file = weir_get();
    if (!file) return;
    weir_transfer(file, WEIR_SUCCESS);
    weir_set_state("step", "lost");
    weir_rollback(true);
}

static void rest(void) {
    weir_get();
    weir_yield_for(60000);
    weir_fail("the destination is down");
}

static const struct task {
    const char *name;
    const char *(*each)(weir_file);
    void (*trigger)(void);
} tasks[] = {
    {"upper", .each = upper},       {"stretch", .each = stretch},       {"attributes", .each = attributes},
    {"long", .each = long_answer},  {"properties", .each = properties}, {"picky", .each = picky},
    {"split", .each = split},       {"penalize", .each = penalize},     {"requeue", .each = requeue},
    {"state", .each = state},       {"log", .each = log_content},       {"crash", .each = explode},
    {"records", .each = records},   {"wrap", .each = wrap},             {"lookup", .each = lookup},
    {"http", .each = request},      {"call", .each = call},             {"skip", .each = skip},
    {"merge", .trigger = merge},    {"commit", .trigger = commit},      {"rollback", .trigger = rollback},
    {"rest", .trigger = rest},
}, *task;

static void validate(void) {
    if (weir_to_int(weir_property(0, "Number")) == 13) weir_fail("13 is unlucky");
}

static void start(void) {
    for (task = tasks; !weir_equal(weir_property(0, "Task"), task->name);) task++;
}

static void trigger(void) {
    if (task->each) {
        weir_each(task->each);
    } else {
        task->trigger();
    }
}

static const weir_component conformance = {
    .descriptor = {
        .type = "Conformance",
        .summary = "Has \"quotes\", a \\ and\na second line.",
        .serial = true,
        .needs = WEIR_STRINGS(WEIR_NEED_HTTP),
        .properties = WEIR_PROPERTIES(
            {.name = "Task", .required = true, .allowed = WEIR_STRINGS(
                "upper", "stretch", "attributes", "long", "properties", "picky", "split", "penalize", "requeue", "state", "log",
                "crash", "records", "wrap", "lookup", "http", "call", "skip", "merge", "commit", "rollback", "rest")},
            {.name = "Label", .default_value = "none", .expressions = WEIR_SCOPE_FLOW_FILE},
            {.name = "Number", .default_value = "7", .kind = WEIR_KIND_INTEGER},
            {.name = "Wait", .default_value = "1s", .kind = WEIR_KIND_DURATION},
            {.name = "Limit", .default_value = "1 B", .kind = WEIR_KIND_SIZE},
            {.name = "Reader", .service = WEIR_RECORD_READER_SERVICE},
            {.name = "Writer", .service = WEIR_RECORD_WRITER_SERVICE},
            {.name = "Service", .service = WEIR_LOOKUP_SERVICE}),
        .dynamic = &(struct weir_dynamic){.description = "Anything."},
        .relationships = WEIR_RELATIONSHIPS({.name = WEIR_SUCCESS}, {.name = WEIR_FAILURE}),
    },
    .validate = validate,
    .start = start,
    .trigger = trigger,
};

extern const weir_component table;

WEIR_EXPORT(&conformance, &table);
