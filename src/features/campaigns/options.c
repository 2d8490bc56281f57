#include "base/json/write.h"
#include "base/text/text.h"
#include "core/files/files.h"
#include "core/jobs/draft.h"
#include "features/campaigns/campaigns.h"

/* These go into each message as they were given. A message's key remembers its whole body, so that
 * a later run can tell whether they have changed. */
static const char *shared_members_of(struct arena *arena, struct slice json, enum message_kind kind)
{
    static const char *const names[] = {
        "channel", "subject", "template", "topic", "reference", "ttl", "delay", "on_unknown",
    };
    struct buf out = buf_in(arena);

    json_begin_object(&out, NULL);
    json_put_text(&out, "kind", message_kind_names[kind]);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct slice value = json_find(arena, json, json_pointer_of(arena, names[i]));

        if (json_kind(value) != JSON_KIND_NULL)
            json_put_raw(&out, names[i], value);
    }
    return buf_text(&out) + 1;
}

static void read_message_options(struct campaign_options *options, struct fields *body)
{
    static const char *const on_unknown[] = { "retry", "hold" };

    options->has_topic = fields_text(body, "topic", MESSAGE_MAX_TOPIC) != NULL;
    fields_text(body, "reference", JOB_MAX_REFERENCE);
    fields_duration(body, "ttl", 1, YEAR_MS, 0);
    options->delay_ms = fields_duration(body, "delay", 0, LONGEST_DELAY_MS, 0);
    fields_choice(body, "on_unknown", on_unknown, COUNT_OF(on_unknown), 0);
}

struct campaign_options campaign_options_read(struct fields *body, struct slice json)
{
    struct campaign_options options = { 0 };

    options.file_id = fields_text(body, "file", FILE_MAX_NAME);
    options.template_name = fields_text(body, "template", TEMPLATE_NAME_MAX_SIZE);
    options.name = text_or(fields_text(body, "name", BATCH_MAX_NAME), options.template_name);
    options.channel = channel_read(body, DEFAULT_CHANNEL);
    options.kind = fields_choice(body, "kind", message_kind_names, KIND_COUNT, KIND_PROMOTION);
    options.subject = fields_text(body, "subject", MESSAGE_MAX_SUBJECT);
    options.constants = params_list(body->arena, params_read(body, "params"));
    options.column = fields_text(body, "column", SHEET_MAX_NAME);
    options.columns = fields_pairs(body, "columns", PARAMS_MAX_COUNT);
    options.sheet = fields_text(body, "sheet", SHEET_MAX_NAME);
    options.encoding = fields_text(body, "encoding", SHEET_MAX_NAME);
    options.is_rerun = fields_bool(body, "rerun", false);
    read_message_options(&options, body);
    options.shared_members = shared_members_of(body->arena, json, options.kind);

    if (options.subject != NULL && !channels[options.channel]->has_subject)
        fields_refuse(body, "subject", "is not for the channel %s", channel_names[options.channel]);
    fields_require(body, "file");
    fields_require(body, "template");
    return options;
}

struct campaign_options campaign_options_parse(struct arena *arena, const char *stored)
{
    struct err err = { .rc = RC_OK };
    struct fields fields;

    fields_open(&fields, arena, slice_of(stored), "", &err);
    return campaign_options_read(&fields, slice_of(stored));
}

static bool is_listed(const struct list *names, const char *sought)
{
    LIST_EACH (const char, name, names) {
        if (text_is(name, sought))
            return true;
    }
    return false;
}

/* A misspelt name would otherwise be ignored. */
static void check_names(const struct list *pairs, const struct list *needed, struct err *err)
{
    LIST_EACH (struct text_pair, pair, pairs) {
        if (!is_listed(needed, pair->name)) {
            err_set(err, RC_INVALID, "the template has no field \"%s\"; it has: %s", pair->name,
                    text_join(needed->arena, list_slots(needed), needed->count));
        }
    }
}

struct list campaign_options_fields(const struct campaign_options *options, struct arena *arena,
                                    const struct template *template, struct err *err)
{
    struct list needed = template_fields(arena, template, options->channel);
    struct list fields = list_in(arena);

    LIST_EACH (const char, name, &needed) {
        if (!text_is(name, UNSUBSCRIBE_FIELD) &&
            params_find(&options->constants, slice_of(name)) == NULL)
            list_append(&fields, name);
    }

    /* A template that only the vendor has takes any name. */
    if (needed.count > 0 || template->body != NULL)
        check_names(&options->constants, &needed, err);
    check_names(&options->columns, &needed, err);
    if (fields.count + options->constants.count > PARAMS_MAX_COUNT)
        err_set(err, RC_INVALID, "a message takes at most %d values", PARAMS_MAX_COUNT);
    return fields;
}
