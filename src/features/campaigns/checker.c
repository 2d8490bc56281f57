/* This thread checks lists, one at a time. It calls the engine to lease a campaign, to read its
 * file and to store each part. A check that is cut short starts again from the first row. */
#include "base/clock.h"
#include "base/os/thread.h"
#include "base/text/text.h"
#include "core/files/files.h"
#include "features/campaigns/campaigns.h"
#include "messages/policy/suppressions.h"
#include "messages/templates/store.h"

/* If a node dies, another takes its check over after this long. */
#define LEASE_MS (15 * SECOND_MS)
#define RENEW_EVERY_MS (3 * SECOND_MS)
#define MAX_CANDIDATES 100
#define PAUSE_AFTER_FAILURE_MS 200

struct checker {
    struct campaigns *campaigns;
    int64_t holder;
    int64_t renewed_at_ms;

    /* These describe the current check, and live in its arena. The id is 0 if there is none. */
    struct arena *arena;
    struct campaign campaign;
    struct template template;
    struct file_reader file;
    int64_t file_size;
    const struct list *rows;
    int64_t parts_stored;
    const char *layout;
    struct err fault;
    bool is_abandoned;
};

static void copy_work(struct checker *checker, struct txn *txn, const struct campaign *campaign)
{
    struct arena *arena = checker->arena;
    struct campaign *own = &checker->campaign;
    const struct template *template =
        template_store_find(txn, campaign->tenant, campaign->options.template_name, DB_NO_LOCK);
    const struct stored_file *file =
        files_find(txn, campaign->tenant, campaign->options.file_id, DB_NO_LOCK);

    own->id = campaign->id;
    own->tenant = arena_strdup(arena, campaign->tenant);
    own->options = campaign_options_parse(arena, arena_strdup(arena, campaign->stored_options));
    checker->file_size = file == NULL ? 0 : file->size;

    err_clear(&checker->fault);
    if (template == NULL) {
        err_coded(&checker->fault, RC_INVALID, "unknown_template", "there is no template %s",
                  campaign->options.template_name);
        return;
    }
    checker->template = (struct template){
        .tenant = own->tenant,
        .name = own->options.template_name,
        .updated_at = template->updated_at,
        .is_promotion = template->is_promotion,
        .providers = arena_strdup(arena, template->providers),
        .body = arena_strdup(arena, template->body),
        .subject = arena_strdup(arena, template->subject),
        .html = arena_strdup(arena, template->html),
    };
    own->fields =
        campaign_options_fields(&own->options, arena, &checker->template, &checker->fault);
}

static void begin(struct checker *checker, struct txn *txn, struct campaign *campaign)
{
    copy_work(checker, txn, campaign);
    db_exec(txn->db, "DELETE FROM bida_campaign_parts WHERE campaign_id = ?",
            DB_ARGS(db_int(campaign->id)));

    campaign->lease = row_lease_take(txn, checker->holder, LEASE_MS);
    campaign->template_version = checker->template.updated_at;
    campaign->has_run_before = batch_control_latest(txn, campaign->tenant, campaign->name) != NULL;
    campaign->has_other_content = false;
    campaign->part_count = 0;
    campaign->segments = 0;
    campaign->millifen = 0;
    memset(campaign->counts, 0, sizeof campaign->counts);
    campaign_store_write(txn, DB_UPDATE, campaign);
}

static bool is_free(const struct checker *checker, struct txn *txn, const struct campaign *campaign)
{
    return campaign != NULL && campaign->state == CAMPAIGN_CHECKING &&
           row_lease_wait_ms(txn, campaign->lease, checker->holder) == 0;
}

static void run_take(struct txn *txn, struct op *op)
{
    struct checker *checker = INPUT_OF(checker, op);

    checker->campaign.id = 0;
    if (txn->is_stopping || checker->campaigns->node->stopper.is_set)
        return;

    struct list candidates = campaign_store_checking(txn, MAX_CANDIDATES);

    LIST_EACH (struct campaign, seen, &candidates) {
        struct campaign *locked =
            is_free(checker, txn, seen) ? campaign_store_find(txn, seen->id, DB_LOCK) : NULL;

        if (is_free(checker, txn, locked)) {
            begin(checker, txn, locked);
            return;
        }
    }
    txn_wait(op, checker_wait_key(), candidates.count > 0 ? RENEW_EVERY_MS : UNLIMITED);
}

/* Renews the lease. If the check has been cancelled or taken over, it refuses and returns NULL. */
static struct campaign *lock_leased(struct txn *txn, struct op *op)
{
    const struct checker *checker = INPUT_OF(checker, op);
    struct campaign *campaign = campaign_store_find(txn, checker->campaign.id, DB_LOCK);

