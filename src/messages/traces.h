/* traces.h - what other features have stored about a recipient who is being erased. Each adds a
 * search to `messages.trace_searches`, and the erasure runs them in turn. Engine threads only. */
#ifndef MESSAGES_TRACES_H
#define MESSAGES_TRACES_H

#include "api/keys.h"

/* About how much one step of a search may read. */
#define TRACE_STEP_ROWS 1000
#define TRACE_STEP_BYTES (2 * MIB)

struct person {
    const char *tenant;
    const char *recipient;
    const char *country; /* as for phone_normalize */
};

/* How far a search has come. It starts as all zeros, and is kept from commit to commit. */
struct trace_cursor {
    int64_t after_id;
    char after_name[2 * KEY_MAX_SIZE];
    int64_t erased;
    int64_t kept;
};

struct trace_search {
    const char *what;     /* its name in the reply */
    const char *why_kept; /* NULL if it keeps none */
    const void *context;

    /* Searches on, and returns whether there is more to search. */
    bool (*step)(const void *context, struct txn *txn, const struct person *person,
                 struct trace_cursor *cursor);
};

/* Whose phones or addresses a JSON text has as whole values, at any depth. */
struct named {
    bool person;
    bool someone_else; /* on the same channel */
};

struct named person_find_in_json(struct arena *arena, const struct person *person,
                                 struct slice json);

/* The ids under which a shop may know the person as a user. */
struct list person_user_ids(struct arena *arena, const struct person *person);

/* For the keys that outlast their records, and have the person's phone or address in them. */
extern const struct trace_search key_traces;

#endif
