/* Whatever bytes a gateway answers, they are read as a yes, as a no or as unclear. */
#include "fuzz.h"

#include "base/text/text.h"
#include "messages/providers/vendor.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct slice reply = text_trim((struct slice){ (const char *)data, size });

    REQUIRE(gateway_reply_read(arena, text_excerpt(arena, reply, SIZE_MAX)) != REPLY_NO_SIGNAL);
    arena_free(arena);
    return 0;
}
