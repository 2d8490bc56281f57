/* provider.h - the services that send messages. Any thread, as a provider is constant once read and
 * a type's functions use no store. To add a type, write one file and a row of PROVIDER_TYPES. */
#ifndef MESSAGES_PROVIDERS_PROVIDER_H
#define MESSAGES_PROVIDERS_PROVIDER_H

#include "core/api/request.h"
#include "core/jobs/rules/destination.h"
#include "core/outbound/outbound.h"
#include "messages/cost/charge.h"
#include "messages/records/extras.h"
#include "messages/templates/template.h"

#define PROVIDER_NAME_MAX_SIZE 64
#define PROVIDER_MAX_SETTING 2000
#define RECEIPT_MAX_VENDOR_ID 200
#define INBOUND_MAX_TEXT (8 * KIB)
#define SETTING_PROVIDER_TEXT(usual) SETTING_TEXT(PROVIDER_MAX_SETTING, usual)

struct provider {
    const char *name;
    const char *tenant; /* If it is NULL, the provider serves every tenant. */
    const struct provider_type *type;
    unsigned channels; /* It has one bit for each channel. */
    bool is_default;   /* It is built in, and serves tenants with no other on its channel. */
    int64_t timeout_ms;
    struct destination destination;   /* It has no name if the provider is a default one. */
    struct breaker receivers_breaker; /* It applies to each host and URL of its webhooks. */
    const char *hook_secret;          /* It is NULL if the provider takes no receipts. */
    int64_t ask_after_ms;             /* This is the delay before the first status query. */
    struct list prices;               /* They are as prices.h describes. */
    const char *signature;            /* The vendor adds it to mainland texts. It may be NULL. */
    const char *public_url;           /* It is the top-level setting, or NULL. */
    const char *login_name;           /* If it logs in, this tells its account from any other. */
    struct list secrets;              /* Its errors must not quote these. */
    const void *details;              /* These are the settings of its type. */
};

/* This is a message as one attempt sends it. All of it is in `arena`, or constant. */
struct outgoing {
    struct arena *arena;
    const struct provider *provider;
    int64_t id;
    int64_t created_at;
    int64_t expires_at; /* 0 means never. */
    enum channel_id channel;
    const char *recipient; /* This is the stored spelling, with any prefix of its channel. */
    const char *to;        /* This is the spelling for the vendor, without that prefix. */
    const char *national_to;

    /* Any of these may be NULL. */
    const char *reference;
    const char *text;
    const char *subject;
    const char *html;
    const char *payload;     /* A webhook has this JSON. */
    const char *template_id; /* This is the vendor's own id. */

    const char *unsubscribe_url;
    const char *access_token;

    struct extras extras;
    struct list copies;    /* These addresses get the e-mail too. */
    struct engine *engine; /* It reads the attachments. */
    int64_t timeout_ms;
    bool is_promotion;

    struct list params; /* The items are text_pair. */
    bool has_ordered_params;
    bool has_fallback;         /* If this attempt fails, another provider can be tried at once. */
    struct slice receiver_key; /* A webhook is signed with it. */
    struct charge charge;      /* It is all zeros if the channel has no segments. */

    /* The type's `judge` sets these. */
    int64_t segments;      /* This is the vendor's own count, or 0. */
    const char *vendor_id; /* Receipts will use this id. It may be NULL. */
    bool has_opted_out;    /* The verdict is invalid_recipient only because of an opt-out. */
    bool is_token_stale;
    struct list refused_copies; /* Each is an address and the server's reply, as one text. */

    /* The type's `judge_login` sets this, and the `access_token`. */
    int64_t token_ttl_ms;
};

/* A receipt is a vendor's report on a message. It has at least one of the two ids. */
struct receipt {
    const struct provider *provider;
    int64_t message_id;
    const char *vendor_id;
    enum message_state state; /* It is sent, delivered or undelivered. */
    const char *error;        /* It says why the message is undelivered, and may be NULL. */
    int64_t segments;         /* This is the vendor's own count, or 0. */
};

/* A vendor may itself stop all messages to a customer who asks for that, and start them again. */
enum reply_effect {
    REPLY_HAS_NO_EFFECT,
    REPLY_STOPS,
    REPLY_STARTS,
};

/* This is a text that a customer has written back. */
struct inbound_text {
    const char *from;    /* It is spelt as the vendor has it. */
    const char *country; /* It is the vendor's calling code for national numbers, or NULL. */
    const char *text;
    const char *vendor_id; /* It may be NULL. */
    int64_t date_ms;       /* It is 0 if the vendor does not say. */
    enum reply_effect effect;
};

/* This is what one request to a provider's hook has brought. */
struct provider_push {
    const struct provider *provider;
    struct list receipts;
    struct list texts; /* The items are struct inbound_text. */
    bool has_unreadable_item;
    const char *answer; /* This is the body with which bida acknowledges it. */
};

/* These JSON pointers locate the parts of an inbound text. The first two are required. */
struct inbound_format {
    const char *from;
    const char *text;
    const char *calling_code; /* of `from` */
    const char *vendor_id;
    const char *time; /* in Unix seconds, or else a date and a time in Beijing */

    const char *marker; /* If it is set, an item is a text only where this is `marker_value`. */

    const char *marker_value;
    const char *country; /* It is no pointer, but as in struct inbound_text. */
};

enum push_encoding {
    PUSH_JSON,
    PUSH_FORM,  /* Its fields count as the members of one object. */
    PUSH_QUERY, /* So do those of this GET's query. */
};

/* These JSON pointers locate the parts of a vendor's receipt. Only `status` is required. */
struct receipt_format {
    const char *list; /* This is where a push has its receipts, if not at the top. */
    const char *message_id;
    const char *vendor_id;
    const char *status;
    const char *code;
    const char *reason;
    const char *segments;

