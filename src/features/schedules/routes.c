/* The routes that save, show, run, pause and delete schedules. */
#include "base/json/write.h"
#include "base/os/zone.h"
#include "base/text/text.h"
#include "core/api/action_log.h"
#include "core/api/page.h"
#include "core/engine/counters.h"
#include "core/jobs/sequences.h"
#include "core/jobs/store/job_store.h"
#include "core/jobs/view.h"
#include "features/schedules/cron.h"
#include "features/schedules/schedules.h"

#define NEXT_RUNS_SHOWN 5
#define NAME_PUNCTUATION "-_.:"

struct schedule_change {
    const char *reason;
};

static void put_next_runs(struct txn *txn, struct buf *out, const struct schedule *schedule)
{
    int64_t at_ms = schedule->due_at;

    json_begin_array(out, "next_runs");
    for (int i = 0; i < NEXT_RUNS_SHOWN && schedule->clock != SCHEDULE_PAUSED; i++) {
        json_put_date(out, NULL, schedule_date_of(schedule, clocks_of(txn), at_ms));
        at_ms = schedule_next(schedule, at_ms);
    }
    json_end_array(out);
}

static void put_schedule(struct txn *txn, struct op *op, const struct schedule *schedule)
{
    bool is_masked = caller_is_masked(request_of(op)->caller);
    struct job *last =
        schedule->last_job_id == 0
            ? NULL
            : job_store_find(txn, schedule->tenant, schedule->last_job_id, DB_NO_LOCK);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_text(out, "name", schedule->name);
    json_put_text(out, "state", schedule->clock == SCHEDULE_PAUSED ? "paused" : "active");
    json_put_text(out, "cron", schedule->cron);
    json_put_text(out, "timezone", schedule->timezone);
    if (schedule->cron == NULL)
        json_put_real(out, "every", (double)schedule->every_ms / SECOND_MS);
    else
        json_put_raw(out, "every", NO_SLICE);
    json_put_text(out, "queue", schedule->queue);
    json_put_raw(out, "payload", is_masked ? NO_SLICE : schedule->payload);
    json_put_raw(out, "retry", slice_of(schedule->retry));
    json_put_text(out, "overlap", overlap_rule_names[schedule->overlap]);
    json_put_text(out, "missed", missed_rule_names[schedule->missed]);
    put_next_runs(txn, out, schedule);

    json_put_name(out, slice_of("last_run"));
    if (last == NULL)
        json_put_raw(out, NULL, NO_SLICE);
    else
        job_view_put(txn, out, last, is_masked ? VIEW_MASKED : job_view_in_event(last));
    json_put_int(out, "skipped_in_a_row", schedule->skips_in_a_row);
    json_put_raw(out, "history", slice_of(text_or(schedule->history, "[]")));
    json_put_time(out, "created_at", schedule->created_at);
    json_put_time(out, "updated_at", schedule->updated_at);
    json_end_object(out);
}

/* If there is none, it refuses the request. */
static struct schedule *find_schedule(struct txn *txn, struct op *op, enum db_locking locking)
{
    const struct request *request = request_of(op);
    const char *name = request->params[0];
    struct schedule *schedule =
        text_is_name(name, SCHEDULE_MAX_NAME, NAME_PUNCTUATION)
            ? schedule_store_find(txn, request->caller->tenant, name, locking)
            : NULL;

    if (schedule == NULL)
        err_set(&op->err, RC_NOT_FOUND, "there is no schedule %s",
                text_printable(txn->arena, name, SCHEDULE_MAX_NAME));
    return schedule;
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct schedule *schedule = find_schedule(txn, op, DB_NO_LOCK);

    if (schedule != NULL)
        put_schedule(txn, op, schedule);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct name_page *input = INPUT_OF(name_page, op);
    struct list rows = schedule_store_list(txn, request_of(op)->caller->tenant, input->after_name,
                                           input->limit + 1);
    const struct schedule *last = page_trim(&rows, input->limit);

    page_begin(&op->reply);
    for (size_t i = 0; i < rows.count; i++) {
        if (op->reply.size >= REPLY_SOFT_LIMIT) {
            last = rows.items[i - 1];
            break;
        }
        put_schedule(txn, op, rows.items[i]);
    }
    page_end(&op->reply, last == NULL ? NULL : last->name);
}

