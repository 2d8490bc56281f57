/* The tokens in links, which anyone can make up. No input opens, and each one can be a value. */
#include "fuzz.h"

#include "core/site/link_token.h"

#define LARGEST_VALUE 600

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct slice key = slice_of("key");
    struct slice input = { (const char *)data, min_size(size, LARGEST_VALUE) };
    const char *token = link_token_make(arena, key, "t", input);
    struct slice opened = link_token_open(arena, key, "t", token);

    REQUIRE(opened.size >= input.size);
    REQUIRE(slice_equal((struct slice){ opened.data, input.size }, input));
    REQUIRE(link_token_open(arena, key, "u", token).data == NULL);
    REQUIRE(link_token_open(arena, key, "t", arena_text(arena, input)).data == NULL);
    arena_free(arena);
    return 0;
}