    if (campaign == NULL || campaign->state != CAMPAIGN_CHECKING ||
        campaign->lease.holder != checker->holder) {
        err_set(&op->err, RC_GONE, "the check has been cancelled or taken over");
        return NULL;
    }
    campaign->lease = row_lease_take(txn, checker->holder, LEASE_MS);
    campaign->fields = checker->campaign.fields;
    return campaign;
}

static void run_renew(struct txn *txn, struct op *op)
{
    const struct campaign *campaign = lock_leased(txn, op);

    if (campaign != NULL)
        campaign_store_write(txn, DB_UPDATE, campaign);
}

static enum rc note_repeat(struct txn *txn, struct campaign *campaign,
                           const struct row_message *item, const struct earlier_message *earlier,
                           struct err *err)
{
    const char *state = earlier_message_state(earlier);

    item->row->outcome = ROW_ALREADY_SENT;
    item->row->reason = arena_printf(txn->arena, "its earlier message is %s", state);
    if (earlier_never_went_out(txn->arena, earlier) ||
        earlier_has_same_body(txn, campaign, item, earlier))
        return RC_OK;

    campaign->has_other_content = true;
    if (!campaign->options.is_rerun || !text_is(state, message_state_names[MESSAGE_QUEUED]))
        return RC_OK;
    return err_set(
        err, RC_CONFLICT,
        "some of this list's messages are already waiting with different options, and keep "
        "their scheduled time; give the same options, or cancel their batch first");
}

static void note_other_values(const struct row_message *item, const struct earlier_message *earlier)
{
    item->row->outcome = ROW_REFUSED;
    item->row->reason =
        text_matches_any("queued held", earlier_message_state(earlier))
            ? "this recipient already has a waiting message, with different values; to replace it, "
              "cancel its batch first"
            : "this recipient is already in this campaign, with different values; to send another, "
              "give the campaign a new name";
}

/* Marks the rows that the store says must be left out. */
static enum rc compare(struct txn *txn, struct campaign *campaign, const struct list *rows,
                       struct err *err)
{
    struct list items = row_messages_of(txn, campaign, rows, campaign->has_run_before);
    struct map suppressions = suppressions_load(txn, &items);

    LIST_EACH (struct row_message, item, &items) {
        const struct earlier_message *earlier = NULL;
        enum row_decision decision = row_message_decide(txn, campaign, item, &earlier);

        if (decision == IS_REPEAT && note_repeat(txn, campaign, item, earlier, err) != RC_OK)
            return err->rc;
        if (decision == HAS_OTHER_VALUES)
            note_other_values(item, earlier);
        if (decision != SEND_IT)
            continue;

        item->row->reason = suppressions_check(&suppressions, &item->message);
        item->row->outcome = item->row->reason != NULL ? ROW_SUPPRESSED : ROW_RECIPIENT;
    }
    return RC_OK;
}

static void count(struct campaign *campaign, const struct campaign_row *row)
{
    if (row->outcome < ROW_TITLE)
        campaign->counts[row->outcome]++;
    if (row->outcome == ROW_RECIPIENT) {
        campaign->segments += row->segments;
        campaign->millifen += row->millifen;
    }
}

static void run_store_part(struct txn *txn, struct op *op)
{
    const struct checker *checker = INPUT_OF(checker, op);
    struct campaign *campaign = lock_leased(txn, op);
    struct campaign_part part = { .campaign_id = checker->campaign.id,
                                  .part = checker->parts_stored };
    struct list rows = list_in(txn->arena);

    /* A commit that was in doubt may have stored the part already. */
    if (campaign == NULL || campaign->part_count != part.part)
        return;

    LIST_EACH (struct campaign_row, row, checker->rows)
        list_append(&rows, memcpy(arena_alloc(txn->arena, sizeof *row), row, sizeof *row));
    if (compare(txn, campaign, &rows, &op->err) != RC_OK)
        return;

    LIST_EACH (struct campaign_row, row, &rows)
        count(campaign, row);
    part_pack(&part, &rows);
    part_store_write(txn, &part);
    campaign->part_count++;
    campaign_store_write(txn, DB_UPDATE, campaign);
}

/* If the last batch has been pruned, its content is unknown, and is assumed to differ. */
static bool has_template_changed(struct txn *txn, const struct campaign *campaign)
{
    const struct batch *last = batch_control_latest(txn, campaign->tenant, campaign->name);

    return last == NULL || (last->counts.of[MEMBER_SUCCEEDED] > 0 && last->finished_at != 0 &&
                            last->finished_at < campaign->template_version);
}

/* Rows that were never stored have no message to show that they were cancelled. */
static enum rc check_not_cancelled(struct txn *txn, const struct campaign *campaign,
                                   struct err *err)
{
    const struct campaign *last = campaign_store_started_before(txn, campaign);

