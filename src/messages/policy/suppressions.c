#include "messages/policy/suppressions.h"

#include "base/json/scan.h"
#include "base/json/write.h"
#include "db/table.h"
#include "messages/channels/recipient.h"

const char *const suppression_scope_names[] = {
    [SUPPRESSION_BAN] = "all",
    [SUPPRESSION_OPT_OUT] = "promotion",
};

const char *const suppression_kind_names[SUPPRESSION_KIND_COUNT] = {
    [SUPPRESSION_BAN] = "ban",
    [SUPPRESSION_OPT_OUT] = "opt_out",
    [SUPPRESSION_INVALID] = "invalid_recipient",
};

/* Two causes block every message. A provider's report comes first, as it is more often lifted. */
static const enum suppression_kind widest_first[SUPPRESSION_KIND_COUNT] = {
    SUPPRESSION_INVALID,
    SUPPRESSION_BAN,
    SUPPRESSION_OPT_OUT,
};

/* Each recipient has one row, so a send looks up one key. */
struct row {
    const char *name; /* It is made of the tenant and the recipient. */
    const char *tenant;
    int64_t position_id;
    const char *recipient;
    struct suppression_cause first;
    const char *other_causes; /* It is a JSON object keyed by kind, or NULL. */
};

static const struct db_column columns[] = {
    DB_COLUMN(struct row, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct row, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct row, position_id, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct row, recipient, FIELD_TEXT, COLUMN_FIXED),
    DB_ENUM_AS("scope", struct row, first.kind, SUPPRESSION_KIND_COUNT, COLUMN_FIXED),
    DB_COLUMN_AS("created_at", struct row, first.created_at, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN_AS("actor", struct row, first.actor, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN_AS("reason", struct row, first.reason, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct row, other_causes, FIELD_TEXT, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_suppressions", struct row, columns);

static const char *name_of(struct arena *arena, const char *tenant, const char *recipient)
{
    struct buf name = buf_in(arena);

    buf_add_text(&name, tenant);
    buf_add_char(&name, ' ');
    buf_add_text(&name, recipient);
    return buf_text(&name);
}

/* Appends the name of each row that the recipient may have. */
static void add_names(struct list *names, const char *tenant, const char *recipient)
{
    struct list spellings = recipient_spellings(names->arena, recipient);

    LIST_EACH (const char, spelling, &spellings)
        list_append(names, name_of(names->arena, tenant, spelling));
}

/* Returns NULL if the row has no cause of that kind. */
static const struct suppression_cause *read_cause(struct arena *arena, const struct row *row,
                                                  enum suppression_kind kind)
{
    if (row->first.kind == kind)
        return &row->first;

    const char *pointer = arena_printf(arena, "/%s", suppression_kind_names[kind]);
    struct slice json = json_find(arena, slice_of(row->other_causes), pointer);

    if (json.data == NULL)
        return NULL;

    struct suppression_cause *cause = arena_alloc(arena, sizeof *cause);

    *cause = (struct suppression_cause){
        .kind = kind,
        .created_at = json_find_int(arena, json, "/at"),
        .actor = json_find_text(arena, json, "/by"),
        .reason = json_find_text(arena, json, "/reason"),
    };
    return cause;
}

/* `rows` are the rows of one recipient, and there is at least one. */
static struct suppression *unpack(struct arena *arena, const struct list *rows)
{
    const struct row *first = list_at(rows, 0);
    struct suppression *suppression = arena_alloc(arena, sizeof *suppression);

    *suppression = (struct suppression){
        .tenant = first->tenant,
        .recipient = first->recipient,
        .position_id = first->position_id,
        .causes = list_in(arena),
    };
    for (size_t i = 0; i < COUNT_OF(widest_first); i++) {
        const struct suppression_cause *cause = NULL;

        LIST_EACH (struct row, row, rows)
            cause = cause != NULL ? cause : read_cause(arena, row, widest_first[i]);
        if (cause != NULL)
            list_append(&suppression->causes, cause);
    }
    return suppression;
}

static const char *write_other_causes(struct arena *arena, const struct list *causes)
{
    struct buf out = buf_in(arena);

    if (causes->count == 1)
        return NULL;

    json_begin_object(&out, NULL);
    for (size_t i = 1; i < causes->count; i++) {
        const struct suppression_cause *cause = causes->items[i];

        json_begin_object(&out, suppression_kind_names[cause->kind]);
        json_put_int(&out, "at", cause->created_at);
        json_put_text(&out, "by", cause->actor);
        json_put_text(&out, "reason", cause->reason);
        json_end_object(&out);
    }
    json_end_object(&out);
    return buf_text(&out);
}

/* If another node inserts it at the same moment, one of the two runs again and finds the row. */
static void insert(struct txn *txn, const struct suppression *suppression)
{
    struct row row = {
        .name = name_of(txn->arena, suppression->tenant, suppression->recipient),
        .tenant = suppression->tenant,
        .position_id = suppression->position_id,
        .recipient = suppression->recipient,
        .first = *(const struct suppression_cause *)list_at(&suppression->causes, 0),
        .other_causes = write_other_causes(txn->arena, &suppression->causes),
    };
    struct list rows = list_of(txn->arena, &row);

    db_write(txn->db, &table, DB_INSERT, &rows);
}

struct suppression *suppressions_find(struct txn *txn, const char *tenant, const char *recipient,
                                      enum db_locking locking)
{
    struct list names = list_in(txn->arena);

    add_names(&names, tenant, recipient);

    struct map by_name = db_fetch_named(txn->db, txn->arena, &table, &names, locking);
    struct list rows = map_pick(&by_name, &names);

    return rows.count == 0 ? NULL : unpack(txn->arena, &rows);
}

const struct suppression_cause *suppression_cause_of(const struct suppression *suppression,
                                                     enum suppression_kind kind)
{
    LIST_EACH (struct suppression_cause, cause, &suppression->causes) {
        if (cause->kind == kind)
            return cause;
    }
    return NULL;
}

struct map suppressions_load(struct txn *txn, const struct list *messages)
{
    struct list names = list_in(txn->arena);

    LIST_EACH (struct message, message, messages)
        add_names(&names, message->tenant, message->recipient);
    return db_fetch_named(txn->db, txn->arena, &table, &names, DB_NO_LOCK);
}

const char *suppressions_check(const struct map *loaded, const struct message *message)
{
    if (loaded->count == 0)
        return NULL;

    struct list names = list_in(loaded->arena);
    const char *suppressed = NULL;

    add_names(&names, message->tenant, message->recipient);
    LIST_EACH (const char, name, &names) {
        const struct row *row = map_get(loaded, slice_of(name));

        if (row != NULL && row->first.kind != SUPPRESSION_OPT_OUT)
            return "the recipient is on the suppression list";
        if (row != NULL && message->kind == KIND_PROMOTION)
            suppressed = "the recipient has opted out of promotions";
    }
    return suppressed;
}

bool suppressions_forbid_fallback(struct txn *txn, const struct message *message)
{
    const struct suppression *suppression =
        suppressions_find(txn, message->tenant, message->recipient, DB_NO_LOCK);

    if (suppression == NULL)
        return false;
    return suppression_cause_of(suppression, SUPPRESSION_BAN) != NULL ||
           (message->kind == KIND_PROMOTION &&
            suppression_cause_of(suppression, SUPPRESSION_OPT_OUT) != NULL);
}

struct suppression *suppressions_set_cause(struct txn *txn, const struct suppression *old,
                                           enum suppression_kind kind,
                                           const struct suppression_cause *cause)
{
    struct suppression *changed = arena_alloc(txn->arena, sizeof *changed);

    *changed = *old;
    changed->recipient = list_first(recipient_spellings(txn->arena, old->recipient));
    changed->causes = list_in(txn->arena);
    for (size_t i = 0; i < COUNT_OF(widest_first); i++) {
        const struct suppression_cause *kept =
            widest_first[i] == kind ? cause : suppression_cause_of(old, widest_first[i]);

        if (kept != NULL)
            list_append(&changed->causes, kept);
    }

    if (old->causes.count > 0)
        suppressions_delete(txn, old);
    if (changed->causes.count > 0)
        insert(txn, changed);
    return changed;
}

struct suppression *suppressions_add(struct txn *txn, const char *tenant, const char *recipient,
                                     struct suppression_cause cause)
{
    const struct suppression *found = suppressions_find(txn, tenant, recipient, DB_LOCK);
    struct suppression old = { tenant, recipient, txn_new_id(txn), list_in(txn->arena) };
    struct suppression_cause *added = arena_alloc(txn->arena, sizeof *added);

    if (found != NULL)
        old.causes = found->causes;
    *added = cause;
    added->created_at = txn->now_ms;
    return suppressions_set_cause(txn, &old, cause.kind, added);
}

void suppressions_delete(struct txn *txn, const struct suppression *suppression)
{
    struct list names = list_in(txn->arena);
    struct list rows = list_in(txn->arena);

    add_names(&names, suppression->tenant, suppression->recipient);
    LIST_EACH (const char, name, &names) {
        struct row *row = arena_zalloc(txn->arena, sizeof *row);

        row->name = name;
        list_append(&rows, row);
    }
    db_write(txn->db, &table, DB_DELETE, &rows);
}

struct list suppressions_list(struct txn *txn, const char *tenant, struct page_request page)
{
    struct list rows = page_select(txn, &table, DB_BY_INDEX("bida_suppressions_by_tenant"),
                                   "position_id", tenant, page);
    struct list suppressions = list_in(txn->arena);

    LIST_EACH (struct row, row, &rows) {
        struct list only = list_of(txn->arena, row);

        list_append(&suppressions, unpack(txn->arena, &only));
    }
    return suppressions;
}
