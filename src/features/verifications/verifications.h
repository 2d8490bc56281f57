/* verifications.h - login codes that bida makes, sends and checks. This header is private to the
 * feature. The functions that take a transaction are for engine threads, and the rest for any.
 *
 * A verification's row is locked while it is started or checked, so its limits hold across nodes.
 * Its code leaves bida only in a secret message (message.h). */
#ifndef FEATURES_VERIFICATIONS_VERIFICATIONS_H
#define FEATURES_VERIFICATIONS_VERIFICATIONS_H

#include "core/node/erasure.h"
#include "features/verifications/verification.h"
#include "messages/messages.h"

#define PURPOSE_MAX_SIZE 64

struct verifications {
    const char *feature_name;
    const struct node *node;

    /* These come from the settings, and never change. */
    struct code_rules rules;
    struct list per_recipient; /* The items of these two are struct window. */
    struct list per_ip;
    struct list countries; /* The items are prefixes, as in "+86". */
};

/* Each tenant has one counter for each way in which a request can end. */
#define VERIFICATION_COUNTS "verifications"

enum verification_count {
    COUNT_OF_STARTS,
    COUNT_OF_TOO_SOON,
    COUNT_OF_RATE_LIMITED,
    COUNT_OF_BARRED_COUNTRIES,
    COUNT_OF_BLOCKED_STARTS,
    COUNT_OF_APPROVALS,
    COUNT_OF_WRONG_CODES,
    COUNT_OF_LATE_CHECKS,
    VERIFICATION_COUNT_COUNT,
};

/* settings.c */

extern const struct setting verification_settings[];

void verification_settings_read(struct verifications *verifications, struct fields *root,
                                const char *default_country);

/* store.c */

/* Reads `purpose`, and returns the name of the verification. `recipient` may be NULL. */
const char *verification_read_name(struct request *request, struct fields *body,
                                   const char *recipient);

/* These lock verifications, and map them by name. The second makes those that are absent. */
struct map verification_store_lock(struct txn *txn, const struct list *names);
struct map verification_store_lock_or_make(struct txn *txn, const struct list *names);

/* Stores the locked verifications that have these names. A name may repeat. */
void verification_store_write(struct txn *txn, const struct map *locked, const struct list *names);

/* Deletes up to `limit` that are over, and returns them. */
struct list verification_store_prune(struct txn *txn, size_t limit);

/* This is the step of an eraser. */
bool verification_store_erase(void *self, struct txn *txn, const struct person *person,
                              struct erasure_cursor *cursor);

void verification_count(struct txn *txn, const char *tenant, enum verification_count what);

/* start.c, check.c and stats.c each have one table of routes. */

extern const struct route verification_start_routes[];
extern const struct route verification_check_routes[];
extern const struct route code_stats_routes[];

/* stats.c sums up what became of codes, by hour, country and provider. */

#define CODE_STATS_KEPT_MS (92 * DAY_MS)

/* This is the `secret_changed` of messages. */
void code_stats_note_message(struct txn *txn, const struct message *message);

void code_stats_note_approvals(struct txn *txn, const struct list *approved);

/* Call it when a verification is replaced or deleted. */
void code_stats_note_end(struct txn *txn, const struct verification *verification);

/* Raises or resolves the tenant's alert about codes that nobody enters. */
void code_stats_watch(const struct alerts *alerts, struct txn *txn, const char *tenant);

/* Deletes up to `limit` old rows, and returns how many. */
size_t code_stats_prune(struct txn *txn, size_t limit);

#endif
