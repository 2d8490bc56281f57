/* erasure.h - how a feature takes part when a recipient is erased. Engine threads only.
 *
 * The erasers run one after another, from the last feature to the first. A feature can still make
 * records in those that it builds on: a parcel makes a message, and a record becomes a reject. */
#ifndef CORE_NODE_ERASURE_H
#define CORE_NODE_ERASURE_H

#include "core/api/keys.h"

/* One step of an eraser may read about this much. */
#define ERASURE_STEP_ROWS 1000
#define ERASURE_STEP_BYTES (2 * MIB)

/* This says whose phone numbers or addresses a value contains. */
struct person_match {
    bool person;
    bool someone_else; /* on the same channel */
};

struct person {
    const char *tenant;
    const char *recipient;
    struct list spellings; /* the forms in which the store may have the recipient */
    struct list user_ids;  /* the ids by which a shop may know the person; three at most */

    const char *country; /* for `identify`, which tells whom a whole value names */
    struct person_match (*identify)(const struct person *person, struct arena *arena,
                                    struct slice value);
};

/* A cursor says how far an eraser has come. It starts as zeros, and is kept between commits. */
struct erasure_cursor {
    int64_t after_id;
    char after_name[2 * KEY_MAX_SIZE];
    int64_t erased;
    int64_t kept;
};

struct eraser {
    const char *what;     /* its name in the reply */
    const char *why_kept; /* NULL if it keeps nothing */

    /* Erases as much as fits in one commit. Returns whether there may be more. */
    bool (*step)(void *self, struct txn *txn, const struct person *person,
                 struct erasure_cursor *cursor);
};

/* Checks each value in the JSON, at any depth. */
struct person_match person_find_in_json(struct arena *arena, const struct person *person,
                                        struct slice json);

/* The next two are for an eraser that reads the rows of each owner, in the order of their names. */

/* Tells whether `name` is not done yet, and comes before `best`, which may be NULL. */
bool erasure_comes_next(const struct erasure_cursor *cursor, const char *name, const char *best);

/* Returns the ids of the owner's next rows. `sql` takes the owner, an id and a limit, and gives an
 * id and a size for each row. If there are none, the cursor moves past `name`. */
struct db_args erasure_next_ids(struct txn *txn, struct erasure_cursor *cursor, const char *sql,
                                const char *owner, const char *name);

#endif
