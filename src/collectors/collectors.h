/* collectors.h - gathers records on disk, and writes them to a shop's database in bulk. It is set
 * up on the thread that starts the server.
 *
 * A record's way through the files: post_routes stores it; turn puts it in a flush; flusher carries
 * that to sink, which has insert write the SQL; and turn deletes it, or moves it to rejects. */
#ifndef COLLECTORS_COLLECTORS_H
#define COLLECTORS_COLLECTORS_H

#include "alerts/alerts.h"
#include "base/stopper.h"
#include "collectors/settings.h"

struct collectors {
    const struct list *all; /* of struct collector */
    struct jobs *jobs;
    const struct alerts *alerts;
    struct list flushers;
    struct stopper stopper;
};

void collectors_init(struct collectors *collectors, const struct list *all, struct jobs *jobs,
                     const struct alerts *alerts);

/* Their context is the struct collectors. */
extern const struct route record_routes[];
extern const struct route collector_routes[];

struct metrics_source collectors_metrics(struct collectors *collectors);

/* In a route's `read`: the collector that the path names. NULL if the request is refused. */
const struct collector *route_find_collector(struct request *request);

/* The rest are for engine threads. RC_TOO_MANY, if the collector has its full backlog. */
MUST_USE enum rc collector_check_room(struct txn *txn, const struct collector *collector,
                                      struct err *err);

/* For operations that are run inside another, which cannot take back what it has written: for those
 * that post records, the first makes that check now, and the second waives it for when they run. */
MUST_USE enum rc records_check_room(struct txn *txn, const struct list *ops, struct err *err);
void records_admit(const struct list *ops);

/* Buffers records that have their `id` and `data`, for the collector and its follower. */
void collector_take(struct txn *txn, const struct collector *collector, const struct list *records);

#endif
