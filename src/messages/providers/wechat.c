/* The provider types `wechat`, for an official account's template messages, and `wechat_mini`, for
 * a mini program's subscribe messages. wechat_events.c reads their events. */
#include "messages/providers/wechat.h"

#include "base/crypto.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/templates/typed_values.h"

#define STALE_TOKEN "40001 40014 42001"
#define TOKEN_MAX_SIZE 2048
#define TOKEN_LONGEST_S 7200

/* An openid that WeChat does not know (40003) may only belong to another of the shop's apps, and
 * someone who does not follow (43004) may follow again. So no code suppresses anybody. */
static const struct code_class classes[] = {
    { "-1", CLASS_TRANSIENT },
    { "45009", CLASS_BALANCE },
    { STALE_TOKEN " 41001 40164 48001 48004 50002", CLASS_AUTH },
    { "45011 40251 43108", CLASS_RATE_LIMITED },
    { "40003 43004 43019 43101", CLASS_PERMANENT },
    { "40037 47001 47003 41030 40165 45168 40249 40250 40252 43107 43116", CLASS_CONTENT },
    { 0 },
};

static const struct refusal_codes codes = { classes, "43108", "" };

/* Any other refusal of a login is about the account: its id, its secret or its list of addresses.
 */
static const struct code_class login_classes[] = {
    { "-1", CLASS_TRANSIENT },
    { "45009 45011", CLASS_RATE_LIMITED },
    { 0 },
};

static const char *const program_states[] = { "formal", "trial", "developer" };

#define COMMON_SETTINGS                                                                            \
    { "app_id", "The AppID in WeChat's console.", SETTING_PROVIDER_TEXT(NULL) },                   \
        { "app_secret", "The AppSecret in WeChat's console.", SETTING_PROVIDER_TEXT(NULL) },       \
        { "token", "The Token with which WeChat signs its events.", SETTING_PROVIDER_TEXT(NULL) }, \
        { "aes_key", "The EncodingAESKey, if WeChat encrypts its events.",                         \
          SETTING_PROVIDER_TEXT(NULL) },                                                           \
    {                                                                                              \
        "url", "The address of WeChat's API.", SETTING_URL("https://api.weixin.qq.com")            \
    }

static const struct setting official_settings[] = {
    COMMON_SETTINGS,
    { "mini_app_id", "The AppID of the mini program that a link to a page opens.",
      SETTING_PROVIDER_TEXT(NULL) },
    { 0 },
};

static const struct setting mini_settings[] = {
    COMMON_SETTINGS,
    { "miniprogram_state", "The version of the mini program that a message opens.",
      SETTING_CHOICE(program_states, 0) },
    { 0 },
};

static void read_event_settings(struct fields *entry, struct wechat_account *account,
                                struct provider *provider)
{
    const char *aes_key = setting_text(entry, "aes_key");

    if (provider->hook_secret != NULL || aes_key != NULL || fields_has(entry, "token")) {
        account->token = vendor_read_secret(entry, "token", provider);
        fields_require(entry, "hook_secret");
    }
    if (aes_key == NULL)
        return;

    account->aes_key = base64_decode(entry->arena, arena_printf(entry->arena, "%s=", aes_key));
    if (account->aes_key.size != AES_KEY_SIZE)
        fields_refuse(entry, "aes_key", "must be the 43 letters and digits of the EncodingAESKey");
}

static struct wechat_account *read_account(struct fields *entry, struct provider *provider)
{
    struct wechat_account *account = arena_zalloc(entry->arena, sizeof *account);

    account->endpoint = vendor_read_endpoint(entry);
    account->app_id = vendor_read_required(entry, "app_id");
    account->app_secret = vendor_read_secret(entry, "app_secret", provider);
    read_event_settings(entry, account, provider);

    provider->login_name =
        arena_printf(entry->arena, "%s %s", account->endpoint.base, account->app_id);
    return account;
}

static const void *read_official_settings(struct fields *entry, struct provider *provider)
{
    struct wechat_account *account = read_account(entry, provider);

    account->mini_app_id = setting_text(entry, "mini_app_id");
    return account;
}

static const void *read_mini_settings(struct fields *entry, struct provider *provider)
{
    struct wechat_account *account = read_account(entry, provider);

    account->program_state = program_states[setting_int(entry, "miniprogram_state")];
    return account;
}

/* A stable token is the same for everyone who asks, so the shop's own code can fetch it too.
 * Forcing a refresh would end theirs. */
static void compose_login(const struct provider *provider, struct transfer *transfer)
{
    const struct wechat_account *account = provider->details;
    struct arena *arena = transfer->reply.arena;
    struct buf body = buf_in(arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "grant_type", "client_credential");
    json_put_text(&body, "appid", account->app_id);
    json_put_text(&body, "secret", account->app_secret);
    json_end_object(&body);

    vendor_add_header(transfer, "Content-Type", JSON_CONTENT_TYPE);
    transfer->url = arena_printf(arena, "%s/cgi-bin/stable_token", account->endpoint.base);
    transfer->body = buf_slice(&body);
}

