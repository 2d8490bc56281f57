/* keys.h - idempotency keys: the same key gives the same record, and never a second one. keys_read
 * runs where the request is read. What takes a transaction runs on an engine thread.
 *
 * A key lasts as long as its record. If the record is pruned first, the key stays until the key
 * retention has passed, and remembers the record's id and last state. */
#ifndef CORE_API_KEYS_H
#define CORE_API_KEYS_H

#include "core/api/request.h"
#include "core/engine/txn.h"

#define KEY_MAX_SIZE 255

/* This is one record that a request asks to create. It is the first member of a feature's item. */
struct creation {
    const char *key;       /* as the user gave it, or NULL */
    const char *full_name; /* with its tenant and scope */
    int64_t fingerprint;
    int64_t key_lasts_ms; /* 0: until keys_release */

    /* keys_resolve sets these. */
    int64_t id;
    bool is_new;
    const char *last_state; /* set if it repeats a record that has been pruned */

    /* A `check` may merge a new creation into an existing record. It then sets this and the id. */
    bool is_merged;
};

/* Returns the stored name of a key or a block. `scope` is a queue, or a kind of record. */
const char *keys_full_name(struct arena *arena, const char *tenant, const char *scope,
                           const char *key);

/* Returns the prefix of the stored names of all the tenant's keys. */
const char *keys_prefix_of_tenant(struct arena *arena, const char *tenant);

/* Returns a hash that tells a repeat of this item from a different item with the same key. */
int64_t keys_fingerprint(struct arena *arena, struct slice json);

/* Reads an item's `key`, or takes it from the Idempotency-Key header. `json` is the whole item. */
void keys_read(struct creation *creation, struct request *request, struct fields *item,
               struct slice json, const char *scope);

/* Gives each creation its id, new or repeated, and stores the new keys. The input of each of `ops`
 * starts with its list of creations. An operation with a key that was used for another body is
 * refused, and none of its keys is stored. Operations that are refused already are skipped. */
void keys_resolve(struct txn *txn, const struct list *ops);

/* Does the same, but `check` sees each operation once it is known which of its creations are new,
 * and may still refuse it. A repeat is thus answered even if its record could not be made now. */
void keys_resolve_checked(struct txn *txn, const struct list *ops,
                          void (*check)(void *context, struct request *request), void *context);

/* Does the same from within `check`, for the creations in the body's list field `name`. */
void keys_resolve_inner(struct txn *txn, struct request *request, const struct list *creations,
                        const char *name, void (*check)(void *context, struct request *request),
                        void *context);

/* Answers a creation with only its id and state, and returns true, in two cases: its record has
 * been pruned (`state` is NULL), or it is a repeat and the reply is far larger than the request. A
 * short list could otherwise ask for a large record ten thousand times. */
bool keys_answer_briefly(struct request *request, const struct creation *creation,
                         const char *state);

/* Returns the ids of a list of resolved creations, each once. */
struct db_args keys_distinct_ids(struct txn *txn, const struct list *creations);

/* Returns the id of the key's record, or 0. */
int64_t keys_find(struct txn *txn, const char *full_name);

struct key_row {
    const char *name;
    int64_t record_id;
    int64_t fingerprint;
    int64_t expires_at; /* 0 while the record lives */
    const char *last_state;
};

/* Call it when the keys' records are gone. Each key_row has its name, expires_at and last_state. */
void keys_release(struct txn *txn, const struct list *rows);

/* Deletes up to `limit` keys whose time is over, and returns how many. */
size_t keys_prune(struct txn *txn, size_t limit);

/* Returns key_rows by name, from the first one after `after_name`, which may be empty. */
struct list keys_starting_with(struct txn *txn, const char *full_prefix, const char *after_name,
                               size_t limit);

/* Returns the key_rows of several prefixes, each of which has only a few, in any order. */
struct list keys_starting_with_any(struct txn *txn, const struct list *full_prefixes);

void keys_delete(struct txn *txn, const struct list *rows);

#endif
