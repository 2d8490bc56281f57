#include "core/jobs/rules/history.h"

#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/api/action_log.h"

/* The caller may add members, and then ends the object. */
static void open_attempt(struct buf *out, const struct job *job, const char *outcome,
                         int64_t ended_at, enum error_class class)
{
    json_begin_object(out, NULL);
    json_put_int(out, "attempt", job->attempt);
    json_put_time(out, "started_at", job->started_at);
    json_put_time(out, "ended_at", ended_at);
    json_put_text(out, "outcome", outcome);
    json_put_text(out, "class", error_class_names[class]);
    json_put_text(out, "error", class == CLASS_NONE ? NULL : job->error);
    if (job->provider != NULL)
        json_put_text(out, "provider", job->provider);
}

const char *history_append_within(const char *array, struct buf *entry, size_t max_size)
{
    struct slice old = slice_of(array);
    struct json_walk walk = json_walk(old);
    struct buf out = buf_in(entry->arena);
    size_t size = old.size + entry->size + 1;

    json_begin_array(&out, NULL);
    while (json_next(&walk)) {
        if (size > max_size)
            size -= walk.value.size + 1;
        else
            json_put_raw(&out, NULL, walk.value);
    }
    json_put_raw(&out, NULL, buf_slice(entry));
    json_end_array(&out);
    return buf_text(&out);
}

const char *history_append(const char *array, struct buf *entry)
{
    return history_append_within(array, entry, HISTORY_MAX_SIZE);
}

static const char *without_traces(struct arena *arena, const char *attempts)
{
    struct json_walk entries = json_walk(slice_of(attempts));
    struct buf out = buf_in(arena);

    json_begin_array(&out, NULL);
    while (json_next(&entries)) {
        struct json_walk members = json_walk(entries.value);

        json_begin_object(&out, NULL);
        while (json_next(&members)) {
            if (slice_is(members.name, "\"trace\""))
                continue;
            json_put_name(&out, json_decode(arena, members.name));
            json_put_raw(&out, NULL, members.value);
        }
        json_end_object(&out);
    }
    json_end_array(&out);
    return buf_text(&out);
}

const char *history_add_attempt(struct arena *arena, const struct job *job, int64_t now_ms,
                                const char *trace)
{
    struct buf entry = buf_in(arena);
    const char *outcome = job->error_class == CLASS_UNKNOWN ? "unknown" : "failed";
    const char *earlier = job->attempts;

    open_attempt(&entry, job, outcome, now_ms, job->error_class);

    size_t size_without_trace = entry.size;

    if (trace != NULL)
        json_put_text(&entry, "trace", trace);

    /* Old traces go before old attempts do, and the latest trace pushes no attempt out. */
    size_t trace_size = entry.size - size_without_trace;

    json_end_object(&entry);
    if (slice_of(earlier).size + entry.size >= HISTORY_MAX_SIZE)
        earlier = without_traces(arena, earlier);
    return history_append_within(earlier, &entry, HISTORY_MAX_SIZE + trace_size);
}

struct buf history_open_action(struct arena *arena, int64_t now_ms, const char *verb,
                               const char *actor, const char *reason)
{
    struct buf entry = buf_in(arena);

    json_begin_object(&entry, NULL);
    json_put_text(&entry, "action", verb);
    json_put_time(&entry, "at", now_ms);
    json_put_text(&entry, "by", actor);
    json_put_text(&entry, "reason", reason);
    return entry;
}

const char *history_add_action(struct arena *arena, const struct job *job, int64_t now_ms,
                               const char *verb, const char *actor, const char *reason)
{
    struct buf entry = history_open_action(arena, now_ms, verb, actor, reason);

    json_end_object(&entry);
    return history_append(job->actions, &entry);
}

const char *history_add_edit(struct arena *arena, const struct job *job, int64_t now_ms,
                             const char *actor, const char *field, struct slice old)
{
    struct buf entry = history_open_action(arena, now_ms, "edit", actor, NULL);

    json_put_text(&entry, "field", field);
    json_put_text(&entry, "old",
                  old.data == NULL ? NULL : text_excerpt(arena, old, OLD_VALUE_MAX_SIZE));
    json_end_object(&entry);
    return history_append(job->actions, &entry);
}

int64_t history_last_time(struct arena *arena, const struct job *job, const char *pointer)
{
    struct json_walk walk = json_walk(slice_of(job->attempts));
    const char *text = NULL;
    int64_t at_ms = 0;

    while (json_next(&walk))
        text = json_find_text(arena, walk.value, pointer);
    return text != NULL && time_parse(text, &at_ms) ? at_ms : 0;
}

static bool array_has(struct arena *arena, const char *array, const char *pointer,
                      const char *value)
{
    struct json_walk walk = json_walk(slice_of(array));

    while (json_next(&walk)) {
        if (text_is(json_find_text(arena, walk.value, pointer), value))
            return true;
    }
    return false;
}

bool history_has(struct arena *arena, const struct job *job, const char *pointer, const char *value)
{
    return array_has(arena, job->attempts, pointer, value);
}

bool history_has_retry(struct arena *arena, const struct job *job)
{
    return array_has(arena, job->actions, "/action", "retry");
}

const char *history_shown_error(struct arena *arena, const char *error, enum masking masking)
{
    if (masking == MASK_ERRORS)
        return NULL;
    return masking == MASK_PHONES ? mask_contacts(arena, error) : error;
}

static void put_masked_entry(struct buf *out, struct slice entry, enum masking masking)
{
    struct json_walk walk = json_walk(entry);

    json_begin_object(out, NULL);
    while (json_next(&walk)) {
        struct slice name = json_decode(out->arena, walk.name);
        const char *text = json_find_text(out->arena, walk.value, "");

        json_put_name(out, name);
        if (slice_is(name, "error"))
            json_put_text(out, NULL, history_shown_error(out->arena, text, masking));
        else if (slice_is(name, "old") || slice_is(name, "trace"))
            json_put_text(out, NULL, NULL);
        else if (slice_is(name, "reason"))
            json_put_text(out, NULL, mask_contacts(out->arena, text));
        else
            json_put_raw(out, NULL, walk.value);
    }
    json_end_object(out);
}

static void put_entries(struct buf *out, const char *array, enum masking masking)
{
    struct json_walk walk = json_walk(slice_of(array));

    while (json_next(&walk)) {
        if (masking != MASK_NOTHING)
            put_masked_entry(out, walk.value, masking);
        else
            json_put_raw(out, NULL, walk.value);
    }
}

void history_put(struct buf *out, const struct job *job, enum masking masking)
{
    json_put_text(out, "class", error_class_names[job->error_class]);
    json_put_text(out, "error", history_shown_error(out->arena, job->error, masking));

    json_begin_array(out, "attempts");
    put_entries(out, job->attempts, masking);
    if (job->started_at != 0) {
        open_attempt(out, job, job_state_names[job->state], job->finished_at, CLASS_NONE);
        json_end_object(out);
    }
    json_end_array(out);

    history_put_actions(out, job->actions, masking != MASK_NOTHING);
}

void history_put_actions(struct buf *out, const char *actions, bool masks_phones)
{
    json_begin_array(out, "actions");
    put_entries(out, actions, masks_phones ? MASK_PHONES : MASK_NOTHING);
    json_end_array(out);
}
