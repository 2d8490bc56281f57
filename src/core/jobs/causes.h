/* causes.h - groups failures by their class and cause. Any thread may call it.
 *
 * Errors that differ only in words with digits, such as an id or a time, have the same cause. A
 * number that follows a word such as "HTTP" or "code" is part of the cause, however. */
#ifndef CORE_JOBS_CAUSES_H
#define CORE_JOBS_CAUSES_H

#include "base/json/fields.h"
#include "base/map.h"
#include "base/text/error_class.h"
#include "core/jobs/rules/job.h"

/* Beyond this many causes, further failures are put in one group for each class. */
#define CAUSES_MAX_COUNT 200
#define OTHER_CAUSES "(other causes)"

struct cause {
    enum error_class class;
    const char *error; /* with "#" for the numbers, if its failures differ in them; may be NULL */
    int64_t count;
    int64_t example_id;
};

struct causes {
    struct list list;
    struct map by_pattern;
    size_t named_count; /* of those that are not OTHER_CAUSES */
};

struct causes causes_in(struct arena *arena);

/* Returns the error, which may be NULL, with "#" for words that do not tell causes apart. */
const char *cause_pattern(struct arena *arena, const char *error);

/* Counts some more failures. Their error is copied if it is kept. `scratch` need not last. */
void causes_add(struct causes *causes, struct arena *scratch, struct cause more);

/* Returns the error by which a failed or expired job is grouped. It may be NULL. */
const char *cause_error_of(const struct job *job);

/* Reads `error`, which names a cause as it is listed. NULL if it is absent. */
const char *causes_read(struct fields *body);

/* Whether the job has stopped for that cause. NULL covers every job. */
bool cause_covers(struct arena *arena, const char *error, const struct job *job);

/* Puts the most common cause first. */
void causes_sort(struct causes *causes);

#endif
