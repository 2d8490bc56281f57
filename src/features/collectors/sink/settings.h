/* settings.h - what the settings say about collectors. Constant once read, so any thread. */
#ifndef FEATURES_COLLECTORS_SINK_SETTINGS_H
#define FEATURES_COLLECTORS_SINK_SETTINGS_H

#include "core/node/node.h"
#include "db/foreign/foreign.h"

#define COLLECTOR_MAX_NAME 100
#define RECORD_MAX_SIZE (256 * KIB)
#define FLUSH_MAX_ROWS 10000

enum on_duplicate {
    DUPLICATE_REJECT,
    DUPLICATE_IGNORE,
    DUPLICATE_UPDATE,
};

/* Where records go: a queue; or a database, with a table, a statement or both. */
struct sink {
    const char *queue;
    const char *url;
    enum dialect dialect;

    const char *table;
    struct list columns; /* of text_pair: a column, and a JSON pointer */
    enum on_duplicate on_duplicate;
    struct list unique; /* the columns of the key that an update goes by */

    const char *statement;
    struct list params; /* a JSON pointer for each "?" */
};

/* The field at `pointer` must be one of `values`, a JSON value or a list of them. */
struct condition {
    const char *pointer;
    struct slice values;
};

struct collector {
    struct buffer buffer; /* first, so that its check_room can find the rest */
    const char *tenant;
    const char *name;
    const char *full_name; /* the two together; it owns the records */
    struct list conditions;
    int64_t rows;
    int64_t age_ms;
    int64_t backlog;
    struct sink sink;

    /* A statement that runs on arrival is a collector of its own, which gets a copy of each record
     * and flushes at once. It thus has the same guarantees, with its own counts and rejects. */
    const struct collector *follower;
    bool is_follower;
};

/* Reads `collectors`, into a list of struct collector. */
struct list collectors_read_settings(struct fields *root);

/* NULL if there is none. */
const struct collector *collectors_find(const struct list *all, const char *tenant,
                                        const char *name);

/* Whether `where` lets a record through. As PHP may write either, 10 matches "10". */
bool collector_wants(const struct collector *collector, struct arena *arena, struct slice data);

extern const struct setting collector_settings[];

#endif
