#include "messages/store.h"

#include "engine/counters.h"
#include "jobs/store.h"
#include "messages/recipient.h"

static const struct db_column columns[] = {
    DB_COLUMN(struct message, id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct message, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM(struct message, channel, CHANNEL_COUNT, COLUMN_FIXED),
    DB_ENUM(struct message, kind, KIND_COUNT, COLUMN_FIXED),
    DB_ENUM(struct message, state, MESSAGE_STATE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct message, recipient, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct message, reference, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct message, topic, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct message, template_name, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct message, params, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct message, subject, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct message, has_own_subject, FIELD_BOOL, COLUMN_CHANGING),
    DB_COLUMN(struct message, body, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct message, after_id, FIELD_INT64_OR_NULL, COLUMN_FIXED),
    DB_COLUMN(struct message, inquiry_id, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_ENUM(struct message, receipt, MESSAGE_STATE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct message, receipt_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct message, receipt_error, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct message, read_at, FIELD_INT64_OR_NULL, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_messages", struct message, columns);

struct list message_store_fetch(struct txn *txn, struct db_args ids)
{
    return db_fetch(txn->db, txn->arena, &table, ids, DB_NO_LOCK);
}

struct list message_store_of_jobs(struct txn *txn, const struct list *jobs)
{
    struct db_args ids = db_args_in(txn->arena, jobs->count);
    struct map by_id = map_in(txn->arena);
    struct list in_order = list_in(txn->arena);
    struct list webhooks = list_in(txn->arena);

    LIST_EACH (struct job, job, jobs)
        db_args_add(&ids, db_int(job->id));

    struct list found = message_store_fetch(txn, ids);

    LIST_EACH (struct message, message, &found)
        map_put_id(&by_id, message->id, message);

    LIST_EACH (struct job, job, jobs) {
        const struct message *original = map_get_id(&by_id, job->id);

        if (original == NULL)
            continue;

        struct message *message = arena_alloc(txn->arena, sizeof *message);

        *message = *original;
        message->original = original;
        message->job = job;
        list_append(&in_order, message);
        if (message->channel == CHANNEL_WEBHOOK)
            list_append(&webhooks, job);
    }
    job_store_load_payloads(txn, &webhooks);
    return in_order;
}

void message_store_load(struct txn *txn, struct db_args ids, enum db_locking locking,
                        struct map *by_id)
{
    struct list jobs = job_store_fetch(txn, ids, locking);
    struct list messages = message_store_of_jobs(txn, &jobs);

    LIST_EACH (struct message, message, &messages)
        map_put_id(by_id, message->id, message);
}

void message_store_write(struct txn *txn, enum db_write how, const struct list *messages)
{
    db_write(txn->db, &table, how, messages);
}

void message_store_update(struct txn *txn, const struct list *messages)
{
    struct list originals = list_in(txn->arena);

    LIST_EACH (struct message, message, messages)
        list_append(&originals, message->original);
    db_update_changes(txn->db, &table, messages, &originals);
}

void message_store_count(struct txn *txn, const struct message *message, int64_t change)
{
    const char *channel = channel_names[message->channel];

    counters_change(txn, MESSAGE_COUNTS, message->tenant, channel)->of[message->state] += change;
}

static const char *index_for(const struct message_filter *filter)
{
    if (filter->recipient != NULL)
        return DB_BY_INDEX("bida_messages_by_recipient");
    if (filter->reference != NULL)
        return DB_BY_INDEX("bida_messages_by_reference");
    return filter->topic != NULL ? DB_BY_INDEX("bida_messages_by_topic")
                                 : DB_BY_INDEX("bida_messages_by_state");
}

static void collect_matching(struct txn *txn, struct page *page, struct message_filter filter)
{
    struct page_query query = page_query(txn, table.name, index_for(&filter), filter.tenant);
    bool has_narrower = filter.recipient != NULL || filter.reference != NULL;

    if (filter.recipient != NULL)
        page_match(&query, "recipient", db_text(filter.recipient), true);
    if (filter.reference != NULL)
        page_match(&query, "reference", db_text(filter.reference), filter.recipient == NULL);
    if (filter.topic != NULL)
        page_match(&query, "topic", db_text(filter.topic), !has_narrower);
    has_narrower = has_narrower || filter.topic != NULL;
    if (filter.state != MESSAGE_ANY_STATE)
        page_match(&query, "state", db_int(filter.state), !has_narrower);
    if (filter.has_channel)
        page_match(&query, "channel", db_int(filter.channel), !has_narrower);
    if (filter.is_unread)
        buf_add_text(&query.sql, " AND read_at IS NULL");
    page_collect(txn, page, &query);
}

void message_store_collect(struct txn *txn, struct page *page, const struct message_filter *filter)
{
    struct message_filter part = *filter;

    if (filter->recipient != NULL) {
        struct list spellings = recipient_spellings(txn->arena, filter->recipient);

        LIST_EACH (const char, spelling, &spellings) {
            part.recipient = spelling;
            collect_matching(txn, page, part);
        }
        return;
    }
    if (filter->reference != NULL || filter->topic != NULL) {
        collect_matching(txn, page, part);
        return;
    }

    /* The index has a run of ids for each state and channel. */
    part.has_channel = true;
    for (part.channel = 0; part.channel < CHANNEL_COUNT; part.channel++) {
        if (filter->has_channel && filter->channel != part.channel)
            continue;

        struct counts stored =
            counters_read(txn, MESSAGE_COUNTS, part.tenant, channel_names[part.channel]);

        for (part.state = MESSAGE_QUEUED; part.state < MESSAGE_STATE_COUNT; part.state++) {
            bool is_wanted = filter->state == MESSAGE_ANY_STATE || filter->state == part.state;

            if (is_wanted && stored.of[part.state] > 0)
                collect_matching(txn, page, part);
        }
    }
}

struct db_args message_store_newest(struct txn *txn, const struct message_filter *filter,
                                    size_t limit)
{
    struct page page = page_start(txn, (struct page_request){ INT64_MAX, limit });

    message_store_collect(txn, &page, filter);
    return page.ids;
}

int64_t message_store_count_waiting(struct txn *txn, const char *tenant, const char *template_name)
{
    const char *sql = "SELECT COUNT(*) FROM bida_messages " DB_BY_INDEX("bida_messages_by_state") //
        "WHERE tenant = ? AND state = ? AND template_name = ? AND kind <> ?";

    return db_query_int(txn->db, sql,
                        DB_ARGS(db_text(tenant), db_int(MESSAGE_QUEUED), db_text(template_name),
                                db_int(KIND_CODE)));
}

int64_t message_store_count_unread(struct txn *txn, const char *tenant, const char *recipient)
{
    const char *sql = "SELECT COUNT(*) FROM bida_messages " //
        DB_BY_INDEX("bida_messages_by_recipient")           //
        "WHERE tenant = ? AND recipient = ? AND COALESCE(state, NULL) = ? AND read_at IS NULL";

    return db_query_int(txn->db, sql,
                        DB_ARGS(db_text(tenant), db_text(recipient), db_int(MESSAGE_SENT)));
}

void message_store_mark_read(struct txn *txn, const struct list *messages)
{
    static const struct db_column mark_columns[] = {
        DB_COLUMN(struct message, id, FIELD_INT64, COLUMN_KEY),
        DB_COLUMN(struct message, read_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    };
    static const struct db_table marks = DB_TABLE("bida_messages", struct message, mark_columns);

    LIST_EACH (struct message, message, messages)
        message->read_at = txn->now_ms;
    db_write(txn->db, &marks, DB_UPDATE, messages);
}
