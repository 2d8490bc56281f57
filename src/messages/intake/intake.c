#include "messages/intake/intake.h"

#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"
#include "messages/records/fallbacks.h"
#include "messages/records/store.h"

struct intake intake_open(const struct messages *messages, struct txn *txn,
                          const struct list *drafts)
{
    struct list addressed = list_in(txn->arena);

    LIST_EACH (struct message_draft, input, drafts)
        list_append(&addressed, &input->message);

    return (struct intake){
        .messages = messages,
        .txn = txn,
        .templates = map_in(txn->arena),
        .suppressions = suppressions_load(txn, &addressed),
        .caps = caps_open(messages->settings, txn, &addressed),
        .made = list_in(txn->arena),
        .attached_bytes = map_in(txn->arena),
        .files = map_in(txn->arena),
        .faults = map_in(txn->arena),
    };
}

/* If the content cannot be rendered, `err` says why, and the message has what was rendered. */
static struct message *make_message(struct intake *intake, const struct message_draft *input,
                                    struct err *err)
{
    struct txn *txn = intake->txn;
    struct message *message = arena_alloc(txn->arena, sizeof *message);
    struct draft draft = input->draft;

    *message = input->message;
    if (attachments_resolve(intake, input, &message->extras, err) != RC_OK ||
        content_apply(intake->messages, txn, &intake->templates, &input->content, message,
                      &draft.payload, err) != RC_OK)
        draft.payload = NO_SLICE;
    if (message->fallbacks != NULL)
        draft.flags |= JOB_HAS_FALLBACK;
    if (draft.payload.data == NULL)
        draft.payload = slice_of("");

    message->job = draft_make_job(&draft, txn, message->tenant, channel_of(message)->queue);
    message->id = message->job->id;
    message->state = MESSAGE_QUEUED;
    return message;
}

/* A fallback is needed when something has gone wrong, which is too late to learn that it is not
 * valid. So each is rendered now. */
static enum rc check_fallbacks(struct intake *intake, const struct message_draft *input,
                               struct message *first, struct err *err)
{
    struct txn *txn = intake->txn;
    struct list fallbacks = fallbacks_parse(txn->arena, first->fallbacks);

    for (size_t i = 0; i < fallbacks.count; i++) {
        struct fallback *fallback = fallbacks.items[i];
        struct message message = fallback_message(fallback, first);
        struct slice html = NO_SLICE;

        if (attachments_resolve(intake, input, &fallback->extras, err) != RC_OK ||
            content_apply(intake->messages, txn, &intake->templates, &fallback->content, &message,
                          &html, err) != RC_OK) {
            err_wrap(err, "the fallback to %s", channel_names[message.channel]);
            return err_at(err, "/fallback/%zu%s", i, arena_strdup(txn->arena, err->field));
        }
    }
    first->fallbacks = fallbacks_write(&fallbacks);
    return RC_OK;
}

static enum rc make_messages(struct intake *intake, const struct list *drafts, struct list *made,
                             struct err *err)
{
    size_t bytes = 0;

    LIST_EACH (struct message_draft, input, drafts) {
        if (!input->draft.creation.is_new)
            continue;

        struct message *message = make_message(intake, input, err);

        if (err->rc != RC_OK || check_fallbacks(intake, input, message, err) != RC_OK)
            return err_at(err, "%s%s", input->pointer, arena_strdup(made->arena, err->field));
        list_append(made, message);

        bytes += slice_of(message->body).size + message->job->payload.size +
                 slice_of(message->fallbacks).size;
        if (bytes > INTAKE_MAX_BYTES) {
            return err_set(err, RC_TOO_LARGE,
                           "when rendered, the first %zu messages exceed the limit of %zu MB for "
                           "one request; post fewer at a time",
                           made->count, INTAKE_MAX_BYTES / MIB);
        }
    }
    return RC_OK;
}

static enum rc check_recipient(struct intake *intake, struct message *message,
                               enum intake_mode mode, struct err *err)
{
    const char *suppressed = suppressions_check(&intake->suppressions, message);
    int64_t wait_ms = 0;
    const char *capped = suppressed != NULL ? NULL : caps_admit(&intake->caps, message, &wait_ms);

    if (suppressed == NULL && capped == NULL)
        return RC_OK;

    bool has_fallback =
        message->fallbacks != NULL && !suppressions_forbid_fallback(intake->txn, message);

    if (mode == INTAKE_FAIL_MESSAGE || has_fallback) {
        message->job->is_unwelcome = !has_fallback;
        job_fail_by_policy(message->job, moment_of(intake->txn),
                           suppressed != NULL ? CLASS_INVALID_RECIPIENT : CLASS_RATE_LIMITED,
                           suppressed != NULL ? suppressed : capped);
        return RC_OK;
    }

    if (suppressed != NULL)
        err_coded(err, RC_CONFLICT, "suppressed", "%s", suppressed);
    else
        err_coded(err, RC_TOO_MANY, "recipient_capped", "%s", capped);
    err->retry_after_ms = wait_ms;
    return err_at(err, "/to");
}

