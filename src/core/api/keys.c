#include "core/api/keys.h"

#include <stdlib.h>

#include "base/json/write.h"
#include "base/text/text.h"

static const struct db_column columns[] = {
    DB_COLUMN(struct key_row, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct key_row, record_id, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct key_row, fingerprint, FIELD_INT64, COLUMN_FIXED),
    DB_COLUMN(struct key_row, expires_at, FIELD_INT64_OR_NULL, COLUMN_CHANGING),
    DB_COLUMN(struct key_row, last_state, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_keys", struct key_row, columns);

/* These fields say how to ask, and not what to create, so a repeat may differ in them. */
#define PREFIXES_PER_QUERY \
    ((size_t)24) /* Each takes two of the 48 arguments that a query may have. */

static const char *const not_in_fingerprint[] = { "key", "wait", NULL };

/* A resolver keeps the keys that one call has seen. */
struct key_resolver {
    struct txn *txn;
    struct map rows; /* by name; a row with no record_id is a key that is free */
    struct list added;
    void (*check)(void *context, struct request *request); /* may be NULL */
    void *check_context;
    const struct list *inner; /* if not NULL, resolved in place of the operation's input */
    const char *inner_name;
};

const char *keys_prefix_of_tenant(struct arena *arena, const char *tenant)
{
    return arena_printf(arena, "%s ", tenant);
}

const char *keys_full_name(struct arena *arena, const char *tenant, const char *scope,
                           const char *key)
{
    struct buf name = buf_in(arena);

    /* Neither a tenant nor a scope can hold a space. */
    buf_add_text(&name, tenant);
    buf_add_char(&name, ' ');
    buf_add_text(&name, scope);
    buf_add_char(&name, ' ');
    buf_add_text(&name, key);
    return buf_text(&name);
}

static bool is_first_of_list(const struct fields *item)
{
    return strcmp(item->pointer, "/0") == 0;
}

static const char *key_from_header(struct request *request, struct fields *item, const char *own)
{
    const char *header = request->idempotency_key;
    const char *clean = text_excerpt(request->arena, slice_of(header), KEY_MAX_SIZE);

    if (strcmp(header, clean) != 0 && fields_ok(item))
        err_set(item->err, RC_INVALID, "Idempotency-Key must be UTF-8, of at most %d bytes",
                KEY_MAX_SIZE);

    /* One header covers a whole list, so each later item gets it with its index: "key/1". */
    if (request_has_list(request) && own != NULL)
        return own;
    if (request_has_list(request) && !is_first_of_list(item))
        return arena_printf(request->arena, "%s%s", header, item->pointer);

    if (own != NULL && strcmp(own, header) != 0)
        fields_refuse(item, "key", "differs from the Idempotency-Key header; send one of them");
    return header;
}

int64_t keys_fingerprint(struct arena *arena, struct slice json)
{
    return json.data == NULL ? 0 : (int64_t)json_fingerprint(arena, json, not_in_fingerprint);
}

void keys_read(struct creation *creation, struct request *request, struct fields *item,
               struct slice json, const char *scope)
{
    const char *own = fields_text(item, "key", KEY_MAX_SIZE);
    bool has_header = request->idempotency_key != NULL && *request->idempotency_key != '\0';

    creation->key = has_header ? key_from_header(request, item, own) : own;
    if (creation->key == NULL || !fields_ok(item))
        return;

    uint64_t fingerprint = (uint64_t)keys_fingerprint(request->arena, json);

    /* The first item also covers the length of the list, so a longer or shorter list conflicts. */
    if (own == NULL && is_first_of_list(item))
        fingerprint += json_count(request->body);

    creation->fingerprint = (int64_t)fingerprint;
    creation->full_name =
        keys_full_name(request->arena, request->caller->tenant, scope, creation->key);
}

static const struct list *creations_of(const struct key_resolver *resolver, const struct op *op)
{
    return resolver->inner != NULL ? resolver->inner : op->input;
}

static void load_keys(struct key_resolver *resolver, const struct list *ops)
{
    struct txn *txn = resolver->txn;
    size_t max_count = 0;

    LIST_EACH (struct op, op, ops)
        max_count += creations_of(resolver, op)->count;

    struct db_args names = db_args_in(txn->arena, max_count);

    LIST_EACH (struct op, op, ops) {
        LIST_EACH (struct creation, creation, creations_of(resolver, op)) {
            struct slice name = slice_of(creation->full_name);

            if (name.data == NULL || map_get(&resolver->rows, name) != NULL)
                continue;
            map_put(&resolver->rows, name, arena_zalloc(txn->arena, sizeof(struct key_row)));
            db_args_add(&names, db_text(name.data));
        }
    }

    struct list stored = db_fetch(txn->db, txn->arena, &table, names, DB_NO_LOCK);

    LIST_EACH (struct key_row, row, &stored)
        map_put(&resolver->rows, slice_of(row->name), row);
}

static void fill_row(const struct key_resolver *resolver, struct key_row *row,
                     const struct creation *creation)
{
    row->name = creation->full_name;
    row->record_id = creation->id;
    row->fingerprint = creation->fingerprint;
    row->expires_at =
        creation->key_lasts_ms == 0 ? 0 : resolver->txn->now_ms + creation->key_lasts_ms;
}

/* Returns false if the key was used for another body. */
static bool resolve(struct key_resolver *resolver, struct creation *creation, struct arena *arena)
{
    struct key_row *row =
        creation->key == NULL ? NULL : map_get(&resolver->rows, slice_of(creation->full_name));

    creation->is_merged = false;
    creation->is_new = row == NULL || row->record_id == 0;
    if (!creation->is_new) {
        creation->id = row->record_id;
        creation->last_state = arena_strdup(arena, row->last_state);
        return row->fingerprint == creation->fingerprint;
    }

    creation->id = txn_new_id(resolver->txn);
    creation->last_state = NULL;
    if (row != NULL) {
        fill_row(resolver, row, creation);
        list_append(&resolver->added, row);
    }
    return true;
}

/* Points the keys of merged creations at their records, and also any repeats in the same list. */
static void follow_merges(const struct key_resolver *resolver, const struct list *creations)
{
    bool has_merged = false;

    LIST_EACH (struct creation, creation, creations) {
        has_merged = has_merged || creation->is_merged;
        if (!has_merged || creation->key == NULL)
            continue;

        struct key_row *row = map_get(&resolver->rows, slice_of(creation->full_name));

        if (creation->is_merged)
            fill_row(resolver, row, creation);
        creation->id = row->record_id;
    }
}

static void refuse_conflict(const struct key_resolver *resolver, struct request *request,
                            const struct creation *creation, size_t index)
{
    struct err *err = &request->op.err;

    err_coded(err, RC_CONFLICT, "key_conflict",
              "the key \"%s\" was already used with a different body", creation->key);
    if (resolver->inner != NULL)
        err_at(err, "/%s/%zu/key", resolver->inner_name, index);
    else if (request_has_list(request))
        err_at(err, "/%zu/key", index);
    else
        err_at(err, "/key");
    request->op.has_created = false;
}

static void resolve_all_or_none(struct key_resolver *resolver, struct request *request)
{
    const struct list *creations = creations_of(resolver, &request->op);
    size_t added_before = resolver->added.count;

    for (size_t i = 0; i < creations->count; i++) {
        struct creation *creation = creations->items[i];

        if (!resolve(resolver, creation, request->arena)) {
            refuse_conflict(resolver, request, creation, i);
            break;
        }
        request->op.has_created = request->op.has_created || creation->is_new;
    }

    if (request->op.err.rc == RC_OK && resolver->check != NULL)
        resolver->check(resolver->check_context, request);
    if (request->op.err.rc == RC_OK)
        follow_merges(resolver, creations);

    while (request->op.err.rc != RC_OK && resolver->added.count > added_before) {
        struct key_row *row = list_pop(&resolver->added);

        row->record_id = 0;
    }
}

static int by_name(const void *a, const void *b)
{
    const struct key_row *left = *(void *const *)a;
    const struct key_row *right = *(void *const *)b;

    return strcmp(left->name, right->name);
}

static void resolve_ops(struct key_resolver resolver, const struct list *ops)
{
    struct txn *txn = resolver.txn;

    resolver.rows = map_in(txn->arena);
    resolver.added = list_in(txn->arena);
    load_keys(&resolver, ops);
    LIST_EACH (struct op, op, ops) {
        if (op->err.rc == RC_OK)
            resolve_all_or_none(&resolver, request_of(op));
    }

    /* If another node stores one of these first, the insert fails and the transaction runs again.
     * The keys are sorted so that two nodes cannot deadlock on them. */
    qsort(list_slots(&resolver.added), resolver.added.count, sizeof(void *), by_name);
    db_write(txn->db, &table, DB_INSERT, &resolver.added);
}

void keys_resolve(struct txn *txn, const struct list *ops)
{
    resolve_ops((struct key_resolver){ .txn = txn }, ops);
}

void keys_resolve_checked(struct txn *txn, const struct list *ops,
                          void (*check)(void *context, struct request *request), void *context)
{
    resolve_ops((struct key_resolver){ .txn = txn, .check = check, .check_context = context }, ops);
}

void keys_resolve_inner(struct txn *txn, struct request *request, const struct list *creations,
                        const char *name, void (*check)(void *context, struct request *request),
                        void *context)
{
    struct list only = list_of(txn->arena, &request->op);
    struct key_resolver resolver = {
        .txn = txn,
        .check = check,
        .check_context = context,
        .inner = creations,
        .inner_name = name,
    };

    resolve_ops(resolver, &only);
}

bool keys_answer_briefly(struct request *request, const struct creation *creation,
                         const char *state)
{
    struct buf *out = &request->op.reply;
    bool is_pruned = state == NULL;
    bool is_new = creation->is_new && !creation->is_merged;

    if (!is_pruned && (is_new || out->size < REPLY_SOFT_LIMIT + 2 * request->body.size))
        return false;

    json_begin_object(out, NULL);
    json_put_id(out, "id", creation->id);
    json_put_text(out, "state", is_pruned ? creation->last_state : state);
    json_put_text(out, "key", creation->key);
    json_put_bool(out, "pruned", is_pruned);
    json_end_object(out);
    return true;
}

struct db_args keys_distinct_ids(struct txn *txn, const struct list *creations)
{
    struct db_args ids = db_args_in(txn->arena, creations->count);

    LIST_EACH (struct creation, creation, creations)
        db_args_add(&ids, db_int(creation->id));
    db_ids_make_distinct(&ids);
    return ids;
}

int64_t keys_find(struct txn *txn, const char *full_name)
{
    return db_query_int(txn->db, "SELECT record_id FROM bida_keys WHERE name = ?",
                        DB_ARGS(db_text(full_name)));
}

void keys_release(struct txn *txn, const struct list *rows)
{
    struct list expired = list_in(txn->arena);
    struct list kept = list_in(txn->arena);

    LIST_EACH (struct key_row, row, rows)
        list_append(row->expires_at <= txn->now_ms ? &expired : &kept, row);
    db_write(txn->db, &table, DB_DELETE, &expired);
    db_write(txn->db, &table, DB_UPDATE, &kept);
}

size_t keys_prune(struct txn *txn, size_t limit)
{
    return db_delete_selected(txn->db, txn->arena, &table,
                              "WHERE expires_at <= ? ORDER BY expires_at LIMIT ?",
                              DB_ARGS(db_int(txn->now_ms), db_int((int64_t)limit)));
}

/* No character of UTF-8 sorts after this one. */
static const char *end_of_prefix(struct arena *arena, const char *prefix)
{
    return arena_printf(arena, "%s\U0010FFFF", prefix);
}

struct list keys_starting_with_any(struct txn *txn, const struct list *full_prefixes)
{
    struct list keys = list_in(txn->arena);

    for (size_t first = 0; first < full_prefixes->count; first += PREFIXES_PER_QUERY) {
        struct db_args args = db_args_in(txn->arena, 2 * PREFIXES_PER_QUERY);

        /* Empty ranges fill the last query, so that one statement serves for all. */
        for (size_t i = first; i < first + PREFIXES_PER_QUERY; i++) {
            const char *prefix = i < full_prefixes->count ? full_prefixes->items[i] : "";

            db_args_add(&args, db_text(prefix));
            db_args_add(&args, db_text(*prefix == '\0' ? "" : end_of_prefix(txn->arena, prefix)));
        }

        struct list found = db_select_each(
            txn->db, txn->arena, &table, "WHERE name >= ? AND name < ?", PREFIXES_PER_QUERY, args);

        LIST_EACH (struct key_row, key, &found)
            list_append(&keys, key);
    }
    return keys;
}

struct list keys_starting_with(struct txn *txn, const char *full_prefix, const char *after_name,
                               size_t limit)
{
    const char *end = end_of_prefix(txn->arena, full_prefix);
    const char *start = *after_name == '\0' ? full_prefix : after_name;

    return db_select(
        txn->db, txn->arena, &table,
        "WHERE name >= ? AND name < ? AND name <> ? ORDER BY name LIMIT ?",
        DB_ARGS(db_text(start), db_text(end), db_text(after_name), db_int((int64_t)limit)));
}

void keys_delete(struct txn *txn, const struct list *rows)
{
    db_write(txn->db, &table, DB_DELETE, rows);
}
