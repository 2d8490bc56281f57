/* history.h - a job's attempts, and what people did to it. Pure; any thread.
 *
 * Each is a JSON array in the job's own row, in the form that the API shows. So a job is read with
 * one look-up and pruned with one delete. */
#ifndef JOBS_RULES_HISTORY_H
#define JOBS_RULES_HISTORY_H

#include "core/jobs/rules/job.h"

/* Past this size an array drops its oldest entries. It holds about 200 ordinary attempts. */
#define HISTORY_MAX_SIZE (32 * KIB)

/* `array`, which may be NULL, with one more entry. */
const char *history_append(const char *array, struct buf *entry);

/* job->attempts with the current attempt added, as failed with the job's class and error. */
const char *history_add_attempt(struct arena *arena, const struct job *job, int64_t now_ms);

/* Starts an action's entry. The caller may add members, and then ends the object. */
struct buf history_open_action(struct arena *arena, int64_t now_ms, const char *verb,
                               const char *actor, const char *reason);

/* job->actions with one more. */
const char *history_add_action(struct arena *arena, const struct job *job, int64_t now_ms,
                               const char *verb, const char *actor, const char *reason);

/* The same for an edit of `field`, with the start of the value that it replaced. */
const char *history_add_edit(struct arena *arena, const struct job *job, int64_t now_ms,
                             const char *actor, const char *field, struct slice old);

/* A member of the last attempt that failed, such as "/started_at", as a time. 0 if there is none.
 */
int64_t history_last_time(struct arena *arena, const struct job *job, const char *pointer);

/* Whether any attempt that failed has this value in this member. */
bool history_has(struct arena *arena, const struct job *job, const char *pointer,
                 const char *value);

/* Whether someone has retried it. */
bool history_has_retry(struct arena *arena, const struct job *job);

/* What a viewer is not shown. */
enum masking {
    MASK_NOTHING,
    MASK_PHONES, /* for a message, whose errors bida has kept its wording out of */
    MASK_ERRORS, /* for a job, whose errors are its worker's words and may hold anything */
};

/* `error` may be NULL, and so may the result. */
const char *history_shown_error(struct arena *arena, const char *error, enum masking masking);

/* Writes the members `class`, `error`, `attempts` and `actions`. */
void history_put(struct buf *out, const struct job *job, enum masking masking);

/* Writes just the member `actions`. */
void history_put_actions(struct buf *out, const char *actions, bool masks_phones);

#endif
