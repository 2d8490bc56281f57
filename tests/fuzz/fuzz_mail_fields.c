/* The addresses, headers and attachments of an e-mail. What is accepted must be stored unchanged.
 */
#include "fuzz.h"

#include "base/json/scan.h"
#include "base/text/text.h"
#include "messages/channels/recipient.h"
#include "messages/intake/intake.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct message message = { .tenant = "t", .channel = recipient_channel("a@b") };
    struct map attached_bytes = map_in(arena);
    struct err err = { .rc = RC_OK };
    struct fields item;

    fields_open(&item, arena, json_or_absent((struct slice){ (const char *)data, size }), "", &err);

    struct extras extras = extra_fields_read(&item, &message, &attached_bytes);

    if (fields_ok(&item)) {
        struct extras again = extras_parse(arena, extras_write(&extras));

        REQUIRE(again.attachments.count == extras.attachments.count);
        REQUIRE(again.addresses.count == extras.addresses.count);
        LIST_EACH (struct named_address, named, &again.addresses)
            REQUIRE(email_is_valid(named->address));
    }
    arena_free(arena);
    return 0;
}