    if (!campaign->options.is_rerun || last == NULL || campaign_is_stored_whole(last) ||
        !text_is(last->stored_options, campaign->stored_options))
        return RC_OK;

    const struct batch *batch = batch_control_find(txn, last->tenant, last->batch_id, DB_NO_LOCK);

    if (batch == NULL || batch->cancelled_by == NULL)
        return RC_OK;
    return err_set(
        err, RC_CONFLICT,
        "the last run was cancelled before the whole list was stored; to continue, retry "
        "its batch first");
}

static void run_finish(struct txn *txn, struct op *op)
{
    const struct checker *checker = INPUT_OF(checker, op);
    struct campaign *campaign = lock_leased(txn, op);
    struct err fault = checker->fault;

    if (campaign == NULL)
        return;
    if (fault.rc != RC_OK || check_not_cancelled(txn, campaign, &fault) != RC_OK) {
        campaign->error_code =
            text_or(fault.code, fault.rc == RC_TOO_LARGE ? "too_large" : "invalid");
        campaign->error = text_excerpt(txn->arena, slice_of(fault.detail), ERR_DETAIL_SIZE);
    }
    if (campaign->counts[ROW_ALREADY_SENT] > 0 && has_template_changed(txn, campaign))
        campaign->has_other_content = true;

    campaign->layout = checker->layout;
    campaign_end(txn, campaign, fault.rc == RC_OK ? CAMPAIGN_READY : CAMPAIGN_REFUSED);
    campaign_store_write(txn, DB_UPDATE, campaign);
}

/* Only a part can be refused for its own sake. Any other failure ends the check without a result.
 */
static enum rc call(struct checker *checker, void (*run)(struct txn *txn, struct op *op),
                    struct err *err)
{
    struct op op = {
        .kind = OP_WRITE(run),
        OP_INPUT(checker, checker),
        .urgency = URGENCY_BULK,
        .retries_on_failure = true,
    };

    if (engine_call(checker->campaigns->node->engine, &op) != RC_OK) {
        checker->is_abandoned = op.err.rc != RC_CONFLICT;
        *err = op.err;
    }
    checker->renewed_at_ms = clock_steady_ms();
    return op.err.rc;
}

static enum rc take_rows(void *context, const struct list *rows, struct err *err)
{
    struct checker *checker = context;

    checker->rows = rows;
    if (call(checker, run_store_part, err) == RC_OK)
        checker->parts_stored++;
    return err->rc;
}

static size_t read_file(void *context, int64_t offset, char *into, size_t size)
{
    struct checker *checker = context;
    struct err err;

    checker->is_abandoned |= checker->campaigns->node->stopper.is_set;
    if (checker->is_abandoned || (clock_steady_ms() > checker->renewed_at_ms + RENEW_EVERY_MS &&
                                  call(checker, run_renew, &err) != RC_OK))
        return 0;
    return file_reader_read(&checker->file, offset, into, size);
}

static void check(struct checker *checker)
{
    const struct node *node = checker->campaigns->node;
    struct list_reading reading = {
        .messages = node->messages,
        .campaign = &checker->campaign,
        .template = &checker->template,
        .source = { checker->file_size, read_file, checker },
        .take_rows = take_rows,
        .context = checker,
        .layout = buf_in(checker->arena),
    };
    struct err err;

    checker->file =
        (struct file_reader){ .engine = node->engine, .id = checker->campaign.options.file_id };
    if (checker->fault.rc == RC_OK && list_reader_read(&reading, &err) != RC_OK)
        checker->fault = err;
    file_reader_fini(&checker->file);

    checker->layout = reading.layout.size == 0 ? NULL : buf_text(&reading.layout);

    /* A failing store says nothing about the list, so the campaign is left for another check. */
    if (checker->file.has_store_failed)
        clock_sleep_ms(PAUSE_AFTER_FAILURE_MS);
    else if (!checker->is_abandoned)
        call(checker, run_finish, &err);
}

static void *checker_main(void *context)
{
    int64_t holder = row_lease_new_holder();

    thread_lower_priority();
    for (bool has_work = true; has_work;) {
        struct checker checker = { .campaigns = context, .holder = holder, .arena = arena_new() };
        struct err err;

        has_work = call(&checker, run_take, &err) == RC_OK && checker.campaign.id != 0;
        if (has_work)
            check(&checker);
        arena_free(checker.arena);
    }
    return NULL;
}

void checker_start(struct campaigns *campaigns)
{
    campaigns->checker = thread_start("bida-checker", checker_main, campaigns);
    campaigns->has_checker = true;
}

void checker_stop(void *self)
{
    const struct campaigns *campaigns = AS_FEATURE(campaigns, self);

    if (campaigns->has_checker)
        pthread_join(campaigns->checker, NULL);
}
