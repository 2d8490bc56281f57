/* segments.h - how many parts a text is split into, each of which is billed. Pure; any thread. */
#ifndef MESSAGES_COST_SEGMENTS_H
#define MESSAGES_COST_SEGMENTS_H

#include "base/arena.h"

/* A vendor's count above this is taken for a fault, and ignored. */
#define SEGMENTS_MAX 255

#define MAINLAND_PREFIX "+86"

struct segments {
    int64_t count;  /* It is at least 1. */
    int64_t length; /* in the units of its encoding */
    bool is_gsm;    /* Otherwise it is sent as UCS-2. */
};

/* Puts the signature before the text in 【】, unless it is NULL or the text has it already. */
const char *text_with_signature(struct arena *arena, const char *text, const char *signature);

/* The texts are UTF-8. */
struct segments segments_in_mainland(struct arena *arena, const char *text, const char *signature);

struct segments segments_abroad(const char *text);

/* Counts by the rules of the recipient's country. `text` is NULL if only the vendor has it. */
int64_t segments_for(struct arena *arena, const char *recipient, const char *text,
                     const char *signature);

#endif
