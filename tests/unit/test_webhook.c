/* The expected signatures are those that the standardwebhooks library, 1.4.2, gives. */
#include "support.h"

#include "outbound/webhook.h"

#define PLAIN_SECRET "\"whsec_ZmFrZS13ZWJob29rLXNlY3JldC0wMDAwMDAwMDAwMDE=\""
#define SECRET_WITH_A_ZERO "\"whsec_AAsWISw3Qk1YY255hI+apbC7xtHc5/L9\""

static const char *signature(const char *secrets, const char *body)
{
    struct err err = { .rc = RC_OK };
    struct list headers = list_in(scratch);
    struct fields entry;

    fields_open(&entry, scratch, slice_of(arena_printf(scratch, "{\"secret\":%s}", secrets)), "",
                &err);

    struct list keys = webhook_read_keys(&entry, "secret");

    assert_int_equal(fields_close(&entry), RC_OK);
    webhook_add_headers(&headers, &keys, "msg_fake0001", 1767200400, slice_of(body));
    assert_string_equal(headers.items[0], "webhook-id: msg_fake0001");
    assert_string_equal(headers.items[1], "webhook-timestamp: 1767200400");
    return (const char *)headers.items[2] + strlen("webhook-signature: ");
}

TEST(signatures_match_the_reference_library)
{
    assert_string_equal(
        signature(PLAIN_SECRET, "{\"type\":\"message.delivered\",\"data\":{\"id\":\"1\"}}"),
        "v1,zqb98m2erZtQecB1T41K5k+Bw/gT24hvWn0XXHnvNTg=");
    assert_string_equal(signature(SECRET_WITH_A_ZERO, "{}"),
                        "v1,yo6iE1qd1d/WPaQKHEWa6tgrxVZCjDCAQ39mdOcWoNI=");
    assert_string_equal(signature("[" PLAIN_SECRET "," SECRET_WITH_A_ZERO "]", "{\"a\": 1}\n"),
                        "v1,c+W2BC1mPA8EIV4O1oYWdlz4jlWJVmZkUrCS8dNyS/E= "
                        "v1,sOuTWi7tg/3UV+fLbxMowRVMXsln+sj4cnkyHimi8kI=");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(signatures_match_the_reference_library),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
