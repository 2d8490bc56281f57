/* Writes an alert as each type of destination wants it, and reads its refusals. */
#include "core/alerts/destinations.h"

#include "base/crypto.h"
#include "base/json/write.h"
#include "base/language/translate.h"
#include "base/text/text.h"
#include "core/outbound/webhook_signature.h"

#define LINE_MAX_SIZE 2000 /* WeCom takes 2,048 bytes */
#define MESSAGE_MAX_SIZE 200

/* The line starts with "bida", which can be the keyword of a robot that requires one. */
static const char *line_for(const struct alert_destination *destination, struct arena *arena,
                            struct slice alert)
{
    const char *tenant = json_find_text(arena, alert, "/tenant");
    const char *type = json_find_text(arena, alert, "/type");
    const char *detail = json_find_text(arena, alert, "/detail");
    bool is_chinese = destination->is_chinese;
    struct buf line = buf_in(arena);

    buf_printf(&line, is_chinese ? "bida 告警（%s）" : "bida alert (%s)", type);
    if (tenant != NULL && strcmp(tenant, DEFAULT_TENANT) != 0)
        buf_printf(&line, is_chinese ? "，租户 %s" : " for %s", tenant);
    buf_add_text(&line, is_chinese ? "：" : ": ");
    buf_add_text(&line, is_chinese ? translate_to_chinese(arena, detail) : detail);
    return text_excerpt(arena, buf_slice(&line), LINE_MAX_SIZE);
}

static void compose_webhook(const struct alert_destination *destination, struct slice alert,
                            int64_t now_ms, struct transfer *transfer)
{
    struct arena *arena = transfer->reply.arena;
    const char *id = arena_printf(arena, "alert_%s", json_find_text(arena, alert, "/id"));

    transfer->body = alert;
    webhook_add_headers(&transfer->headers, &destination->queue.signing_keys, id,
                        now_ms / SECOND_MS, alert);
}

static void compose_wecom(const struct alert_destination *destination, struct slice alert,
                          int64_t now_ms, struct transfer *transfer)
{
    struct buf body = buf_in(transfer->reply.arena);

    (void)now_ms;
    json_begin_object(&body, NULL);
    json_put_text(&body, "msgtype", "text");
    json_begin_object(&body, "text");
    json_put_text(&body, "content", line_for(destination, body.arena, alert));
    json_end_object(&body);
    json_end_object(&body);
    transfer->body = buf_slice(&body);
}

/* The body is like WeCom's. The secret is the HMAC key, and the signature goes in the URL. */
static void compose_dingtalk(const struct alert_destination *destination, struct slice alert,
                             int64_t now_ms, struct transfer *transfer)
{
    struct arena *arena = transfer->reply.arena;
    const char *secret = destination->secret;

    compose_wecom(destination, alert, now_ms, transfer);
    if (secret == NULL)
        return;

    const char *signed_text = arena_printf(arena, "%" PRId64 "\n%s", now_ms, secret);
    struct slice digest = crypto_hmac_sha256(arena, slice_of(secret), slice_of(signed_text));

    transfer->url = arena_printf(arena, "%s%ctimestamp=%" PRId64 "&sign=%s", transfer->url,
                                 strchr(transfer->url, '?') == NULL ? '?' : '&', now_ms,
                                 outbound_escape(arena, base64_encode(arena, digest)));
}

/* The time and the secret together are the HMAC key, and the signed text is empty. */
static void compose_feishu(const struct alert_destination *destination, struct slice alert,
                           int64_t now_ms, struct transfer *transfer)
{
    struct arena *arena = transfer->reply.arena;
    struct buf body = buf_in(arena);

    json_begin_object(&body, NULL);
    if (destination->secret != NULL) {
        const char *time = arena_printf(arena, "%" PRId64, now_ms / SECOND_MS);
        struct slice key = slice_of(arena_printf(arena, "%s\n%s", time, destination->secret));

        json_put_text(&body, "timestamp", time);
        json_put_text(&body, "sign",
                      base64_encode(arena, crypto_hmac_sha256(arena, key, slice_of(""))));
    }
    json_put_text(&body, "msg_type", "text");
    json_begin_object(&body, "content");
    json_put_text(&body, "text",
                  text_escape_markup(arena, line_for(destination, arena, alert), "<"));
    json_end_object(&body);
    json_end_object(&body);
    transfer->body = buf_slice(&body);
}