    const char *delivered; /* These three are patterns of statuses, for text_matches_any. */
    const char *undelivered;
    const char *pending; /* It may be NULL. These say nothing, even if `undelivered` is "*". */

    enum push_encoding encoding;
    bool is_checked_by_get; /* The vendor tests the hook's URL with a GET. */
    const char *reply;      /* This is the body with which bida acknowledges a push. */
};

/* A query asks a vendor whether it got a message, after an attempt with an unknown outcome. */
struct status_query {
    size_t number; /* The first query about an attempt has the number 0. */
    struct arena *arena;
    const struct provider *provider;
    int64_t id;
    const char *to;
    int64_t started_at;
    int64_t ended_at;

    /* `read_query_reply` sets these. A receipt without a message_id may be another message's. */
    struct list receipts;
    bool is_list_complete; /* The vendor has listed all that it accepted in that time. */
};

struct provider_type {
    const char *name;
    enum channel_id channel; /* A type that leaves it out sends SMS. */
    bool needs_template;     /* It sends only templates that the vendor has approved. */
    bool takes_only_text;    /* It has no templates of its own. */
    bool is_mainland_only;   /* It sends only to numbers in mainland China. */
    bool has_account;        /* It can fail as a whole, and so has a health. */
    bool is_default;         /* It needs no settings, and serves tenants that have no other. */
    bool is_internal;        /* The settings cannot name it. */
    bool only_prints;        /* It counts messages as sent although nobody gets them. */

    /* Returns whether the vendor could take the number for a different one. It may be NULL. */
    bool (*may_misread_number)(const char *number);

    /* Returns why it cannot send a message with these extras, as a phrase, or NULL. It may be NULL.
     */
    const char *(*extras_fault)(struct arena *arena, const struct provider *provider,
                                const struct extras *extras);

    /* These define and read the type's own settings, and add to the provider's secrets. The result
     * lives in the entry's arena. A type without settings has neither. */
    const struct setting *settings;
    const void *(*read_settings)(struct fields *entry, struct provider *provider);

    /* Fills in the transfer, whose timeout is set. It is NULL if the type contacts no server. */
    void (*compose)(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer);

    /* Judges the transfer. A type that contacts no server works here, and must not block. */
    struct verdict (*judge)(struct outgoing *outgoing, const struct transfer *transfer);

    /* These get an access token, for a type whose `read_settings` sets the provider's `login_name`.
     * Nothing has been sent yet, so a verdict must not be of the class unknown. */
    void (*compose_login)(const struct provider *provider, struct transfer *transfer);
    struct verdict (*judge_login)(struct outgoing *outgoing, const struct transfer *transfer);

    /* Fills in the push, or refuses the request. Set the first two of these, or none. */
    void (*read_push)(struct provider_push *push, struct request *request);
    const struct receipt_format *receipt_format;
    const struct inbound_format *inbound_format;

    /* A type has both or neither. A transfer that failed leaves the query unchanged. */
    void (*compose_query)(const struct status_query *query, int64_t now_ms,
                          struct transfer *transfer);
    void (*read_query_reply)(struct status_query *query, const struct transfer *transfer);
};

/* The row ROW(aliyun) stands for the constant aliyun_provider, in aliyun.c. */
#define PROVIDER_TYPES(ROW) \
    ROW(aliyun)             \
    ROW(tencent)            \
    ROW(qiniu)              \
    ROW(huawei)             \
    ROW(volcengine)         \
    ROW(baidu)              \
    ROW(yunpian)            \
    ROW(chuanglan)          \
    ROW(submail)            \
    ROW(ronglian)           \
    ROW(twilio)             \
    ROW(http)               \
    ROW(smtp)               \
    ROW(wechat)             \
    ROW(wechat_mini)        \
    ROW(webhook)            \
    ROW(inbox)              \
    ROW(print)

#define DECLARE_PROVIDER_TYPE(name) extern const struct provider_type name##_provider;

PROVIDER_TYPES(DECLARE_PROVIDER_TYPE)

extern const struct setting provider_settings[];

/* Reads `providers`, and adds the default ones. If `may_print` is set and the setting is absent, a
 * provider of the type `print` takes each channel that it can. `public_url` may be NULL. */
struct list providers_read_settings(struct fields *root, bool may_print, const char *public_url);

static inline bool provider_serves(const struct provider *provider, const char *tenant)
{
    return provider->tenant == NULL || strcmp(provider->tenant, tenant) == 0;
}

static inline bool provider_has_channel(const struct provider *provider, enum channel_id channel)
{
    return (provider->channels & 1U << channel) != 0;
}

static inline bool provider_may_misread_number(const struct provider *provider, const char *number)
{
    return provider->type->may_misread_number != NULL && provider->type->may_misread_number(number);
}

/* Returns whether a template can hold an id that this provider's vendor has given. */
bool provider_takes_templates(const struct provider *provider);

/* Returns whether it accepts this recipient and content. `template` is the message's, or NULL. */
bool provider_can_send(struct arena *arena, const struct provider *provider,
                       const struct message *message, const struct template *template);

/* Returns why it cannot send the message's link or sender, as a phrase, or NULL. */
const char *provider_extras_fault(struct arena *arena, const struct provider *provider,
                                  const struct message *message);

/* Returns whether it can send to this recipient at all. */
bool provider_reaches(const struct provider *provider, const char *recipient);

bool provider_bills_segments(const struct provider *provider);

/* Returns what the provider will bill the message as, or 0 if its channel has no segments. */
int64_t provider_count_segments(struct arena *arena, const struct provider *provider,
                                const struct message *message);

#endif
