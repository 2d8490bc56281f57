/* internal.h - what the files of this folder give each other. */
#ifndef SOURCES_INTERNAL_H
#define SOURCES_INTERNAL_H

#include "core/api/router.h"
#include "transports/sources/commit.h"
#include "transports/sources/source.h"

/* amqp_settings.c: what the settings say about a source of the type `amqp`.
 * Constant once read, so any thread. */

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

/* The type's `settings` and `read_settings`. */
extern const struct setting amqp_settings[];
const void *amqp_settings_read(struct fields *entry, struct source *source);

/* redelivery.c: knows a broker's message again that has neither a key nor an id. Engine threads
 * only.
 *
 * Each connection has a row with the hashes of the last such messages that it has stored, since the
 * broker may not have their acks. The broker marks what it delivers again, and keeps its order, so
 * those that were stored come before those that were not. Two messages can have the same body, so a
 * run of repeats must start with a body that is remembered only once. */

/* Gives the places in the haul, each a size_t, of the messages that are not stored already, and
 * remembers them all. */
struct list redelivery_sort_out(struct txn *txn, const struct source_commit *commit);

/* For a connection that has fallen idle, so that the broker has all its acks. */
void redelivery_forget(struct txn *txn, const struct source_commit *commit);

/* translate.c: turns what a source has found into a request to bida's own API, so that it meets
 * the same checks, keys and limits as any other. Any thread. */

/* A request that has been read, in `arena`. If it is refused already, its operation has the fault.
 */
struct request *translate(struct arena *arena, const struct router *router,
                          const struct source *source, const struct source_item *item);

#endif
