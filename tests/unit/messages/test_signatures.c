/* Every signature that bida makes or checks, against its maker's own. Most are in
 * tests/data/signatures.json. */
#include "support.h"

#include <stdlib.h>

#include "base/crypto.h"
#include "base/file.h"
#include "base/json/scan.h"
#include "core/alerts/destinations.h"
#include "core/outbound/form.h"
#include "core/outbound/webhook_signature.h"
#include "messages/providers/wechat.h"
#include "messages/templates/params.h"

static struct slice section(const char *pointer)
{
    struct slice file;
    struct err err;

    assert_int_equal(file_read(scratch, "signatures.json", &file, &err), RC_OK);
    return json_find(scratch, json_or_absent(file), pointer);
}

static struct json_walk vectors(const char *pointer, size_t count)
{
    assert_int_equal(json_count(section(pointer)), count);
    return json_walk(section(pointer));
}

static const char *text(struct slice vector, const char *pointer)
{
    return json_find_text(scratch, vector, pointer);
}

static int64_t number(struct slice vector, const char *pointer)
{
    return strtoll(text(vector, pointer), NULL, 10);
}

static struct list pairs(struct slice vector, const char *pointer)
{
    return params_list(scratch, arena_text(scratch, json_find(scratch, vector, pointer)));
}

static struct access_key key_of(struct slice vector, const char *id, const char *secret)
{
    return (struct access_key){ text(vector, id), text(vector, secret) };
}

TEST(aliyun_requests_are_signed_as_its_sdk_does)
{
    for (struct json_walk walk = vectors("/aliyun/vectors", 4); json_next(&walk);) {
        struct slice in = json_find(scratch, walk.value, "/input");
        struct aliyun_request request = { text(in, "/path"), pairs(in, "/query"),
                                          pairs(in, "/headers") };
        struct access_key key = key_of(in, "/access_key_id", "/access_key_secret");

        assert_string_equal(aliyun_sign(scratch, key, &request), text(walk.value, "/expected"));
    }
}

TEST(tencent_requests_are_signed_as_its_sdk_does)
{
    for (struct json_walk walk = vectors("/tencent/vectors", 4); json_next(&walk);) {
        struct slice in = json_find(scratch, walk.value, "/input");
        struct access_key key = key_of(in, "/secret_id", "/secret_key");
        struct tencent_request request = {
            .service = text(in, "/service"),
            .host = text(in, "/host"),
            .path = "/",
            .content_type = text(in, "/content_type"),
            .body = slice_of(text(in, "/body")),
            .at_s = number(in, "/timestamp"),
        };

        assert_string_equal(tencent_sign(scratch, key, &request), text(walk.value, "/expected"));
    }
}

TEST(qiniu_requests_are_signed_as_its_sdk_does)
{
    for (struct json_walk walk = vectors("/qiniu/vectors", 4); json_next(&walk);) {
        struct slice in = json_find(scratch, walk.value, "/input");
        struct access_key key = key_of(in, "/access_key", "/secret_key");
        struct qiniu_request request = {
            .method = text(in, "/method"),
            .target = text(in, "/url") + strlen("https://sms.qiniuapi.com"),
            .host = "sms.qiniuapi.com",
            .content_type = text(in, "/content_type"),
            .body = slice_of(text(in, "/body")),
        };

        assert_string_equal(qiniu_sign(scratch, key, &request), text(walk.value, "/expected"));
    }
}

/* These two are from the tests of Huawei's Go SDK. */
TEST(huawei_requests_are_signed_as_its_sdk_does)
{
    struct access_key key = { "AccessKey", "SecretKey" };
    struct canonical_request request = {
        .method = "GET",
        .path = "/path",
        .query = "limit=1",
        .headers = list_in(scratch),
        .body_hash = crypto_sha256_hex(scratch, slice_of("")),
        .time = "20060102T150405Z",
    };

    params_add(&request.headers, "x-sdk-date", request.time);
    assert_contains(huawei_sign(scratch, key, &request),
                    "=5a2ce64c865e0e6046321c6f3d5a77ba8413eeaf355c3166c03d58d02ac79624");

    request.method = "POST";
    request.query = "key=value";
    request.body_hash = crypto_sha256_hex(scratch, slice_of("{\"Name\":\"test\",\"Id\":1}\n"));
    assert_contains(huawei_sign(scratch, key, &request),
                    "=cecc2af119b18ab70b4d094c0750f3b42c02f254903179a0fc2cc72fc9db4f59");
}

TEST(baidu_requests_are_signed_as_in_its_manual)
{
    struct access_key key = { "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
                              "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb" };
    struct canonical_request request = {
        .method = "PUT",
        .path = "/v1/test/myfolder/readme.txt",
        .query = "partNumber=9&uploadId=a44cc9bab11cbd156984767aad637851",
        .headers = list_in(scratch),
        .time = "2015-04-27T08:23:49Z",
    };

    params_add(&request.headers, "host", "bj.bcebos.com");
    params_add(&request.headers, "x-bce-date", request.time);
    params_add(&request.headers, "content-type", "text/plain");
    params_add(&request.headers, "content-length", "8");
    params_add(&request.headers, "content-md5", "NFzcPqhviddjRNnSOGo4rw==");
    assert_contains(baidu_sign(scratch, key, &request),
                    "/d74a04362e6a848f5b39b15421cb449427f419c95a480fd6b8cf9fc783e2999e");
}

