/* The URLs of stores and of endpoints, paths, forms, and the addresses that the guard judges. */
#include "fuzz.h"

#include "base/text/text.h"
#include "core/outbound/address_guard.h"
#include "core/outbound/form.h"
#include "core/outbound/outbound.h"
#include "db/internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *text = fuzz_text(arena, data, size);
    const char *option = "sslmode";
    struct guard guard = { list_in(arena) };
    struct err err = { .rc = RC_OK };
    struct db_url store;
    struct url endpoint;

    if (db_url_parse(arena, arena_printf(arena, "mysql://%s", text), &option, 1, &store, &err) ==
        RC_OK)
        REQUIRE(store.redacted != NULL && strchr(store.redacted, '\n') == NULL);
    if (outbound_parse_url(arena, text, &endpoint))
        REQUIRE(strpbrk(endpoint.authority, "\r\n") == NULL &&
                strpbrk(endpoint.path, "\r\n") == NULL);

    REQUIRE(text_is(text_percent_decode(arena, slice_of(outbound_escape(arena, text))), text));
    REQUIRE(!guard_has_address(&guard, text));
    form_parse(arena, (struct slice){ (const char *)data, size });
    arena_free(arena);
    return 0;
}