static void compose_slack(const struct alert_destination *destination, struct slice alert,
                          int64_t now_ms, struct transfer *transfer)
{
    struct arena *arena = transfer->reply.arena;
    struct buf body = buf_in(arena);

    (void)now_ms;
    json_begin_object(&body, NULL);
    json_put_text(&body, "text",
                  text_escape_markup(arena, line_for(destination, arena, alert), "&<>"));
    json_end_object(&body);
    transfer->body = buf_slice(&body);
}

static const struct code_class dingtalk_codes[] = {
    { "410100 130101 660026", CLASS_RATE_LIMITED },
    { "310000 400101 300001 300005", CLASS_AUTH },
    { "430101 430102 430103 430104 460101", CLASS_CONTENT },
    { "400013 400102 400105 400106", CLASS_PERMANENT },
    { 0 },
};

static const struct code_class wecom_codes[] = {
    { "45009", CLASS_RATE_LIMITED },
    { "93000", CLASS_AUTH },
    { "40058", CLASS_CONTENT },
    { "40008", CLASS_PERMANENT },
    { 0 },
};

static const struct code_class feishu_codes[] = {
    { "11232", CLASS_RATE_LIMITED },
    { "19001 19021 19022", CLASS_AUTH },
    { "19024", CLASS_CONTENT },
    { "9499", CLASS_PERMANENT },
    { 0 },
};

/* In one minute, DingTalk and WeCom accept 20 posts, Feishu 100 and Slack 60. */
const struct robot robots[] = {
    { .name = "webhook", .signing = SIGNS_AS_WEBHOOK, .compose = compose_webhook },
    {
        .name = "dingtalk",
        .is_chinese = true,
        .signing = SIGNS_WITH_SECRET,
        .per_second = 0.25,
        .burst = 4,
        .compose = compose_dingtalk,
        .code_pointer = "/errcode",
        .message_pointer = "/errmsg",
        .codes = dingtalk_codes,
    },
    {
        .name = "wecom",
        .is_chinese = true,
        .per_second = 0.25,
        .burst = 4,
        .compose = compose_wecom,
        .code_pointer = "/errcode",
        .message_pointer = "/errmsg",
        .codes = wecom_codes,
    },
    {
        .name = "feishu",
        .is_chinese = true,
        .signing = SIGNS_WITH_SECRET,
        .per_second = 1.5,
        .burst = 3,
        .compose = compose_feishu,
        .code_pointer = "/code",
        .message_pointer = "/msg",
        .codes = feishu_codes,
    },
    { .name = "slack", .per_second = 1, .burst = 1, .compose = compose_slack },
};

struct verdict robot_classify(const struct robot *robot, struct transfer *transfer)
{
    struct arena *arena = transfer->reply.arena;
    struct verdict verdict = verdict_from_status(transfer);

    if (robot->code_pointer == NULL || transfer->status == 0)
        return verdict;

    struct slice reply = json_or_repaired(arena, buf_slice(&transfer->reply));
    const char *code = json_find_text(arena, reply, robot->code_pointer);
    const char *message = json_find_text(arena, reply, robot->message_pointer);

    if (code == NULL && verdict.class == CLASS_NONE)
        return (struct verdict){ .class = CLASS_UNKNOWN,
                                 .error = "the reply is not from a chat robot; check the URL" };
    if (code == NULL || strcmp(code, "0") == 0)
        return verdict;

    verdict.class = verdict_class_of_code(robot->codes, code, CLASS_TRANSIENT);
    if (verdict.class != CLASS_TRANSIENT)
        verdict.blame = BLAME_ITEM;
    verdict.error = arena_printf(arena, "%.20s: %s", code,
                                 text_excerpt(arena, slice_of(message), MESSAGE_MAX_SIZE));
    return verdict;
}
