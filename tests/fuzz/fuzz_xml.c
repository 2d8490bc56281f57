/* XML, which carriers and WeChat push. Whatever is accepted must become valid JSON. */
#include "fuzz.h"

#include "base/json/from_xml.h"
#include "base/json/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct slice json = json_from_xml(arena, (struct slice){ (const char *)data, size });

    REQUIRE(json.data == NULL || json_or_absent(json).data != NULL);
    arena_free(arena);
    return 0;
}
