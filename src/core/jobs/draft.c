#include "core/jobs/draft.h"

#include "base/clock.h"
#include "base/json/write.h"
#include "core/jobs/jobs.h"

#define DEBOUNCES_AT_MOST 10 /* by default */

void draft_read(struct draft *draft, struct request *request, struct fields *item,
                struct slice json, const char *key_scope)
{
    struct retry_policy checked = retry_default;

    draft->delay_ms = fields_duration(item, "delay", 0, LONGEST_DELAY_MS, 0);
    draft->run_at = fields_time(item, "run_at");
    if (draft->run_at != 0 && draft->run_at > clock_wall_ms() + LONGEST_DELAY_MS)
        fields_refuse(item, "run_at", "is more than 10 years from now");
    if (draft->run_at != 0 && draft->delay_ms != 0)
        fields_refuse(item, "run_at", "cannot be given together with \"delay\"");

    draft->reference = fields_text(item, "reference", JOB_MAX_REFERENCE);
    draft->retry = retry_read(item, &checked);
    keys_read(&draft->creation, request, item, json, key_scope);
    if (fields_bool(item, "first_wins", false))
        draft->creation.fingerprint = 0;
}

static const char *read_tags(struct fields *item)
{
    struct list tags = fields_texts(item, "tags", JOB_MAX_TAGS);
    struct map seen = map_in(item->arena);
    struct buf json = buf_in(item->arena);

    if (tags.count == 0)
        return NULL;

    json_begin_array(&json, NULL);
    LIST_EACH (const char, tag, &tags) {
        if (*tag == '\0' || strlen(tag) > JOB_MAX_LABEL)
            fields_refuse(item, "tags", "must each have 1 to %d bytes", JOB_MAX_LABEL);
        else if (map_get(&seen, slice_of(tag)) == NULL)
            json_put_text(&json, NULL, tag);
        map_put(&seen, slice_of(tag), tag);
    }
    json_end_array(&json);
    return buf_text(&json);
}

struct draft *draft_read_job(struct request *request, struct fields *item, struct slice json,
                             const char *queue)
{
    struct draft *draft = arena_zalloc(request->arena, sizeof *draft);

    draft->payload = fields_raw(item, "payload", JOB_MAX_PAYLOAD);
    draft->priority = fields_int(item, "priority", 0, JOB_MAX_PRIORITY, JOB_DEFAULT_PRIORITY);
    draft->name = fields_text(item, "name", JOB_MAX_LABEL);
    draft->group = fields_text(item, "group", JOB_MAX_LABEL);
    draft->tags = read_tags(item);
    draft_read(draft, request, item, json, queue);
    if (draft->payload.data == NULL)
        fields_require(item, "payload");
    return draft;
}

void draft_read_unique(struct draft *draft, struct fields *item)
{
    draft->unique = fields_text(item, "unique", JOB_MAX_LABEL);
    draft->debounce_ms = fields_duration(item, "debounce", 0, YEAR_MS, 0);
    draft->debounce_max_ms = fields_duration(item, "debounce_max", 0, LONGEST_DELAY_MS,
                                             DEBOUNCES_AT_MOST * draft->debounce_ms);
    if (draft->debounce_ms == 0) {
        if (draft->debounce_max_ms != 0)
            fields_refuse(item, "debounce_max", "needs \"debounce\"");
        return;
    }

    if (draft->unique == NULL)
        fields_refuse(item, "debounce", "needs \"unique\", which says which posts are the same");
    if (draft->debounce_max_ms < draft->debounce_ms)
        fields_refuse(item, "debounce_max", "must not be shorter than \"debounce\"");
    if (draft->delay_ms != 0 || draft->run_at != 0)
        fields_refuse(item, "debounce", "cannot be given together with \"delay\" or \"run_at\"");
    draft->delay_ms = draft->debounce_ms;
}

struct job *draft_make_job(const struct draft *draft, struct txn *txn, const char *tenant,
                           const char *queue)
{
    struct job *job = arena_alloc(txn->arena, sizeof *job);
    int64_t delay_ms = draft->waits_for_steps ? 0 : draft->delay_ms;
    int64_t run_at = draft->run_at != 0 ? txn_time_of(txn, draft->run_at) : txn->now_ms + delay_ms;

    *job = (struct job){
        .id = draft->creation.id,
        .tenant = tenant,
        .queue = queue,
        .priority = draft->priority,
        .flags = draft->flags,
        .batch_id = draft->batch_id,
        .idempotency_key = draft->creation.key,
        .reference = draft->reference,
        .name = draft->name,
        .group = draft->group,
        .tags = draft->tags,
        .unique = draft->unique,
        .step = draft->step,
        .blocked_by = draft->waits_for_steps ? BLOCKED_BY_STEPS : 0,
        .retry = draft->retry,
        .payload = draft->payload,
        .run_date = draft->run_at,
    };
    job_admit(job, moment_of(txn), run_at, draft->ttl_ms);
    return job;
}

struct db_args draft_repeated_ids(struct txn *txn, const struct list *ops, const struct map *made)
{
    struct list repeats = list_in(txn->arena);

    LIST_EACH (struct op, op, ops) {
        if (op->err.rc != RC_OK)
            continue;
        LIST_EACH (struct creation, creation, op->input) {
            if (map_get_id(made, creation->id) == NULL)
                list_append(&repeats, creation);
        }
    }
    return keys_distinct_ids(txn, &repeats);
}