static void read_timing(struct schedule *wanted, struct fields *body)
{
    struct cron checked;

    wanted->cron = fields_text(body, "cron", CRON_MAX_SIZE);
    wanted->timezone = zone_read(body, "timezone");
    wanted->every_ms = fields_duration(body, "every", SECOND_MS, YEAR_MS, 0);
    if (wanted->cron == NULL) {
        if (wanted->every_ms == 0)
            fields_refuse(body, "cron", "or \"every\" is required");
        if (wanted->timezone != NULL)
            fields_refuse(body, "timezone",
                          "does not go with \"every\"; for a time of day, use \"cron\"");
        return;
    }

    const char *fault = cron_parse(body->arena, wanted->cron, &checked);

    if (fault != NULL)
        fields_refuse(body, "cron", "%s", fault);
    if (wanted->every_ms != 0)
        fields_refuse(body, "every", "cannot be given together with \"cron\"");
    if (wanted->timezone == NULL)
        fields_refuse(body, "timezone", "is required with \"cron\", such as Asia/Shanghai or UTC");
}

static void read_put(struct request *request, struct fields *body)
{
    struct schedule *wanted = NEW_INPUT(schedule, request);
    struct retry_policy checked = retry_default;

    wanted->tenant = request->caller->tenant;
    wanted->name = request->params[0];
    if (!text_is_name(wanted->name, SCHEDULE_MAX_NAME, NAME_PUNCTUATION))
        request_refuse_param(request, "name",
                             "must be 1 to 200 ASCII letters, digits and " NAME_PUNCTUATION);

    fields_require(body, "queue");
    read_timing(wanted, body);
    wanted->queue = fields_text(body, "queue", QUEUE_NAME_MAX_SIZE);
    queue_check_name(body, "queue", wanted->queue);
    wanted->payload = fields_raw(body, "payload", SCHEDULE_MAX_PAYLOAD);
    if (wanted->payload.data == NULL)
        wanted->payload = slice_of("null");
    wanted->retry = retry_read(body, &checked);
    wanted->overlap =
        fields_choice(body, "overlap", overlap_rule_names, OVERLAP_RULE_COUNT, OVERLAP_SKIP);
    wanted->missed =
        fields_choice(body, "missed", missed_rule_names, MISSED_RULE_COUNT, MISSED_ONCE);
}

static bool is_same_text(const char *left, const char *right)
{
    return slice_equal(slice_of(left), slice_of(right));
}

static bool has_same_timing(const struct schedule *left, const struct schedule *right)
{
    return is_same_text(left->cron, right->cron) && is_same_text(left->timezone, right->timezone) &&
           left->every_ms == right->every_ms;
}

static bool has_same_runs(const struct schedule *left, const struct schedule *right)
{
    return is_same_text(left->queue, right->queue) && slice_equal(left->payload, right->payload) &&
           is_same_text(left->retry, right->retry) && left->overlap == right->overlap &&
           left->missed == right->missed;
}

static void record_action(struct txn *txn, struct op *op, const char *verb, const char *reason)
{
    struct action action = action_by(txn, request_of(op), verb, reason);

    action.subject = arena_printf(txn->arena, "schedules/%s", request_of(op)->params[0]);
    actions_record(txn, action);
}

static enum rc check_room(struct txn *txn, const char *tenant, struct err *err)
{
    struct counts counts = counters_read(txn, SCHEDULE_COUNTS, tenant, "");

    if (counts.of[COUNT_OF_ACTIVE] + counts.of[COUNT_OF_PAUSED] < TENANT_MAX_SCHEDULES)
        return RC_OK;
    return err_coded(err, RC_CONFLICT, "too_many_schedules",
                     "the tenant has %d schedules, which is the limit; delete some first",
                     TENANT_MAX_SCHEDULES);
}

static void keep_progress(struct schedule *schedule, const struct schedule *old)
{
    schedule->id = old->id;
    schedule->clock = old->clock;
    schedule->due_at = old->due_at;
    schedule->armed_at = old->armed_at;
    schedule->last_job_id = old->last_job_id;
    schedule->skips_in_a_row = old->skips_in_a_row;
    schedule->history = old->history;
    schedule->created_at = old->created_at;
}

