/* sources.h - takes work from RabbitMQ, Redis and outbox tables.
 *
 * An item's way through the files: its type (amqp, redis, outbox) adds it to a haul, translate
 * makes it a request, landing stores the haul, and only then does pump have the source let go of
 * it. */
#ifndef SOURCES_SOURCES_H
#define SOURCES_SOURCES_H

#include "core/alerts/alerts.h"
#include "transports/sources/source.h"

enum consumer_state {
    CONSUMER_CONNECTING,
    CONSUMER_RUNNING,
    CONSUMER_PAUSED,
    CONSUMER_FAILING,
    CONSUMER_STATE_COUNT,
};

struct consumer_status {
    enum consumer_state state;
    int64_t since;
    char error[ERR_DETAIL_SIZE]; /* why it is paused or failing, or empty */
};

/* A source's thread on this node. */
struct consumer {
    struct sources *sources;
    const struct source *source;
    pthread_t thread;
    struct consumer_status status; /* under the sources' lock */

    /* The thread's own. */
    void *connection;
    int64_t version;
    bool is_draining; /* its target is full, and the last of what the source sent is being stored */
    bool has_stored_token; /* or hashes of deliveries */
    uint64_t connection_id;

    /* Of the requests that are left in the source for now, as their collectors are full. */
    struct list full_paths;
    int64_t full_until_ms; /* by the steady clock */
    int64_t failures;
    bool may_have_alert;
};

struct sources {
    const char *feature_name;
    const struct list *all; /* of struct source */
    struct engine *engine;
    const struct alerts *alerts;
    const struct router *router;
    struct list consumers;
    bool has_started;
    struct stopper *stopper;
    pthread_mutex_t lock;
};

/* For the feature's row. A stop lets each source finish the haul that it has. */
void sources_init(void *self, struct node *node);
void sources_start(void *self);
void sources_stop(void *self);

/* Any thread. */
struct consumer_status consumer_status(const struct consumer *consumer);

#endif
