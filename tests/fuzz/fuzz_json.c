/* Whatever the scanner passes can be walked, decoded and written again as the same value. */
#include "fuzz.h"

#include "base/json/scan.h"
#include "base/json/write.h"

static void rewrite(struct buf *out, struct slice value)
{
    enum json_kind kind = json_kind(value);
    struct json_walk walk = json_walk(value);

    if (kind != JSON_KIND_OBJECT && kind != JSON_KIND_ARRAY) {
        struct slice text = kind == JSON_KIND_STRING ? json_decode(out->arena, value) : NO_SLICE;

        if (text.data != NULL)
            json_put_string(out, NULL, text);
        else
            json_put_raw(out, NULL, value);
        return;
    }

    json_begin_array(out, NULL);
    while (json_next(&walk))
        rewrite(out, walk.value);
    json_end_array(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const none[] = { NULL };
    struct arena *arena = arena_new();
    struct slice value = json_or_absent((struct slice){ (const char *)data, size });

    if (value.data != NULL) {
        struct buf once = buf_in(arena);
        struct buf twice = buf_in(arena);

        rewrite(&once, value);
        REQUIRE(json_or_absent(buf_slice(&once)).size == once.size);
        rewrite(&twice, buf_slice(&once));
        REQUIRE(slice_equal(buf_slice(&once), buf_slice(&twice)));
        REQUIRE(json_count(value) == json_count(buf_slice(&once)));

        json_fingerprint(arena, value, none);
        json_find_text(arena, value, "/a/0/b~1c");
    }
    arena_free(arena);
    return 0;
}
