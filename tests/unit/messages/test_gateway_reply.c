#include "messages/providers/vendor.h"
#include "support.h"

static void assert_all_read(const char *const *replies, size_t count, enum reply_meaning wanted)
{
    for (size_t i = 0; i < count; i++) {
        if (gateway_reply_read(scratch, replies[i]) != wanted)
            fail_msg("%s is misread", replies[i]);
    }
}

TEST(what_nearly_every_gateway_means_as_yes_is_yes)
{
    static const char *const replies[] = {
        "",
        "OK",
        "\"success\"",
        "true",
        "发送成功",
        "{}",
        "{\"success\": true, \"code\": 7}",
        "{\"code\": 0}",
        "{\"code\": \"000000\", \"msg\": \"whatever\"}",
        "{\"Code\": \"OK\"}",
        "{\"code\": 200}",
        "{\"code\": 0, \"msg\": \"成功1条，失败0条\"}",
        "{\"err_code\": 0, \"error\": null}",
        "{\"status\": \"queued\", \"errors\": []}",
        "{\"id\": \"x\"}",
        "[{\"messageId\": 17}]",
    };

    assert_all_read(replies, COUNT_OF(replies), REPLY_ACCEPTED);
}

TEST(what_nearly_every_gateway_means_as_no_is_no)
{
    static const char *const replies[] = {
        "-1",
        "false",
        "ERROR: no credit",
        "发送失败",
        "{\"success\": 0}",
        "{\"code\": -1}",
        "{\"code\": 500, \"id\": \"x\"}",
        "{\"status\": \"failed\"}",
        "{\"error\": \"no credit\"}",
        "{\"error\": {\"code\": 7}}",
        "{\"error_class\": \"balance\"}",
    };

    assert_all_read(replies, COUNT_OF(replies), REPLY_REFUSED);
}

TEST(the_rest_is_never_guessed)
{
    static const char *const replies[] = {
        "0",
        "1",
        "20270301001",
        "<html>OK</html>",
        "not ok",
        "{\"code\": 7}",
        "{\"code\": 1, \"id\": \"x\"}",
        "{\"status\": 0}",
        "{\"status\": 1}",
        "{\"code\": 0, \"error\": \"no credit\"}",
        "{\"data\": {\"code\": 0}}",
        "{\"id\": 0}",
        "{\"code\": 200, \"data\": {\"success\": false}}",
        "{\"success\": true, \"code\": -1}",
        "{\"code\": 0, \"msg\": \"余额不足\"}",
        "[{\"code\": 0}, {\"code\": -1}]",
    };

    assert_all_read(replies, COUNT_OF(replies), REPLY_UNCLEAR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(what_nearly_every_gateway_means_as_yes_is_yes),
        RUN(what_nearly_every_gateway_means_as_no_is_no),
        RUN(the_rest_is_never_guessed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