enum rc intake_add(struct intake *intake, const struct list *drafts, enum intake_mode mode,
                   struct err *err)
{
    struct list made = list_in(intake->txn->arena);

    REQUIRE(mode == INTAKE_FAIL_MESSAGE || drafts->count == 1);
    if (make_messages(intake, drafts, &made, err) != RC_OK)
        return err->rc;

    LIST_EACH (struct message, message, &made) {
        if (check_recipient(intake, message, mode, err) != RC_OK)
            return err->rc;
        list_append(&intake->made, message);
    }
    return RC_OK;
}

void intake_add_or_hold(struct intake *intake, const struct list *drafts)
{
    LIST_EACH (struct message_draft, input, drafts) {
        struct err err;

        err_clear(&err);

        struct message *message = make_message(intake, input, &err);

        if (err.rc != RC_OK)
            map_put_id(&intake->faults, message->id, arena_strdup(intake->txn->arena, err.detail));
        else
            check_recipient(intake, message, INTAKE_FAIL_MESSAGE, &err);
        if (err.rc != RC_OK && message->fallbacks != NULL)
            message->job->is_unwelcome = suppressions_forbid_fallback(intake->txn, message);
        list_append(&intake->made, message);
    }
}

static struct message_draft *draft_fallback(struct txn *txn, const struct message *before)
{
    const struct job *job = before->job;
    struct list chain = fallbacks_parse(txn->arena, before->fallbacks);
    const struct fallback *fallback = list_first(chain);
    struct message_draft *input = arena_zalloc(txn->arena, sizeof *input);
    struct list rest = list_in(txn->arena);

    for (size_t i = 1; i < chain.count; i++)
        list_append(&rest, chain.items[i]);

    input->message = fallback_message(fallback, before);
    input->message.fallbacks = fallbacks_write(&rest);
    input->content = fallback->content;
    input->draft = (struct draft){
        .creation.id = before->fell_back_to,
        .retry = job->retry,
        .batch_id = job->member_status == MEMBER_NONE ? job->batch_id : 0,
        .ttl_ms = job->expires_at == 0 ? 0 : job->expires_at - txn->now_ms,
        .priority = job->priority,
        .flags = job->flags & (JOB_IS_AT_MOST_ONCE | JOB_IS_SINGLE_USE),
    };
    return input;
}

void intake_add_fallbacks(const struct messages *messages, struct txn *txn,
                          const struct list *given_up)
{
    struct list drafts = list_in(txn->arena);

    LIST_EACH (struct message, before, given_up)
        list_append(&drafts, draft_fallback(txn, before));

    struct intake intake = intake_open(messages, txn, &drafts);

    intake_add_or_hold(&intake, &drafts);

    /* A ban or an opt-out may have come during the last attempt. */
    for (size_t i = 0; i < given_up->count; i++) {
        struct job *job = ((struct message *)list_at(&intake.made, i))->job;

        if (!suppressions_forbid_fallback(txn, list_at(given_up, i)))
            continue;
        job->is_unwelcome = true;
        if (job->state == JOB_WAITING)
            job_fail_by_policy(job, moment_of(txn), CLASS_INVALID_RECIPIENT,
                               "the recipient of the message before it is suppressed");
    }
    intake_close(&intake);
}

/* Storing it delivers it. That happens at once, so that the site's next page shows it. */
static void deliver_locally(struct txn *txn, const struct message *message)
{
    struct job *job = message->job;
    job_start(job, moment_of(txn), txn_new_id(txn), 0);
    job->provider = channel_names[message->channel];
    job_succeed(job, moment_of(txn));
}

/* Saving its job has changed the stored message, and not this copy. */
static void read_back(struct txn *txn, struct message *message)
{
    const struct message *stored =
        list_first(message_store_fetch(txn, DB_ARGS(db_int(message->id))));

    message->fallbacks = NULL;
    message->fell_back_to = stored == NULL ? 0 : stored->fell_back_to;
}

void intake_close(struct intake *intake)
{
    struct txn *txn = intake->txn;
    struct list jobs = list_in(txn->arena);

    caps_close(&intake->caps);
    topics_replace(intake->messages, txn, &intake->made);

    LIST_EACH (struct message, message, &intake->made) {
        const char *fault = map_get_id(&intake->faults, message->id);

        /* It is held only after it has joined its topic, so that a newer one can replace it. */
        if (fault != NULL && message->job->state == JOB_WAITING)
            job_refuse(message->job, moment_of(txn), CLASS_CONTENT, fault);
        if (channel_of(message)->is_local && message->job->is_due && message->after_id == 0)
            deliver_locally(txn, message);
        message_store_count(txn, message, 1);
        list_append(&jobs, message->job);
        fallback_timers_add(txn, message, &jobs);
    }

    /* Each is stored as queued, so one that has ended already changes state like any other. */
    attachments_store(intake);
    message_store_write(txn, DB_INSERT, &intake->made);
    jobs_save(intake->messages->jobs, txn, &jobs);
    LIST_EACH (struct message, message, &intake->made) {
        if ((message->job->flags & JOB_HAS_FALLEN_BACK) != 0)
            read_back(txn, message);
        message_sync_state(message);
    }
}
