/* source.h - somewhere that bida takes work from: an entry of `sources` in the settings, and its
 * type. Constant once read, so any thread. */
#ifndef SOURCES_SOURCE_H
#define SOURCES_SOURCE_H

#include "core/node/node.h"
#include "db/foreign/foreign.h"

#define SOURCE_MAX_NAME 100

/* A haul stops growing at either. */
#define SOURCE_BATCH_MAX_ITEMS 1000
#define SOURCE_BATCH_MAX_BYTES (2 * MIB)

enum target_kind {
    INTO_ANYTHING, /* each item is a request of its own */
    INTO_COLLECTOR,
    INTO_QUEUE,
    INTO_MESSAGES,
};

struct source {
    const char *name;
    const struct source_type *type;
    const void *details;  /* the type's own settings */
    struct caller caller; /* as whom its items are posted */
    int64_t poll_ms;
    size_t max_unacked;           /* that a broker may send ahead; 0 for the other types */
    const struct source *earlier; /* the entry before it in the settings, or NULL */

    enum target_kind target;
    const char *into;            /* as in the settings, or NULL */
    const char *path;            /* where its items are posted */
    const struct buffer *buffer; /* with INTO_COLLECTOR */
    const char *queue;
    int64_t backlog;    /* of that queue, or of messages, at which it pauses */
    struct list key;    /* JSON pointers to what identifies an item */
    struct list fields; /* of text_pair: a field of the request, and a pointer or a constant */
};

/* One message, list entry or row, as it was found. */
struct source_item {
    struct slice body;
    struct slice id;    /* the sender's own, or absent */
    const char *method; /* these two only with INTO_ANYTHING */
    const char *path;
    bool is_redelivered; /* a broker has sent it before */
};

/* What one look at a source has brought. It is stored in one commit. */
struct source_batch {
    struct list items;
    const char *ack_token;     /* names them all, for `release` */
    struct list skipped_paths; /* `take` leaves the requests for these in the source */
};

/* The last five block, on the source's own thread. After an error the link is closed. */
struct source_type {
    const char *name;

    /* Its own settings, and their reader, which may give the source a default `name`. */
    const struct setting *settings;
    const void *(*read_settings)(struct fields *entry, struct source *source);

    /* Its receipts mean the same on any connection. Each is stored with its haul, so that a haul
     * which was stored but not released is released later, and never stored again. */
    bool has_durable_tokens;
    bool has_requests;     /* it takes no `into` */
    bool takes_plain_text; /* as a queue's payload */

    void *(*open)(const struct source *source, struct err *err); /* NULL if it fails */
    void (*close)(void *connection);

    /* Adds what is waiting, and leaves it safe in the source. It may wait for a moment. */
    enum rc (*fetch)(void *connection, struct source_batch *batch, struct err *err);

    /* For a source that sends ahead: asks it to send no more. `take` then gives what it has sent.
     * Otherwise NULL. */
    enum rc (*pause)(void *connection, struct err *err);

    /* Removes a haul from the source. It may have been removed already. */
    enum rc (*ack)(void *connection, const char *ack_token, struct err *err);
};

extern const struct source_type amqp_source;
extern const struct source_type redis_source;
extern const struct source_type outbox_source;

extern const struct setting source_settings[];

/* Reads `sources`, into a list of struct source. */
struct list sources_read_settings(struct fields *root, const struct list *buffers);

/* NULL if there is none. */
const struct source *sources_find(const struct list *all, const char *tenant, const char *name);

/* Adds a find with a copy of `body`. */
struct source_item *source_batch_add(struct source_batch *batch, struct slice body);

#endif
