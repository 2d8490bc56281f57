/* erasure.h - how a feature takes part when a recipient is erased. Engine threads only.
 *
 * The erasers run one after another, from the last feature to the first, as a feature can still
 * make records in those that it builds on: a parcel makes a message, and a record becomes a reject.
 */
#ifndef NODE_ERASURE_H
#define NODE_ERASURE_H

#include "core/api/keys.h"

/* About how much one step of an eraser may read. */
#define ERASURE_STEP_ROWS 1000
#define ERASURE_STEP_BYTES (2 * MIB)

/* Whose phones or addresses something has. */
struct named {
    bool person;
    bool someone_else; /* on the same channel */
};

struct person {
    const char *tenant;
    const char *recipient;
    struct list spellings; /* under which the store may have the recipient */
    struct list user_ids;  /* under which a shop may know the person; three at most */

    const char *country; /* for `identify`, which tells whom a whole value names */
    struct named (*identify)(const struct person *person, struct arena *arena, struct slice typed);
};

/* How far an eraser has come. It starts as all zeros, and is kept from commit to commit. */
struct erasure_cursor {
    int64_t after_id;
    char after_name[2 * KEY_MAX_SIZE];
    int64_t erased;
    int64_t kept;
};

struct eraser {
    const char *what;     /* its name in the reply */
    const char *why_kept; /* NULL if it keeps nothing */

    /* Erases one commit's worth, and returns whether there may be more. `self` is the feature's. */
    bool (*step)(void *self, struct txn *txn, const struct person *person,
                 struct erasure_cursor *cursor);
};

/* Looks at each value in the JSON, at any depth. */
struct named person_find_in_json(struct arena *arena, const struct person *person,
                                 struct slice json);

/* For an eraser that reads the rows of one owner after another, in the order of their names. */

/* Whether `name` is still to do, and comes before `best`, which may be NULL. */
bool erasure_comes_next(const struct erasure_cursor *cursor, const char *name, const char *best);

/* The ids of the owner's next rows. `sql` gives an id and a size for each, and takes the owner, an
 * id and a limit. If there are none, the cursor moves past `name`. */
struct db_args erasure_next_ids(struct txn *txn, struct erasure_cursor *cursor, const char *sql,
                                const char *owner, const char *name);

#endif
