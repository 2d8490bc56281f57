/* collectors.h - gathers records on disk, and writes them to a shop's database in bulk.
 *
 * A record's way through the files: post_routes stores it; turn puts it in a flush; flusher carries
 * that to sink, which has insert write the SQL; and turn deletes it, or moves it to rejects. */
#ifndef COLLECTORS_COLLECTORS_H
#define COLLECTORS_COLLECTORS_H

#include "core/alerts/alerts.h"
#include "core/node/erasure.h"
#include "core/rejects/rejects.h"
#include "features/collectors/sink/settings.h"

struct collectors {
    const char *feature_name;
    struct list all; /* of struct collector */
    struct jobs *jobs;
    const struct alerts *alerts;
    struct list flushers;
    struct stopper *stopper;
};

/* Their context is the struct collectors. */
extern const struct route record_routes[];
extern const struct route collector_routes[];
extern const struct eraser record_erasers[];

/* Each collector has a thread, which carries its flushes from the store to the sink. A stop waits
 * for a write that is under way. */
void flushers_start(void *self);
void flushers_stop(void *self);

static inline struct reject_owner rejects_of_collector(const struct collector *collector)
{
    return (struct reject_owner){ collector->tenant, collector->buffer.subject };
}

/* In a route's `read`: the collector that the path names. NULL if the request is refused. */
const struct collector *route_find_collector(struct request *request);

/* The rest are for engine threads. RC_TOO_MANY, if the collector has its full backlog. */
MUST_USE enum rc collector_check_room(struct txn *txn, const struct collector *collector,
                                      struct err *err);

/* Buffers records that have their `id` and `data`, for the collector and its follower. */
void collector_take(struct txn *txn, const struct collector *collector, const struct list *records);

#endif
