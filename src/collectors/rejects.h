/* rejects.h - what a sink, or bida itself, has refused, kept with its error until a person retries
 * or dismisses it. Collectors and sources each have a shelf of them.
 * The two `read` functions run where the request is read; the rest on an engine thread. */
#ifndef COLLECTORS_REJECTS_H
#define COLLECTORS_REJECTS_H

#include "alerts/alerts.h"
#include "collectors/settings.h"

#define REJECT_MAX_SIZE (4 * MIB)

struct shelf {
    const char *tenant;
    const char *subject; /* as in a path: collectors/calls */
};

struct reject {
    int64_t id;
    const char *owner;
    int64_t rejected_at;
    const char *error;
    const char *method; /* these two are of the request that a source made, or NULL */
    const char *path;
    struct slice data; /* any bytes */
};

struct shelf rejects_of_collector(struct arena *arena, const struct collector *collector);

/* Data past the limit is cut. */
struct reject *reject_new(struct txn *txn, struct slice data, const char *error);

/* Stores them, and raises an alert that lasts for a day. */
void rejects_add(const struct alerts *alerts, struct txn *txn, struct shelf shelf,
                 const struct list *rejects);

int64_t rejects_count(struct txn *txn, struct shelf shelf);

/* Gets a few rejects that are locked, and returns those that it has taken over. */
typedef struct list reject_taker(void *context, const void *subject, struct txn *txn,
                                 const struct list *rejects);

/* For a route that lists a shelf. It sets the operation's input and kind. */
void rejects_read_list(struct request *request, struct fields *query, struct shelf shelf);

/* The same for one that retries its rejects, or those in `ids`. With no `take` it dismisses them.
 */
void rejects_read_order(struct request *request, struct fields *body, struct shelf shelf,
                        reject_taker *take, const void *subject);

#endif
