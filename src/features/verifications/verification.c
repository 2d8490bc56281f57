#include "features/verifications/verification.h"

#include "base/crypto.h"
#include "base/text/text.h"

#define DECIMAL_BASE 10

bool verification_is_live(const struct verification *verification, int64_t now_ms)
{
    return verification->approved_at == 0 && verification->tries_left > 0 &&
           now_ms < verification->expires_at;
}

/* 2^64 is so much larger than 10^10 that the remainder has no bias worth removing. */
const char *code_make(struct arena *arena, int64_t length, uint64_t random)
{
    char *code = arena_zalloc(arena, (size_t)length + 1);

    for (int64_t i = 0; i < length; i++) {
        code[i] = (char)('0' + random % DECIMAL_BASE);
        random /= DECIMAL_BASE;
    }
    return code;
}

void verification_renew(struct verification *verification, const struct code_rules *rules,
                        const char *code, int64_t now_ms)
{
    verification->id = 0;
    verification->code = code;
    verification->tries_left = rules->tries;
    verification->expires_at = now_ms + rules->ttl_ms;
    verification->approved_at = 0;
    verification->last_check = NULL;
}

void verification_note_send(struct verification *verification, const struct code_rules *rules,
                            int64_t message_id, int64_t now_ms)
{
    verification->message_id = message_id;
    verification->resend_at = now_ms + rules->resend_after_ms;

    /* Whoever was sent a code in its last seconds must not then have to wait for a new one. */
    if (verification->id == 0)
        verification->id = message_id;
    else
        verification->resend_at = min_i64(verification->resend_at, verification->expires_at);
    verification->prune_at = max_i64(verification->expires_at, verification->resend_at);
}

/* A code that has passed through a number has lost the zeros at its start. */
static const char *with_zeros(struct arena *arena, const char *guess, size_t length)
{
    size_t missing = length - min_size(length, strlen(guess));

    return arena_printf(arena, "%s%s", code_make(arena, (int64_t)missing, 0), guess);
}

static const char *hash_of_check(struct arena *arena, const char *guess, const char *key)
{
    if (key == NULL)
        return NULL;
    return crypto_sha256_hex(arena, slice_of(arena_printf(arena, "%s %s", guess, key)));
}

enum guess_outcome verification_judge(struct verification *verification, struct arena *arena,
                                      const char *guess, const char *key, int64_t now_ms)
{
    if (verification->code == NULL)
        return GUESS_TOO_LATE;

    const char *whole = with_zeros(arena, guess, strlen(verification->code));
    const char *check = hash_of_check(arena, whole, key);
    bool is_repeat = check != NULL && text_is(verification->last_check, check);

    if (is_repeat && now_ms < verification->approved_at + CHECK_REPEAT_MS &&
        verification->approved_at != 0)
        return GUESS_APPROVED_BEFORE;
    if (!verification_is_live(verification, now_ms))
        return GUESS_TOO_LATE;
    if (is_repeat)
        return GUESS_WRONG_BEFORE;

    verification->last_check = check;
    if (!crypto_equal(slice_of(whole), slice_of(verification->code))) {
        verification->tries_left--;
        return GUESS_WRONG;
    }
    verification->approved_at = now_ms;
    verification->prune_at = max_i64(now_ms + CHECK_REPEAT_MS, verification->resend_at);
    return GUESS_APPROVED;
}
