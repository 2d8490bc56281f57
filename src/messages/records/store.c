#include "messages/records/store.h"

#include "core/api/search.h"
#include "core/engine/counters.h"
#include "core/jobs/store/job_store.h"
#include "messages/channels/recipient.h"
#include "messages/records/references.h"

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
    DB_COLUMN_AS("inquiry_id", struct message, status_query_id, FIELD_INT64_OR_NULL,
                 COLUMN_CHANGING),
    DB_ENUM(struct message, receipt, MESSAGE_STATE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct message, receipt_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct message, receipt_error, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct message, read_at, FIELD_INT64_OR_NULL, COLUMN_FIXED),
    DB_COLUMN(struct message, unread_by, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct message, only_provider, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct message, is_secret, FIELD_BOOL, COLUMN_FIXED),
    DB_COLUMN(struct message, segments, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct message, extras, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct message, fallbacks, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct message, fallback_of, FIELD_INT64_OR_NULL, COLUMN_FIXED),
    DB_COLUMN(struct message, fell_back_to, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_messages", struct message, columns);

struct list message_store_fetch(struct txn *txn, struct db_args ids)
{
    return db_fetch(txn->db, txn->arena, &table, ids, DB_NO_LOCK);
}

struct list message_store_of_jobs(struct txn *txn, const struct list *jobs)
{
    struct db_args ids = db_args_in(txn->arena, jobs->count);
    struct list in_order = list_in(txn->arena);
    struct list with_payloads = list_in(txn->arena);

    LIST_EACH (struct job, job, jobs)
        db_args_add(&ids, db_int(job->id));

    struct list found = message_store_fetch(txn, ids);
    struct map by_id = map_by_id(&found);

    LIST_EACH (struct job, job, jobs) {
        const struct message *original = map_get_id(&by_id, job->id);

        if (original == NULL)
            continue;

        struct message *message = arena_alloc(txn->arena, sizeof *message);

        *message = *original;
        message->original = original;
        message->job = job;
        list_append(&in_order, message);
        if (channel_of(message)->has_payload)
            list_append(&with_payloads, job);
    }
    job_store_load_payloads(txn, &with_payloads);
    return in_order;
}

struct list message_store_read(struct txn *txn, struct db_args ids, enum db_locking locking)
{
    struct list jobs = job_store_fetch(txn, ids, locking);

    return message_store_of_jobs(txn, &jobs);
}

void message_store_write(struct txn *txn, enum db_write how, const struct list *messages)
{
    LIST_EACH (struct message, message, messages)
        message->unread_by = channel_of(message)->is_local ? message->recipient : NULL;
    db_write(txn->db, &table, how, messages);
    references_count(txn, messages, how == DB_DELETE ? -1 : 1);
}

void message_store_update(struct txn *txn, const struct list *messages)
{
    struct list originals = list_in(txn->arena);
    struct list before = list_in(txn->arena);
    struct list after = list_in(txn->arena);

    LIST_EACH (struct message, message, messages) {
        const struct message *original = message->original;

        list_append(&originals, original);
        if (message->extras != original->extras || message->fallbacks != original->fallbacks) {
            list_append(&before, original);
            list_append(&after, message);
        }
    }
    db_update_changes(txn->db, &table, messages, &originals);
    references_count(txn, &before, -1);
    references_count(txn, &after, 1);
}

struct message *message_store_lock_last_of_chain(struct txn *txn, int64_t id)
{
    struct message *message = list_first(message_store_read(txn, DB_ARGS(db_int(id)), DB_LOCK));

    if (message == NULL || message->fell_back_to == 0)
        return message;
    return message_store_lock_last_of_chain(txn, message->fell_back_to);
}

/* With both locks, two nodes cannot each delete a neighbour of the other's message at once. */
static void link_neighbours(struct txn *txn, int64_t before_id, int64_t after_id)
{
    job_store_lock_at_once(txn, DB_ARGS(db_int(before_id), db_int(after_id)));
    db_exec(txn->db, "UPDATE bida_messages SET fell_back_to = ? WHERE id = ?",
            DB_ARGS(db_int(after_id), db_int(before_id)));
    db_exec(txn->db, "UPDATE bida_messages SET fallback_of = ? WHERE id = ?",
            DB_ARGS(db_int(before_id), db_int(after_id)));
}

void message_store_link_around(struct txn *txn, const struct list *deleted)
{
    struct map by_id = map_by_id(deleted);

    LIST_EACH (struct message, message, deleted) {
        const struct message *last = message;

        if (message->fallback_of == 0 || map_get_id(&by_id, message->fallback_of) != NULL)
            continue;
        while (map_get_id(&by_id, last->fell_back_to) != NULL)
            last = map_get_id(&by_id, last->fell_back_to);
        if (last->fell_back_to != 0)
            link_neighbours(txn, message->fallback_of, last->fell_back_to);
    }
}

void message_store_count(struct txn *txn, const struct message *message, int64_t change)
{
    const char *channel = channel_names[message->channel];

    counters_change(txn, MESSAGE_COUNTS, message->tenant, channel)->of[message->state] += change;
}

/* Adds a filter on a column that has its own index. `values` are strings. */
static void search_by(struct search *search, const char *tenant, const char *column,
                      const char *index_name, struct list values)
{
    struct arena *arena = search->txn->arena;
    struct search_index *index =
        search_add_index(search, index_name, arena_printf(arena, "tenant = ? AND %s = ?", column));
    struct buf condition = buf_in(arena);
    struct db_args args = db_args_in(arena, values.count);

    LIST_EACH (const char, value, &values) {
        buf_printf(&condition, "%sCOALESCE(%s, NULL) = ?", args.count == 0 ? "(" : " OR ", column);
        db_args_add(&args, db_text(value));
        search_add_range(index, DB_ARGS(db_text(tenant), db_text(value)));
    }
    buf_add_text(&condition, ")");
    search_filter(search, buf_text(&condition), args);
}

/* The index has a range of ids for each state and channel. */
static void search_by_state(struct search *search, const struct message_filter *filter)
{
    struct search_index *index = search_add_index(search, DB_BY_INDEX("bida_messages_by_state"),
                                                  "tenant = ? AND state = ? AND channel = ?");

    if (filter->state != MESSAGE_ANY_STATE)
        search_match(search, "state", db_int(filter->state));
    if (filter->has_channel)
        search_match(search, "channel", db_int(filter->channel));

    for (enum channel_id channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (filter->has_channel && filter->channel != channel)
            continue;

        struct counts stored =
            counters_read(search->txn, MESSAGE_COUNTS, filter->tenant, channel_names[channel]);

        for (enum message_state state = MESSAGE_QUEUED; state < MESSAGE_STATE_COUNT; state++) {
            bool is_wanted = filter->state == MESSAGE_ANY_STATE || filter->state == state;

            if (is_wanted && stored.of[state] > 0)
                search_add_range(index,
                                 DB_ARGS(db_text(filter->tenant), db_int(state), db_int(channel)));
        }
    }
}

void message_store_search(struct txn *txn, struct page *page, const struct message_filter *filter)
{
    struct search search = search_in(txn, table.name);
    struct arena *arena = txn->arena;
    const char *tenant = filter->tenant;

    if (filter->is_unread) {
        search_by(&search, tenant, "unread_by", DB_BY_INDEX("bida_messages_unread"),
                  list_of(arena, filter->recipient));
    } else if (filter->recipient != NULL) {
        search_by(&search, tenant, "recipient", DB_BY_INDEX("bida_messages_by_recipient"),
                  recipient_spellings(arena, filter->recipient));
    }
    if (filter->reference != NULL) {
        search_by(&search, tenant, "reference", DB_BY_INDEX("bida_messages_by_reference"),
                  list_of(arena, filter->reference));
    }
    if (filter->topic != NULL) {
        search_by(&search, tenant, "topic", DB_BY_INDEX("bida_messages_by_topic"),
                  list_of(arena, filter->topic));
    }
    if (filter->state != MESSAGE_ANY_STATE || filter->has_channel || search.indexes.count == 0)
        search_by_state(&search, filter);
    search_collect(&search, page);
}

struct db_args message_store_newest(struct txn *txn, const struct message_filter *filter,
                                    size_t limit)
{
    struct page page = page_start(txn, (struct page_request){ INT64_MAX, limit });

    message_store_search(txn, &page, filter);
    return page.ids;
}

int64_t message_store_count_waiting(struct txn *txn, const char *tenant, const char *template_name)
{
    const char *sql =
        "SELECT COUNT(*) FROM bida_messages m " DB_BY_INDEX("bida_messages_by_state") //
        "WHERE tenant = ? AND state = ? AND template_name = ? AND kind <> ?"
        " AND (SELECT attempt FROM bida_jobs WHERE id = m.id) = 0";

    return db_query_int(txn->db, sql,
                        DB_ARGS(db_text(tenant), db_int(MESSAGE_QUEUED), db_text(template_name),
                                db_int(KIND_CODE)));
}

int64_t message_store_count_unread(struct txn *txn, const char *tenant, const char *recipient)
{
    const char *sql = "SELECT COUNT(*) FROM bida_messages " //
        DB_BY_INDEX("bida_messages_unread")                 //
        "WHERE tenant = ? AND unread_by = ? AND COALESCE(state, NULL) = ?";

    return db_query_int(txn->db, sql,
                        DB_ARGS(db_text(tenant), db_text(recipient), db_int(MESSAGE_SENT)));
}

void message_store_mark_read(struct txn *txn, const struct list *messages)
{
    static const struct db_column mark_columns[] = {
        DB_COLUMN(struct message, id, FIELD_INT64, COLUMN_KEY),
        DB_COLUMN(struct message, read_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
        DB_COLUMN(struct message, unread_by, FIELD_TEXT, COLUMN_CHANGING),
    };
    static const struct db_table marks = DB_TABLE("bida_messages", struct message, mark_columns);

    LIST_EACH (struct message, message, messages) {
        message->read_at = txn->now_ms;
        message->unread_by = NULL;
    }
    db_write(txn->db, &marks, DB_UPDATE, messages);
}