static struct verdict judge_login(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct arena *arena = outgoing->arena;
    struct slice reply = vendor_reply(transfer);
    const char *token = json_find_text(arena, reply, "/access_token");
    const char *code = json_find_text(arena, reply, "/errcode");
    int64_t seconds = json_find_int(arena, reply, "/expires_in");

    if (token != NULL && *token != '\0' && strlen(token) <= TOKEN_MAX_SIZE && seconds > 0) {
        outgoing->access_token = token;
        outgoing->token_ttl_ms = min_i64(seconds, TOKEN_LONGEST_S) * SECOND_MS;
        return (struct verdict){ .class = CLASS_NONE };
    }

    enum error_class class =
        code == NULL ? CLASS_TRANSIENT : verdict_class_of_code(login_classes, code, CLASS_AUTH);
    struct verdict refusal =
        vendor_refusal(outgoing, transfer, &codes, code, json_find_text(arena, reply, "/errmsg"));

    return (struct verdict){
        .class = class,
        .blame = class == CLASS_TRANSIENT ? BLAME_UNAVAILABLE : BLAME_ACCOUNT,
        .error = arena_printf(arena, "cannot get an access token: %s", refusal.error),
    };
}

static bool is_url(const char *link)
{
    return strstr(link, "://") != NULL && strcspn(link, ":") < strcspn(link, "/?");
}

static struct buf begin_message(const struct outgoing *outgoing)
{
    struct buf body = buf_in(outgoing->arena);

    json_begin_object(&body, NULL);
    json_put_text(&body, "touser", outgoing->to);
    json_put_text(&body, "template_id", outgoing->template_id);

    json_begin_object(&body, "data");
    LIST_EACH (struct text_pair, param, &outgoing->params) {
        json_put_name(&body, slice_of(param->name));
        json_begin_object(&body, NULL);
        json_put_text(&body, "value", typed_value_fitted(outgoing->arena, param));
        json_end_object(&body);
    }
    json_end_object(&body);
    return body;
}

static void end_message(const struct outgoing *outgoing, struct buf *body, const char *kind,
                        struct transfer *transfer)
{
    const struct wechat_account *account = outgoing->provider->details;

    json_end_object(body);
    vendor_add_header(transfer, "Content-Type", JSON_CONTENT_TYPE);
    transfer->url = arena_printf(outgoing->arena, "%s/cgi-bin/message/%s/send?access_token=%s",
                                 account->endpoint.base, kind,
                                 outbound_escape(outgoing->arena, outgoing->access_token));
    transfer->body = buf_slice(body);
}

static void compose_official(const struct outgoing *outgoing, int64_t now_ms,
                             struct transfer *transfer)
{
    const struct wechat_account *account = outgoing->provider->details;
    const char *link = outgoing->extras.link;
    struct buf body = begin_message(outgoing);

    (void)now_ms;

    /* WeChat drops a repeat of this id for ten minutes. */
    json_put_text(&body, "client_msg_id", vendor_decimal(outgoing->arena, outgoing->id));
    if (link != NULL && is_url(link)) {
        json_put_text(&body, "url", link);
    } else if (link != NULL) {
        json_begin_object(&body, "miniprogram");
        json_put_text(&body, "appid", account->mini_app_id);
        json_put_text(&body, "pagepath", link + strspn(link, "/"));
        json_end_object(&body);
    }
    end_message(outgoing, &body, "template", transfer);
}

static void compose_mini(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct wechat_account *account = outgoing->provider->details;
    const char *link = outgoing->extras.link;
    struct buf body = begin_message(outgoing);

    (void)now_ms;
    json_put_text(&body, "miniprogram_state", account->program_state);
    if (link != NULL && !is_url(link))
        json_put_text(&body, "page", link + strspn(link, "/"));
    end_message(outgoing, &body, "subscribe", transfer);
}

static const char *official_extras_fault(struct arena *arena, const struct provider *provider,
                                         const struct extras *extras)
{
    const struct wechat_account *account = provider->details;

    (void)arena;
    if (extras->link == NULL || is_url(extras->link) || account->mini_app_id != NULL)
        return NULL;
    return "needs a \"link\" that starts with https://, or the setting mini_app_id to open a page";
}

/* A parcel's notice links to its tracking page by default, and goes without that here. */
static const char *mini_extras_fault(struct arena *arena, const struct provider *provider,
                                     const struct extras *extras)
{
    (void)arena;
    (void)provider;
    if (extras->link == NULL || !is_url(extras->link) || extras->cuts_values)
        return NULL;
    return "needs a \"link\" that is a page of the mini program, such as pages/order?id=1";
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    static const struct answer_format format = {
        .status = "/errcode",
        .reason = "/errmsg",
        .vendor_id = "/msgid",
        .accepted = "0",
        .codes = &codes,
    };
    const char *code = json_find_text(outgoing->arena, vendor_reply(transfer), format.status);

    outgoing->is_token_stale = code != NULL && text_matches_any(STALE_TOKEN, code);
    return vendor_judge(outgoing, transfer, &format);
}

const struct provider_type wechat_provider = {
    .name = "wechat",
    .channel = CHANNEL_WECHAT,
    .needs_template = true,
    .has_account = true,
    .extras_fault = official_extras_fault,
    .settings = official_settings,
    .read_settings = read_official_settings,
    .compose = compose_official,
    .judge = judge,
    .compose_login = compose_login,
    .judge_login = judge_login,
    .read_push = wechat_read_push,
    .receipt_format = &wechat_template_receipts,
};

const struct provider_type wechat_mini_provider = {
    .name = "wechat_mini",
    .channel = CHANNEL_WECHAT,
    .needs_template = true,
    .has_account = true,
    .extras_fault = mini_extras_fault,
    .settings = mini_settings,
    .read_settings = read_mini_settings,
    .compose = compose_mini,
    .judge = judge,
    .compose_login = compose_login,
    .judge_login = judge_login,
    .read_push = wechat_read_push,
    .receipt_format = &wechat_subscribe_receipts,
};
