/* A phone, or any other recipient, has one spelling: reading that again does not change it. */
#include "fuzz.h"

#include "base/text/mask.h"
#include "base/text/text.h"
#include "messages/channels/recipient.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const countries[] = { "86", "1", "44", "852" };
    struct arena *arena = arena_new();
    const char *typed = fuzz_text(arena, data, size);
    const char *country = countries[size % COUNT_OF(countries)];
    const char *fault = NULL;
    const char *recipient = recipient_guess(arena, typed, country, &fault);

    REQUIRE(recipient != NULL || fault != NULL);
    if (recipient != NULL) {
        const char *masked = recipient_shown(arena, recipient, true);

        REQUIRE(text_is(recipient_guess(arena, recipient, country, &fault), recipient));
        REQUIRE(!channel_of_recipient(recipient)->has_phone_numbers || strchr(masked, '*') != NULL);
    }
    mask_contacts(arena, typed);
    arena_free(arena);
    return 0;
}
