/* The SMS gateways, Aliyun and a mail server. Each notes what it has really taken, and the SMS
 * vendors push receipts: early, late and twice. */
#include "workloads/messages.h"

#include <glib.h>

#define HOOK_SECRET "a-long-enough-hook-secret"

/* A message's text starts with this and its number. */
#define MARK "no."

struct vendor {
    struct peer peer; /* first, for vendor_of */
    const char *name;
    bool is_aliyun;
    bool is_used;
    bool lacks_credit;
    struct list taken; /* of struct receipt */
};

static struct vendor vendors[] = {
    { .peer.host = "main.example", .name = "main" },
    { .peer.host = "aliyun.example", .name = "ali", .is_aliyun = true },
    { .peer.host = "spare.example", .name = "spare" },
};

static struct vendor *vendor_of(struct peer *peer)
{
    return (struct vendor *)peer;
}

static const char *parameter(const struct peer_request *request, const char *name)
{
    const char *found = strstr(request->url, TEXT("%s=", name));
    const char *value = found == NULL ? "" : found + strlen(name) + 1;

    return text_percent_decode(run_arena(), (struct slice){ value, strcspn(value, "&") });
}

/* Returns NULL if the request is no send. */
static struct sent_message *message_of(const struct peer_request *request)
{
    const char *mark =
        strstr(TEXT("%s %s", parameter(request, "TemplateParam"), shown(request->body)), MARK);

    return mark == NULL ? NULL
                        : sent_message_numbered(g_ascii_strtoll(mark + strlen(MARK), NULL, 10));
}

static void on_start(struct peer *peer, const struct peer_request *request)
{
    struct sent_message *message = message_of(request);

    (void)peer;
    if (message != NULL)
        sent_message_check_start(message);
}

struct receipt {
    const struct vendor *vendor;
    struct sent_message *message;
    const char *message_id;
    bool is_delivered;
};

static const char *body_of(const struct receipt *receipt)
{
    if (!receipt->vendor->is_aliyun)
        return TEXT("{'id': '%s', 'status': '%s'}", receipt->message_id,
                    receipt->is_delivered ? "delivered" : "undelivered");

    /* Some receipts have only the vendor's own id. */
    return TEXT("[{'out_id': '%s', 'biz_id': 'biz%s', 'success': %s, 'err_code': 'X'}]",
                receipt->message->number % 2 == 0 ? receipt->message_id : "", receipt->message_id,
                receipt->is_delivered ? "true" : "false");
}

static void push_receipt(void *context)
{
    const struct receipt *receipt = context;
    bool names_message = !receipt->vendor->is_aliyun || receipt->message->number % 2 == 0;

    sim_sleep_ms(random_scale(1, 10 * MINUTE_MS));
    post(TEXT("/v1/hooks/%s/" HOOK_SECRET, receipt->vendor->name), body_of(receipt));
    if (receipt->is_delivered && names_message)
        receipt->message->is_delivery_confirmed = true;
}

static void take(struct vendor *vendor, struct sent_message *message, const char *message_id)
{
    struct receipt *receipt = NEW(receipt);

    message->times_taken++;
    list_append(&vendor->taken, receipt);
    *receipt = (struct receipt){ vendor, message, message_id, random_percent(75) };
    for (int64_t copies = random_below(3); copies > 0; copies--)
        fiber_start(FIBER_OF_STORY, TEXT("receipt %" PRId64, message->number), push_receipt,
                    receipt);
}

static struct peer_reply handle_at_gateway(struct peer *peer, const struct peer_request *request)
{
    struct sent_message *message = message_of(request);

    if (vendor_of(peer)->lacks_credit)
        return (struct peer_reply){ .status = 402 };
    if (codes_deliver(text_at(request->body, "/content")))
        return (struct peer_reply){ .status = 200, .body = "OK" };
    if (message->customer->is_unreachable)
        return (struct peer_reply){ .status = 400, .body = "{'error_class': 'invalid_recipient'}" };
    if (message->has_bad_content)
        return (struct peer_reply){ .status = 400,
                                    .body =
                                        "{'error_class': 'content', 'error_msg': 'a bad word'}" };
    if (random_percent(5))
        return (struct peer_reply){ .status = 200, .body = "{'code': -1}" };

    take(vendor_of(peer), message, text_at(request->body, "/id"));
    return (struct peer_reply){ .status = 200, .body = "OK" };
}

static struct peer_reply list_sends(const struct vendor *vendor, const char *phone)
{
    struct buf sends = buf_in(run_arena());

