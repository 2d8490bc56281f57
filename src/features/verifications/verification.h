/* verification.h - a login code, and the rules for sending and guessing it. Pure; any thread.
 *
 * There is one for each tenant, recipient and purpose. While its code is live, asking again sends
 * that same code: a text that arrives late still works, and asking buys no further guesses. */
#ifndef FEATURES_VERIFICATIONS_VERIFICATION_H
#define FEATURES_VERIFICATIONS_VERIFICATION_H

#include "base/clock.h"

#define CODE_MIN_LENGTH 4
#define CODE_MAX_LENGTH 10

/* For this long, a check whose reply was lost can be repeated with its key. */
#define CHECK_REPEAT_MS MINUTE_MS

struct code_rules {
    int64_t length;
    int64_t ttl_ms;
    int64_t tries;
    int64_t resend_after_ms;
};

/* All zeros stand for one that has never been started. */
struct verification {
    const char *name; /* It is made of the tenant, the recipient and the purpose. */
    int64_t id;       /* It is that of the code's first message. */
    const char *tenant;
    const char *country; /* It is a calling code, or empty for an e-mail address. */
    const char *code;
    int64_t tries_left;
    int64_t expires_at;
    int64_t resend_at;
    int64_t message_id; /* This is the latest. */
    int64_t approved_at;
    const char
        *last_check; /* It is a hash of the key and the guess, or NULL if there was no key. */
    int64_t prune_at;
};

bool verification_is_live(const struct verification *verification, int64_t now_ms);

/* Returns `length` digits. */
const char *code_make(struct arena *arena, int64_t length, uint64_t random);

/* Starts over with a new code. */
void verification_renew(struct verification *verification, const struct code_rules *rules,
                        const char *code, int64_t now_ms);

/* Records that a message carries the live code. */
void verification_note_send(struct verification *verification, const struct code_rules *rules,
                            int64_t message_id, int64_t now_ms);

enum guess_outcome {
    GUESS_APPROVED,
    GUESS_WRONG,
    GUESS_TOO_LATE,

    /* These two repeat the last check, and change nothing. */
    GUESS_APPROVED_BEFORE,
    GUESS_WRONG_BEFORE,
};

/* `guess` has only its letters and digits. `key` is the check's, or NULL. */
enum guess_outcome verification_judge(struct verification *verification, struct arena *arena,
                                      const char *guess, const char *key, int64_t now_ms);

#endif
