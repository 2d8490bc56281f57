/* source.h - a place from which bida takes work, as an entry of `sources` in the settings describes
 * it, and the types of such places. A source never changes, so any thread may read it. */
#ifndef TRANSPORTS_SOURCES_SOURCE_H
#define TRANSPORTS_SOURCES_SOURCE_H

#include "core/node/node.h"
#include "db/foreign/foreign.h"

#define SOURCE_MAX_NAME 100

/* A batch stops growing when it reaches either limit. */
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

/* This is one message, list entry or row, as the source gave it. */
struct source_item {
    struct slice body;
    struct slice id;    /* the sender's own, or absent */
    const char *method; /* these two only with INTO_ANYTHING */
    const char *path;
    bool is_redelivered; /* a broker has sent it before */
};

/* A batch is what one fetch has brought. It is stored in one commit. */
struct source_batch {
    struct list items;
    const char *ack_token;     /* names all the items, for `ack` */
    struct list skipped_paths; /* `fetch` leaves the requests for these in the source */
};

/* The last five functions block, on the source's thread. After an error, `close` is called. */
struct source_type {
    const char *name;

    /* These are the type's own settings and their reader, which may set a default `name`. */
    const struct setting *settings;
    const void *(*read_settings)(struct fields *entry, struct source *source);

    /* Its ack tokens mean the same on any connection. Each is stored with its batch, so a batch
     * that was stored but not acked is acked later, and is never stored again. */
    bool has_durable_tokens;
    bool has_requests;     /* each item is a request, so it takes no `into` */
    bool takes_plain_text; /* as a queue's payload */

    void *(*open)(const struct source *source, struct err *err); /* NULL if it fails */
    void (*close)(void *connection);

    /* Adds the items that are waiting, but leaves them safe in the source. It may wait briefly. */
    enum rc (*fetch)(void *connection, struct source_batch *batch, struct err *err);

    /* Asks a source that sends ahead to send no more. `fetch` then returns what it has already
     * sent. It is NULL for other types. */
    enum rc (*pause)(void *connection, struct err *err);

    /* Removes a batch from the source. The batch may have been removed already. */
    enum rc (*ack)(void *connection, const char *ack_token, struct err *err);
};

extern const struct source_type amqp_source;
extern const struct source_type redis_source;
extern const struct source_type outbox_source;

extern const struct setting source_settings[];

/* Reads `sources`, into a list of struct source. */
struct list sources_read_settings(struct fields *root, const struct list *buffers);

/* Returns NULL if there is no such source. */
const struct source *sources_find(const struct list *all, const char *tenant, const char *name);

/* Adds an item with a copy of `body`. */
struct source_item *source_batch_add(struct source_batch *batch, struct slice body);

#endif