    LIST_EACH (struct receipt, taken, &vendor->taken) {
        if (strcmp(taken->message->customer->phone, phone) == 0)
            buf_printf(&sends, "%s{'OutId': '%s', 'SendStatus': 1}", sends.size == 0 ? "" : ",",
                       taken->message_id);
    }
    return (struct peer_reply){
        .status = 200,
        .body = TEXT("{'Code': 'OK', 'SmsSendDetailDTOs': {'SmsSendDetailDTO': [%s]}}",
                     buf_text(&sends))
    };
}

static const char *refusal_at_aliyun(const struct vendor *vendor,
                                     const struct sent_message *message)
{
    if (vendor->lacks_credit)
        return random_percent(50) ? "isv.AMOUNT_NOT_ENOUGH" : "isv.A_NEW_REFUSAL";
    if (message->customer->is_unreachable)
        return "isv.MOBILE_NUMBER_ILLEGAL";
    if (message->has_bad_content)
        return "isv.SMS_CONTENT_ILLEGAL";
    if (random_percent(5))
        return random_percent(80) ? "isv.BUSINESS_LIMIT_CONTROL" : "Throttling.User";
    return NULL;
}

static struct peer_reply handle_at_aliyun(struct peer *peer, const struct peer_request *request)
{
    struct sent_message *message = message_of(request);

    if (codes_deliver(parameter(request, "TemplateParam")))
        return (struct peer_reply){ .status = 200, .body = "{'Code': 'OK'}" };
    if (message == NULL)
        return list_sends(vendor_of(peer), parameter(request, "PhoneNumber"));

    const char *refusal = refusal_at_aliyun(vendor_of(peer), message);
    const char *id = parameter(request, "OutId");

    if (refusal != NULL)
        return (struct peer_reply){ .status = 200, .body = TEXT("{'Code': '%s'}", refusal) };
    take(vendor_of(peer), message, id);
    return (struct peer_reply){ .status = 200,
                                .body = TEXT("{'Code': 'OK', 'BizId': 'biz%s'}", id) };
}

static struct peer_reply handle_mail(struct peer *peer, const struct peer_request *request)
{
    struct sent_message *message = message_of(request);

    (void)peer;
    if (message->has_bad_content)
        return (struct peer_reply){ .status = 554, .body = "this looks like spam" };
    message->times_taken++;
    return (struct peer_reply){ .status = 250, .body = "OK" };
}

static void add_vendor(struct vendor *vendor)
{
    const char *type = vendor->is_aliyun
                           ? "aliyun, access_key_id: id, access_key_secret: secret, sign_name: Shop"
                           : "http";

    vendor->is_used = true;
    vendor->taken = list_in(run_arena());
    vendor->peer.on_start = on_start;
    vendor->peer.handle = vendor->is_aliyun ? handle_at_aliyun : handle_at_gateway;
    network_add(&vendor->peer);
    settings_add_entry(
        "providers",
        "{name: %s, type: %s, url: \"http://%s\", price_per_1000: 1000, hook_secret: " HOOK_SECRET
        "%s}",
        vendor->name, type, vendor->peer.host, random_percent(20) ? ", rate: 3" : "");
}

void vendors_configure(void)
{
    static struct peer mail_server = { .host = "mail.example",
                                       .on_start = on_start,
                                       .handle = handle_mail };
    int64_t first = random_below(COUNT_OF(vendors));

    for (int64_t i = 0, count = random_between(1, COUNT_OF(vendors)); i < count; i++)
        add_vendor(&vendors[(first + i) % (int64_t)COUNT_OF(vendors)]);
    network_add(&mail_server);
    settings_add_entry("providers",
                       "{type: smtp, url: \"smtps://mail.example\", from: shop@shop.example}");
}

static void run_out_of_credit(void *context)
{
    struct vendor *vendor = context;

    vendor->lacks_credit = true;
    sim_sleep_ms(random_scale(SECOND_MS, 3 * HOUR_MS));
    vendor->lacks_credit = false;
}

static void pause_for_a_while(void *context)
{
    const struct vendor *vendor = context;

    post(TEXT("/v1/providers/%s/pause", vendor->name), NULL);
    sim_sleep_ms(random_scale(SECOND_MS, HOUR_MS));
    post(TEXT("/v1/providers/%s/resume", vendor->name), NULL);
}

void vendors_start(void)
{
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (vendors[i].is_used && random_percent(30))
            story_start(TEXT("%s's credit", vendors[i].name), run_out_of_credit, &vendors[i]);
        if (vendors[i].is_used && random_percent(20))
            story_start(TEXT("%s's pause", vendors[i].name), pause_for_a_while, &vendors[i]);
    }
}

const char *vendors_template_ids(void)
{
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        if (vendors[i].is_used && vendors[i].is_aliyun)
            return TEXT("{'%s': {'id': 'SMS_1'}}", vendors[i].name);
    }
    return "{}";
}
