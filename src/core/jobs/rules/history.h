/* history.h - a job's attempts, and what people did to the job. Any thread may call it.
 *
 * Each is a JSON array in the job's own row, in the form that the API shows. A job is therefore
 * read with one query and pruned with one delete. */
#ifndef CORE_JOBS_RULES_HISTORY_H
#define CORE_JOBS_RULES_HISTORY_H

#include "core/jobs/rules/job.h"

/* Past this size an array drops its oldest entries. It holds about 200 ordinary attempts. */
#define HISTORY_MAX_SIZE (32 * KIB)

/* These return `array`, which may be NULL, with one more entry. */
const char *history_append(const char *array, struct buf *entry);
const char *history_append_within(const char *array, struct buf *entry, size_t max_size);

/* Returns job->attempts plus the current attempt, as failed with the job's class and error. `trace`
 * may be NULL. */
const char *history_add_attempt(struct arena *arena, const struct job *job, int64_t now_ms,
                                const char *trace);

/* Starts an action's entry. The caller may add members, and then ends the object. */
struct buf history_open_action(struct arena *arena, int64_t now_ms, const char *verb,
                               const char *actor, const char *reason);

/* Returns job->actions with one more action. */
const char *history_add_action(struct arena *arena, const struct job *job, int64_t now_ms,
                               const char *verb, const char *actor, const char *reason);

/* Does the same for an edit of `field`, and keeps the start of the old value. */
const char *history_add_edit(struct arena *arena, const struct job *job, int64_t now_ms,
                             const char *actor, const char *field, struct slice old);

/* Returns a time, such as "/started_at", from the last failed attempt, or 0 if there is none. */
int64_t history_last_time(struct arena *arena, const struct job *job, const char *pointer);

/* Whether any attempt that failed has this value in this member. */
bool history_has(struct arena *arena, const struct job *job, const char *pointer,
                 const char *value);

bool history_has_retry(struct arena *arena, const struct job *job);

/* What a viewer is not shown. */
enum masking {
    MASK_NOTHING,
    MASK_PHONES, /* for a message, whose errors never quote its content */
    MASK_ERRORS, /* for a job, whose errors come from its worker and may contain anything */
};

/* `error` may be NULL, and so may the result. */
const char *history_shown_error(struct arena *arena, const char *error, enum masking masking);

/* Writes the members `class`, `error`, `attempts` and `actions`. */
void history_put(struct buf *out, const struct job *job, enum masking masking);

void history_put_actions(struct buf *out, const char *actions, bool masks_phones);

#endif