static void run_put(struct txn *txn, struct op *op)
{
    const struct schedules *schedules = AS_FEATURE(schedules, op->context);
    struct schedule schedule = *INPUT_OF(schedule, op);
    const struct schedule *old = schedule_store_find(txn, schedule.tenant, schedule.name, DB_LOCK);

    if (old != NULL && has_same_timing(old, &schedule) && has_same_runs(old, &schedule)) {
        put_schedule(txn, op, old);
        return;
    }
    if ((old == NULL && check_room(txn, schedule.tenant, &op->err) != RC_OK) ||
        !jobs_use_queue(schedules->jobs, txn, schedule.tenant, schedule.queue, &op->err))
        return;

    schedule.updated_at = txn->now_ms;
    if (old == NULL) {
        schedule.id = txn_new_id(txn);
        schedule.created_at = txn->now_ms;
    } else {
        keep_progress(&schedule, old);
        record_action(txn, op, "edit", NULL);
    }
    if (old == NULL || (old->clock != SCHEDULE_PAUSED && !has_same_timing(old, &schedule))) {
        schedule_arm(&schedule, clocks_of(txn));
        schedule_timer_wake(txn);
    }
    schedule_store_save(txn, old, &schedule);
    op->has_created = old == NULL;
    put_schedule(txn, op, &schedule);
}

static void read_change(struct request *request, struct fields *body)
{
    NEW_INPUT(schedule_change, request)->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void set_paused(struct txn *txn, struct op *op, bool pauses)
{
    const struct schedule *old = find_schedule(txn, op, DB_LOCK);

    if (old == NULL)
        return;

    struct schedule schedule = *old;

    if (pauses != (old->clock == SCHEDULE_PAUSED)) {
        schedule.clock = SCHEDULE_PAUSED;
        schedule.armed_at = 0;
        if (!pauses)
            schedule_arm(&schedule, clocks_of(txn));
        schedule_forget_skips(txn, &schedule);
        schedule_store_save(txn, old, &schedule);
        schedule_timer_wake(txn);
        record_action(txn, op, pauses ? "pause" : "resume", INPUT_OF(schedule_change, op)->reason);
    }
    put_schedule(txn, op, &schedule);
}

static void run_pause(struct txn *txn, struct op *op)
{
    set_paused(txn, op, true);
}

static void run_resume(struct txn *txn, struct op *op)
{
    set_paused(txn, op, false);
}

static void run_run(struct txn *txn, struct op *op)
{
    struct schedule *schedule = find_schedule(txn, op, DB_LOCK);
    struct job *job =
        schedule == NULL ? NULL : schedule_run_now(op->context, txn, schedule, &op->err);

    if (job == NULL)
        return;
    record_action(txn, op, "run", INPUT_OF(schedule_change, op)->reason);
    sequences_apply(txn);
    job = job_store_find(txn, job->tenant, job->id, DB_NO_LOCK);
    op->has_created = true;
    if (job != NULL)
        job_view_put(txn, &op->reply, job, VIEW_WHOLE);
}

static void run_delete(struct txn *txn, struct op *op)
{
    struct schedule *schedule = find_schedule(txn, op, DB_LOCK);

    if (schedule == NULL)
        return;
    put_schedule(txn, op, schedule);
    schedule_forget_skips(txn, schedule);
    schedule_store_save(txn, schedule, NULL);
    record_action(txn, op, "delete", INPUT_OF(schedule_change, op)->reason);
}

const struct route schedule_routes[] = {
    { "GET", "/v1/schedules", MAY_READ, .read = page_read_by_name, .kind = OP_READ(run_list) },
    { "GET", "/v1/schedules/{name}", MAY_READ, .kind = OP_READ(run_get) },
    { "PUT", "/v1/schedules/{name}", MAY_POST, .read = read_put, .kind = OP_WRITE(run_put) },
    { "DELETE", "/v1/schedules/{name}", MAY_CANCEL, .read = read_change,
      .kind = OP_WRITE(run_delete) },
    { "POST", "/v1/schedules/{name}/run", MAY_POST, .read = read_change,
      .kind = OP_WRITE(run_run) },
    { "POST", "/v1/schedules/{name}/pause", MAY_PAUSE, .read = read_change,
      .kind = OP_WRITE(run_pause), .urgency = URGENCY_VITAL },
    { "POST", "/v1/schedules/{name}/resume", MAY_PAUSE, .read = read_change,
      .kind = OP_WRITE(run_resume), .urgency = URGENCY_VITAL },
    { 0 },
};