TEST(twilio_logins_and_callbacks_are_signed_as_its_sdk_does)
{
    struct slice login = section("/twilio/login");
    struct access_key key = key_of(login, "/input/account_sid", "/input/auth_token");

    assert_string_equal(basic_authorization(scratch, key), text(login, "/expected"));

    for (struct json_walk walk = vectors("/twilio/vectors", 4); json_next(&walk);) {
        struct slice in = json_find(scratch, walk.value, "/input");
        struct list form = form_parse(scratch, slice_of(text(in, "/form_body")));
        bool uses_sha256 = strcmp(text(in, "/algorithm"), "HMAC_SHA256") == 0;

        assert_string_equal(
            twilio_sign(scratch, text(in, "/key"), uses_sha256, text(in, "/url"), &form),
            text(walk.value, "/expected"));
    }
}

TEST(webhooks_are_signed_as_the_reference_library_does)
{
    for (struct json_walk walk = vectors("/standard_webhooks/vectors", 4); json_next(&walk);) {
        struct slice in = json_find(scratch, walk.value, "/input");
        struct list expected = pairs(walk.value, "/expected");
        struct list headers = list_in(scratch);
        struct err err = { .rc = RC_OK };
        struct fields entry;

        fields_open(&entry, scratch, in, "", &err);

        struct list keys = webhook_read_keys(&entry, "secrets");

        webhook_add_headers(&headers, &keys, text(in, "/id"), number(in, "/timestamp"),
                            slice_of(text(in, "/body")));
        assert_int_equal(headers.count, expected.count);
        for (size_t i = 0; i < expected.count; i++) {
            const struct text_pair *header = expected.items[i];

            assert_string_equal(headers.items[i],
                                arena_printf(scratch, "%s: %s", header->name, header->value));
        }
    }
}

static struct transfer robot_request(const char *type, struct slice vector, int64_t now_ms)
{
    const char *settings =
        arena_printf(scratch, "{\"type\":\"%s\",\"url\":\"http://a/?t=1\",\"secret\":\"%s\"}", type,
                     text(vector, "/input/secret"));
    struct transfer transfer = { .url = "http://a/?t=1", .reply = buf_in(scratch) };
    struct list destinations = list_in(scratch);
    struct err err = { .rc = RC_OK };
    struct fields entry;

    fields_open(&entry, scratch, slice_of(settings), "", &err);
    entry.settings = destination_settings;
    destination_read(&entry, &destinations);
    assert_int_equal(fields_close(&entry), RC_OK);

    const struct alert_destination *destination = list_first(destinations);

    destination->robot->compose(destination, slice_of("{\"type\":\"a\",\"detail\":\"b\"}"), now_ms,
                                &transfer);
    return transfer;
}

TEST(robots_are_signed_as_their_makers_describe)
{
    struct slice dingtalk = section("/dingtalk");
    struct slice feishu = section("/feishu");
    struct transfer by_url =
        robot_request("dingtalk", dingtalk, number(dingtalk, "/input/timestamp_ms"));
    struct transfer by_body =
        robot_request("feishu", feishu, number(feishu, "/input/timestamp") * SECOND_MS);

    assert_string_equal(strchr(by_url.url, '&'), text(dingtalk, "/expected/query_suffix"));
    assert_string_equal(text(by_body.body, "/sign"), text(feishu, "/expected/sign"));
}

/* The figures are those of WeChat's own sample code. */
TEST(wechat_signs_and_encrypts_its_events)
{
    static const char cipher[] = "jn1L23DB+6ELqJ+6bruv21Y6MD7KeIfP82D6gU39rmkgczbWwt5+3bnyg5K55bgV"
                                 "tVzd832WzZGMhkP72vVOfg==";
    struct wechat_account account = {
        .app_id = "wxb11529c136998cb6",
        .aes_key = base64_decode(scratch, "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFG="),
    };

    assert_string_equal(wechat_sign(scratch, "pamtest", "1409304348", "xxxxxx", ""),
                        "76480565cbe296026c53aaacd1ad523a1ddba24f");
    assert_string_equal(wechat_sign(scratch, "pamtest", "1409304348", "xxxxxx", cipher),
                        "82c962d39941aa48552f90ef55aa323dc620cc10");
    assert_true(slice_is(wechat_decrypt(scratch, &account, cipher), "我是中文abcd123"));

    account.app_id = "wx0000000000000000";
    assert_null(wechat_decrypt(scratch, &account, cipher).data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(aliyun_requests_are_signed_as_its_sdk_does),
        RUN(tencent_requests_are_signed_as_its_sdk_does),
        RUN(qiniu_requests_are_signed_as_its_sdk_does),
        RUN(huawei_requests_are_signed_as_its_sdk_does),
        RUN(baidu_requests_are_signed_as_in_its_manual),
        RUN(twilio_logins_and_callbacks_are_signed_as_its_sdk_does),
        RUN(webhooks_are_signed_as_the_reference_library_does),
        RUN(robots_are_signed_as_their_makers_describe),
        RUN(wechat_signs_and_encrypts_its_events),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
