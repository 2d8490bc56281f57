#include "support.h"

#include <jansson.h>

#include "base/json/scan.h"
#include "base/json/write.h"

static bool is_valid(struct slice text)
{
    struct slice value;
    struct err err;

    return json_check(text, &value, &err) == RC_OK;
}

static uint64_t fingerprint(const char *json)
{
    static const char *const ignored[] = { "key", NULL };

    assert_true(is_valid(slice_of(json)));
    return json_fingerprint(scratch, slice_of(json), ignored);
}

static struct slice nested(int depth)
{
    struct buf text = buf_in(scratch);

    for (int i = 0; i < 2 * depth; i++)
        buf_add_char(&text, i < depth ? '[' : ']');
    return buf_slice(&text);
}

TEST(values_are_cut_out_as_they_were_written)
{
    struct slice json = slice_of("{\"a\\u0000\" : [9999999999999999999, 19.990 ,\"\\\\\"],"
                                 "\"b/c\":{ \"x\":\"]}\\\"\" }}");
    struct json_walk walk = json_walk(json);

    assert_true(is_valid(json));
    assert_true(json_next(&walk));
    assert_true(slice_is(walk.value, "[9999999999999999999, 19.990 ,\"\\\\\"]"));
    assert_true(slice_is(json_find(scratch, walk.value, "/1"), "19.990"));
    assert_string_equal(json_find_text(scratch, json, "/b~1c/x"), "]}\"");
    assert_null(json_find_text(scratch, json, "/b~1c/x/y"));
}

TEST(faults_are_named_with_their_place)
{
    static const char *const cases[][2] = {
        { "{\"a\":1,}", "expected a string in double quotes, at byte 8" },
        { "[1 2]", "expected ',' or ']', at byte 4" },
        { "{\"a\":", "ends too early" },
        { "\"a\nb\"", "must be escaped" },
        { "\"\xc4\xe3\xba\xc3\"", "not UTF-8" },
        { "\"\xed\xa0\x80\"", "not UTF-8" },
        { "01", "more text follows" },
        { "NaN", "expected a value" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct slice value;
        struct err err;

        assert_int_equal(json_check(slice_of(cases[i][0]), &value, &err), RC_INVALID);
        assert_contains(err.detail, cases[i][1]);
    }
}

TEST(depth_is_limited)
{
    assert_true(is_valid(nested(JSON_MAX_DEPTH)));
    assert_false(is_valid(nested(JSON_MAX_DEPTH + 1)));
    assert_false(is_valid(nested(1000000)));
}

static size_t count_values(struct slice value)
{
    struct json_walk walk = json_walk(value);
    size_t count = 1;

    while (json_next(&walk)) {
        assert_true(is_valid(walk.value));
        count += count_values(walk.value);
    }
    return count;
}

TEST(the_check_agrees_with_jansson_on_damaged_documents)
{
    const char *whole = "{\"a\": [1, -2.5, 0, true, null, {}], \"b\\n\": {\"c\": \"é\\\\\\\"\"}}";
    const char *bytes = "{}[]\",:\\ \t-.01tn\xc3\xa9\x01";
    int valid_count = 0;

    for (int round = 0; round < 50000; round++) {
        /* With no terminator, so that AddressSanitizer sees a read past the end. */
        size_t size = strlen(whole) - (random_below(8) == 0 ? (size_t)random_below(20) : 0);
        char *damaged = memcpy(arena_alloc(scratch, size), whole, size);
        struct slice value;
        struct err err;

        for (int64_t hits = random_below(3); hits > 0; hits--)
            damaged[random_below((int64_t)size)] = bytes[random_below((int64_t)strlen(bytes))];

        json_t *parsed = json_loadb(damaged, size, JSON_DECODE_ANY, NULL);
        bool is_ours = json_check((struct slice){ damaged, size }, &value, &err) == RC_OK;

        assert_int_equal(is_ours, parsed != NULL);
        json_decref(parsed);
        if (is_ours) {
            valid_count += count_values(value) > 1;
            json_fingerprint(scratch, value, NULL);
        }
    }
    assert_in_range(valid_count, 10000, 40000);
}

TEST(a_fingerprint_ignores_only_how_it_is_written)
{
    uint64_t plain = fingerprint("{\"a\":{\"x\":1,\"y\":\"中/\"},\"b\":[1,2]}");

    assert_true(plain ==
                fingerprint("{ \"b\":[1, 2], \"key\":7, \"a\":{\"y\":\"\\u4e2d\\/\",\"x\":1}}"));
    assert_true(plain != fingerprint("{\"a\":{\"x\":1,\"y\":\"中/\"},\"b\":[2,1]}"));
    assert_true(plain != fingerprint("{\"a\":{\"x\":\"1\",\"y\":\"中/\"},\"b\":[1,2]}"));
    assert_true(plain != fingerprint("{\"a\":{\"x\":1,\"y\":\"中/\",\"key\":7},\"b\":[1,2]}"));
    assert_true(fingerprint("{\"x\":1,\"y\":2}") != fingerprint("{\"x\":2,\"y\":1}"));
    assert_true(fingerprint("[[],1]") != fingerprint("[[1]]"));
    assert_true(fingerprint("[]") != fingerprint("{}"));
}

/* Stores hold fingerprints, so a change here would turn every repeat into a conflict. */
TEST(fingerprints_never_change)
{
    assert_int_equal(fingerprint("{\"payload\":{\"order\":1042,\"items\":[\"tea\",null]}}"),
                     UINT64_C(0xd87e6b3184c740ad));
}

TEST(any_bytes_are_written_as_valid_json)
{
    for (int round = 0; round < 5000; round++) {
        struct buf out = buf_in(scratch);
        char bytes[8];
        bool is_ascii = true;

        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = (char)random_below(round % 2 == 0 ? 128 : 256);
            is_ascii = is_ascii && (unsigned char)bytes[i] < 128;
        }

        struct slice text = { bytes, sizeof bytes };

        json_put_string(&out, NULL, text);
        assert_true(is_valid(buf_slice(&out)));
        assert_true(!is_ascii || slice_equal(json_decode(scratch, buf_slice(&out)), text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(values_are_cut_out_as_they_were_written),
        RUN(faults_are_named_with_their_place),
        RUN(depth_is_limited),
        RUN(the_check_agrees_with_jansson_on_damaged_documents),
        RUN(a_fingerprint_ignores_only_how_it_is_written),
        RUN(fingerprints_never_change),
        RUN(any_bytes_are_written_as_valid_json),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
