/* internal.h - what the files that take work from RabbitMQ, Redis and outbox tables share.
 *
 * The source's type (amqp.c, redis.c or outbox.c) fetches a batch of items. translate.c makes each
 * item a request, and commit.c stores the batch. Only then does consumer.c acknowledge it, so that
 * the source can remove it. */
#ifndef TRANSPORTS_SOURCES_INTERNAL_H
#define TRANSPORTS_SOURCES_INTERNAL_H

#include "core/alerts/alerts.h"
#include "core/rejects/rejects.h"
#include "transports/sources/source.h"

/* amqp_settings.c reads the settings of a source of the type `amqp`. They never change. */

struct amqp_settings {
    const char *host;
    int64_t port;
    const char *login;
    const char *password;
    const char *vhost;
    int64_t heartbeat_s;
    int64_t prefetch;

    bool has_tls;
    const char *ca; /* these three are files, and may be NULL */
    const char *cert;
    const char *key;

    const char *queue;
    bool declares;
    const char *exchange; /* may be NULL */
    const char *exchange_type;
    struct list routing_keys;
};

extern const struct setting amqp_settings[];
const void *amqp_settings_read(struct fields *entry, struct source *source);

/* consumer.c runs one thread for each source. */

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

/* This is a source's thread on this node. */
struct consumer {
    struct sources *sources;
    const struct source *source;
    pthread_t thread;
    struct consumer_status status; /* under the sources' lock */

    /* Only the thread itself uses the rest. */
    void *connection;
    int64_t version;
    bool is_draining; /* the target is full, and the last items that were sent are being stored */
    bool has_stored_token; /* or hashes of deliveries */
    uint64_t connection_id;

    /* Requests for these paths stay in the source for now, because their collectors are full. */
    struct list full_paths;
    int64_t full_until_ms; /* by the steady clock */
    int64_t failures;
    bool may_have_alert;
};

struct sources {
    const char *feature_name;
    struct list all; /* of struct source */
    struct engine *engine;
    const struct alerts *alerts;
    const struct router *router;
    struct list consumers;
    bool has_started;
    struct stopper *stopper;
    pthread_mutex_t lock;
};

/* These three are for the main thread. A stop lets each source finish its current batch. */
void sources_init(void *self, struct node *node);
void sources_start(void *self);
void sources_stop(void *self);

/* Any thread may call this. */
struct consumer_status consumer_status(const struct consumer *consumer);

/* Turns an item into a request to bida's own API, so that it meets the same checks, keys and limits
 * as any other request. If the request is refused already, op.err has the fault. Any thread. */
struct request *translate(struct arena *arena, const struct router *router,
                          const struct source *source, const struct source_item *item);

/* commit.c stores a batch's requests, its rejects and its ack token in one commit.
 *
 * A source with durable tokens needs no leader among the nodes. Each commit names the version of
 * the source's row that its node knew before it fetched the batch. The commit is refused if
 * another node has changed that version since. */

/* This counter has, for each source, the number of items that have been taken from it. */
#define SOURCE_COUNTS "sources"

#define UNKNOWN_VERSION (-1)

struct source_commit {
    const struct source *source;
    struct source_batch batch; /* it may be empty */
    struct list requests;      /* one for each item */
    int64_t version;
    bool may_overfill;      /* store it even if the target is full */
    uint64_t connection_id; /* random; 0 before there is a connection */

    /* These are the results, in the batch's arena. Nothing is stored if the error is RC_CONFLICT
     * (the version has changed) or RC_TOO_MANY (the target is full). */
    int64_t stored_version;
    const char *stored_token; /* NULL if nothing is left to acknowledge */
    const char *full_path;    /* with RC_TOO_MANY: of a request whose collector is full, or NULL */
};

struct outage {
    const struct source *source;
    const char *error; /* NULL if the outage has ended */
};

/* The inputs of these are the two structs above, and their context is the struct sources. */
extern const struct op_kind source_commit_kind;
extern const struct op_kind outage_kind;

/* A source's rejects belong to its collector if it has one, and otherwise to the source. */
struct reject_owner source_reject_owner(struct arena *arena, const struct source *source);

/* Runs the requests, and stores those that are refused as rejects. If a collector is full and may
 * not be overfilled, it does nothing. Engine threads only. */
MUST_USE enum rc source_commit_apply(const struct sources *sources, struct txn *txn,
                                     const struct source_commit *commit, struct err *err);

/* redelivery.c recognizes a broker's message that comes again, but has neither a key nor an id.
 * Engine threads only. */

/* Returns the commit without the messages that are stored already, and remembers all of them. */
struct source_commit redelivery_filter(struct txn *txn, const struct source_commit *commit);

/* Call it when the connection has become idle, because the broker then has all its acks. */
void redelivery_forget(struct txn *txn, const struct source_commit *commit);

#endif
