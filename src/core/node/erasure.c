#include "core/node/erasure.h"

#include <stdio.h>

struct person_match person_find_in_json(struct arena *arena, const struct person *person,
                                        struct slice json)
{
    enum json_kind kind = json_kind(json);
    struct json_walk walk = json_walk(json);
    struct person_match match = { 0 };

    if (kind == JSON_KIND_STRING || kind == JSON_KIND_NUMBER)
        return person->identify(person, arena, json_decode(arena, json));
    while (json_next(&walk)) {
        struct person_match inner = person_find_in_json(arena, person, walk.value);

        match.person |= inner.person;
        match.someone_else |= inner.someone_else;
    }
    return match;
}

bool erasure_comes_next(const struct erasure_cursor *cursor, const char *name, const char *best)
{
    return strcmp(name, cursor->after_name) > 0 && (best == NULL || strcmp(name, best) < 0);
}

struct db_args erasure_next_ids(struct txn *txn, struct erasure_cursor *cursor, const char *sql,
                                const char *owner, const char *name)
{
    struct db_args args =
        DB_ARGS(db_text(owner), db_int(cursor->after_id), db_int(ERASURE_STEP_ROWS));
    struct list rows = db_query(txn->db, txn->arena, sql, args);
    struct db_args ids = db_args_in(txn->arena, rows.count);
    int64_t bytes = 0;

    LIST_EACH (struct db_value, row, &rows) {
        if (bytes >= (int64_t)ERASURE_STEP_BYTES)
            break;
        cursor->after_id = row[0].integer;
        db_args_add(&ids, db_int(row[0].integer));
        bytes += row[1].integer;
    }
    if (ids.count == 0) {
        snprintf(cursor->after_name, sizeof cursor->after_name, "%s", name);
        cursor->after_id = 0;
    }
    return ids;
}
