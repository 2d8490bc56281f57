/* provider.h - who carries a message. To add a type, write one file and add a row to
 * PROVIDER_TYPES. A provider is constant once read, and a type's functions touch no store, so any
 * thread. */
#ifndef MESSAGES_PROVIDERS_PROVIDER_H
#define MESSAGES_PROVIDERS_PROVIDER_H

#include "core/api/request.h"
#include "core/jobs/rules/destination.h"
#include "core/outbound/outbound.h"
#include "messages/templates/template.h"

#define PROVIDER_NAME_MAX_SIZE 64
#define PROVIDER_MAX_SETTING 2000
#define RECEIPT_MAX_VENDOR_ID 200
#define SETTING_PROVIDER_TEXT(usual) SETTING_TEXT(PROVIDER_MAX_SETTING, usual)

struct provider {
    const char *name;
    const char *tenant; /* NULL: it serves every tenant */
    const struct provider_type *type;
    unsigned channels; /* a bit for each */
    bool is_default;   /* not from the settings; it serves whoever has no other on its channel */
    int64_t timeout_ms;
    struct destination destination;   /* a stand-in's has no name */
    struct breaker receivers_breaker; /* for each host and URL of its webhooks */
    const char *hook_secret;          /* NULL if it takes no receipts */
    int64_t ask_after_ms; /* from an attempt with an unknown outcome to the first question */
    struct list secrets;  /* what its errors must not quote */
    const void *details;  /* the type's own settings */
};

/* A message on its way out. All of it is in `arena`, or constant. */
struct outgoing {
    struct arena *arena;
    const struct provider *provider;
    int64_t id;
    int64_t created_at;
    int64_t expires_at; /* 0: never */
    enum channel_id channel;
    const char *to;
    const char *national_to;

    /* Any of these may be NULL. */
    const char *reference;
    const char *text;
    const char *subject;
    const char *html;
    const char *payload;     /* of a webhook, as JSON */
    const char *template_id; /* the provider's own */

    struct list params; /* of text_pair */
    bool has_ordered_params;
    bool has_fallback;         /* If this attempt fails, another provider can be tried at once. */
    struct slice receiver_key; /* of a webhook */

    /* From the type's `judge`. */
    const char *vendor_id; /* by which receipts will name it, or NULL */
    bool has_opted_out;    /* the verdict is invalid_recipient, but only as the person has asked */
};

/* A vendor's word on a message. It has at least one of the two ids. */
struct receipt {
    const struct provider *provider;
    int64_t message_id;
    const char *vendor_id;
    enum message_state state; /* sent, delivered or undelivered */
    const char *error;        /* why it is undelivered; may be NULL */
};

/* Where a vendor's receipt has its parts, as JSON pointers. Only `status` is required. */
struct receipt_format {
    const char *list; /* This is where a push has its receipts, if not at the top. */
    const char *message_id;
    const char *vendor_id;
    const char *status;
    const char *code;
    const char *reason;

    const char *delivered; /* These two are patterns of statuses, for text_matches_any. */
    const char *undelivered;
    const char *reply; /* This is the body with which bida acknowledges a push. */
};

/* Asks a vendor whether it got a message, after an attempt whose outcome is unknown. */
struct status_query {
    size_t number; /* The first query about an attempt has the number 0. */
    struct arena *arena;
    const struct provider *provider;
    int64_t id;
    const char *to;
    int64_t started_at;
    int64_t ended_at;

    /* From the type's `read_query_reply`. A receipt without a message_id may be another message's.
     */
    struct list receipts;
    bool is_list_complete; /* the vendor has listed all that it took in that time */
};

struct provider_type {
    const char *name;
    enum channel_id channel;
    bool needs_template; /* it sends only wordings that the vendor has approved */
    bool has_account;    /* it can fail as a whole, and so has a health (jobs/health.h) */
    bool is_default;     /* it needs no settings, and serves whoever has no other on its channel */
    bool is_internal;    /* the settings cannot name it */
    bool only_prints;    /* It counts messages as sent although nobody gets them. */

    /* Whether the vendor could take the number for another. May be NULL. */
    bool (*may_misread_number)(const char *number);

    /* The type's own settings, and the function that reads them into the entry's arena and adds to
     * the provider's secrets. Both or neither may be NULL. */
    const struct setting *settings;
    const void *(*read_settings)(struct fields *entry, struct provider *provider);

    /* Fills in the transfer; the time-out is set already. NULL if the type reaches no server. */
    void (*compose)(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer);

    /* What came of the transfer. A type that reaches no server does its work here, unblocking. */
    struct verdict (*judge)(struct outgoing *outgoing, const struct transfer *transfer);

    /* May be NULL. Appends the receipts of a push, or refuses the request. */
    void (*read_receipts)(const struct provider *provider, struct request *request,
                          struct list *receipts);
    const struct receipt_format *receipt_format;

    /* Both or neither. A failed query leaves the question as it was. */
    void (*compose_query)(const struct status_query *query, int64_t now_ms,
                          struct transfer *transfer);
    void (*read_query_reply)(struct status_query *query, const struct transfer *transfer);
};

/* The row ROW(aliyun) stands for the constant aliyun_provider, in aliyun.c. */
#define PROVIDER_TYPES(ROW) \
    ROW(aliyun)             \
    ROW(tencent)            \
    ROW(qiniu)              \
    ROW(twilio)             \
    ROW(http)               \
    ROW(smtp)               \
    ROW(webhook)            \
    ROW(inbox)              \
    ROW(print)

#define DECLARE_PROVIDER_TYPE(name) extern const struct provider_type name##_provider;

PROVIDER_TYPES(DECLARE_PROVIDER_TYPE)

extern const struct setting provider_settings[];

/* Reads `providers`, and adds the stand-ins. If `may_print` and the setting is absent, one of the
 * type `print` takes each channel that it can. */
struct list providers_read_settings(struct fields *root, bool may_print);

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

/* Whether a template can hold an id that its vendor has given. */
bool provider_takes_templates(const struct provider *provider);

/* Whether it can send the message as that is addressed and worded. `template` is the message's, or
 * NULL. */
bool provider_can_send(struct arena *arena, const struct provider *provider,
                       const struct message *message, const struct template *template);

#endif
