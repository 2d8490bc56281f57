#include <argon2.h>
#include <glib.h>

#include "base/crypto.h"
#include "base/text/text.h"
#include "features/accounts/accounts.h"

/* These costs are the least that OWASP recommends. A hash names its own, so they can be raised. */
#define PASSES 2
#define MEMORY_KIB (19 * 1024)
#define LANES 1
#define SALT_SIZE 16
#define HASH_SIZE 32

#define MIN_CHARACTERS 8
#define MAX_SIZE 256

/* A Chinese keyboard may type full-width letters and digits. */
static const char *normalized(struct arena *arena, const char *text)
{
    char *plain = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    const char *copy = arena_strdup(arena, plain);

    g_free(plain);
    return copy;
}

const char *account_name_parse(struct arena *arena, const char *typed)
{
    const char *plain = normalized(arena, typed);

    if (plain == NULL)
        return NULL;

    const char *name = text_lower(arena, arena_text(arena, text_trim(slice_of(plain))));

    for (const char *at = name; *at != '\0'; at = g_utf8_next_char(at)) {
        if (!g_unichar_isalnum(g_utf8_get_char(at)) && (at == name || strchr("._-@", *at) == NULL))
            return NULL;
    }
    return *name != '\0' && strlen(name) <= ACCOUNT_MAX_NAME ? name : NULL;
}

const char *password_read(struct fields *body, const char *field)
{
    const char *typed = fields_text(body, field, MAX_SIZE);

    return typed == NULL ? NULL : normalized(body->arena, typed);
}

static bool is_easy(struct arena *arena, const char *password, const char *account)
{
    static const char *const runs[] = {
        "01234567890123456789", "9876543210", "qwertyuiop", "abcdefghijklmnop", "password123",
    };
    const char *lower = text_lower(arena, password);

    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        if (strstr(runs[i], lower) != NULL)
            return true;
    }
    return text_is(account, lower) || lower[strspn(lower, (char[]){ *lower, '\0' })] == '\0';
}

const char *password_read_new(struct fields *body, const char *account)
{
    const char *password = password_read(body, "password");

    if (password != NULL && g_utf8_strlen(password, -1) < MIN_CHARACTERS)
        fields_refuse(body, "password", "must have at least %d characters", MIN_CHARACTERS);
    else if (password != NULL && is_easy(body->arena, password, account))
        fields_refuse(body, "password", "is too easy to guess");
    return password;
}

const char *password_hash(struct arena *arena, const char *password)
{
    size_t size = argon2_encodedlen(PASSES, MEMORY_KIB, LANES, SALT_SIZE, HASH_SIZE, Argon2_id);
    char *encoded = arena_alloc(arena, size);
    char salt[SALT_SIZE];

    crypto_fill(salt, sizeof salt);
    REQUIRE(argon2id_hash_encoded(PASSES, MEMORY_KIB, LANES, password, strlen(password), salt,
                                  sizeof salt, HASH_SIZE, encoded, size) == ARGON2_OK);
    return encoded;
}

bool password_matches(struct arena *arena, const char *password, const char *hash)
{
    if (hash != NULL)
        return argon2id_verify(hash, password, strlen(password)) == ARGON2_OK;
    password_hash(arena, password);
    return false;
}
