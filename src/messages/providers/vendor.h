/* vendor.h - what the types of provider have in common. Private to providers/; any thread. */
#ifndef MESSAGES_PROVIDERS_VENDOR_H
#define MESSAGES_PROVIDERS_VENDOR_H

#include "messages/providers/provider.h"

#define JSON_CONTENT_TYPE "application/json"

/* Only this many bytes of a vendor's explanation are kept. */
#define REASON_EXCERPT_SIZE 300

/* Chinese vendors give and take times in Beijing. */
#define BEIJING_OFFSET_MS (8 * HOUR_MS)

/* This is China's calling code. Chinese vendors want mainland numbers without it. */
#define CHINA "86"

/* Reads a required setting. It may go in a header, so it cannot hold a line break. */
const char *vendor_read_required(struct fields *entry, const char *name);

/* Does the same for a setting that errors must not quote. */
const char *vendor_read_secret(struct fields *entry, const char *name, struct provider *provider);

struct endpoint {
    const char *base; /* It has no slash at the end. */
    struct url url;
};

/* Reads `url`, which replaces the vendor's own endpoint. */
struct endpoint vendor_read_endpoint(struct fields *entry);

/* Reads `public_url`, and returns the address of the provider's hook, or NULL if it has none. */
const char *vendor_read_hook_url(struct fields *entry, const struct provider *provider);

/* Returns the path that a request has, if `path` is appended to the endpoint. */
const char *vendor_target(struct arena *arena, const struct endpoint *endpoint, const char *path);

bool vendor_is_abroad(const struct outgoing *outgoing);

/* Returns a mainland number without its calling code, and any other as E.164. */
const char *vendor_number(const struct outgoing *outgoing);

/* Returns the text with the provider's signature, for a vendor that does not add it. */
const char *vendor_signed_text(const struct outgoing *outgoing);

/* Writes the params as an array, for a vendor that takes them by position. */
void vendor_put_values(struct buf *out, const char *name, const struct outgoing *outgoing);

void vendor_add_header(struct transfer *transfer, const char *name, const char *value);

/* `headers` are text_pair. */
void vendor_add_headers(struct transfer *transfer, const struct list *headers);

/* Returns the reply's body, if it is complete and is JSON. */
struct slice vendor_reply(const struct transfer *transfer);

/* Makes a vendor's reason safe to store: short, and with no quote of the message or a secret. */
const char *vendor_redact(const struct outgoing *outgoing, const char *reason);

/* This classifies a vendor's error codes. */
struct refusal_codes {
    const struct code_class *classes;
    const char *about_one_message; /* These rate_limited codes are not about the whole account. */
    const char *opt_outs;          /* These invalid_recipient codes mean an opt-out. */
};

/* Judges a reply that did not accept the message. `code` and `reason` may be NULL. A code that is
 * not in the table is judged by the HTTP status, and is transient inside a 2xx. */
struct verdict vendor_refusal(struct outgoing *outgoing, const struct transfer *transfer,
                              const struct refusal_codes *codes, const char *code,
                              const char *reason);

/* These JSON pointers locate the parts of a vendor's answer to a send. */
struct answer_format {
    const char *status;
    const char *code; /* It is NULL if the status is the code. */
    const char *reason;
    const char *vendor_id;
    const char *segments; /* It may be NULL. */

    const char *accepted; /* This is the status of a success. */
    const struct refusal_codes *codes;
};

struct verdict vendor_judge(struct outgoing *outgoing, const struct transfer *transfer,
                            const struct answer_format *format);

/* Blames an unknown refusal on the message if `reason`, which may be NULL, names a recipient or a
 * template. Otherwise it returns BLAME_ODD_REFUSAL. */
enum blame vendor_blame_for_unknown(const struct outgoing *outgoing, const char *reason);

/* Formats a time with strftime, in UTC. */
const char *vendor_time(struct arena *arena, const char *format, int64_t at_ms)
    __attribute__((format(strftime, 2, 0)));

const char *vendor_decimal(struct arena *arena, int64_t id);

/* vendor_reports.c reads what vendors report. */

/* Returns the vendor's count of segments, or 0. `pointer` may be NULL. */
int64_t vendor_read_segments(struct arena *arena, struct slice json, const char *pointer);

/* Adds one receipt or inbound text to the push, or notes that the item is neither. */
void vendor_read_pushed_item(struct provider_push *push, struct slice item);

/* Adds each item of a list, or refuses the request. One object counts as a list. */
void vendor_read_pushed_items(struct provider_push *push, struct request *request,
                              struct slice items);

/* This is the `read_push` of a type that its formats describe in full. */
void vendor_read_push(struct provider_push *push, struct request *request);

/* Adds to the query those of the vendor's `sends` that are, or may be, about its message. */
void vendor_read_sends(struct status_query *query, struct slice sends,
                       const struct receipt_format *format);

/* body_template.c renders the request body of an `http` provider. The template is a JSON object
 * whose strings may hold fields such as {{phone}}. In JSON, a string that is only {{params}}
 * becomes an object, and one that is only {{template_id}} may become null. */

enum body_format {
    BODY_JSON,
    BODY_FORM, /* The object must then be flat. */
};

/* Refuses the field `name` if the template cannot be rendered or leaves the text out. Its strings
 * without fields may be passwords, and are added to `constants`. */
void body_template_check(struct fields *entry, const char *name, struct slice body_template,
                         enum body_format format, struct list *constants);

/* A value that is filled in is never searched for {{fields}} again. */
struct slice body_template_render(struct arena *arena, struct slice body_template,
                                  enum body_format format, const struct outgoing *outgoing);

/* gateway_reply.c guesses what a gateway's 2xx means, if the settings do not say. It takes a reply
 * as accepted or refused only if nearly all gateways would mean that by it. */

enum reply_meaning {
    REPLY_NO_SIGNAL, /* One field says nothing about the outcome. */
    REPLY_ACCEPTED,
    REPLY_REFUSED,
    REPLY_UNCLEAR,
    REPLY_MEANING_COUNT,
};

/* `text` is the body, as trimmed UTF-8. The result is never REPLY_NO_SIGNAL. */
enum reply_meaning gateway_reply_read(struct arena *arena, const char *text);

/* request_signing.c signs a request in the way that each SMS vendor demands. */

struct access_key {
    const char *id;
    const char *secret;
};

/* Aliyun signs a POST with no body by ACS3-HMAC-SHA256. Both lists hold text_pair, in any order.
 * The names of the headers are in lower case. */
struct aliyun_request {
    const char *path;
    struct list query;
    struct list headers;
};

/* Returns the query string in the form that is signed, which can also be sent. */
const char *aliyun_query(struct arena *arena, const struct list *query);

/* This, tencent_sign, qiniu_sign and basic_authorization return an Authorization header's value. */
const char *aliyun_sign(struct arena *arena, struct access_key key,
                        const struct aliyun_request *request);

/* Tencent Cloud signs a POST by TC3-HMAC-SHA256. */
struct tencent_request {
    const char *service;
    const char *host;
    const char *path;
    const char *content_type;
    struct slice body;
    int64_t at_s;
};

const char *tencent_sign(struct arena *arena, struct access_key key,
                         const struct tencent_request *request);

struct qiniu_request {
    const char *method;
    const char *target; /* This is the path, with any query. */
    const char *host;
    const char *content_type;
    struct slice body;
};

const char *qiniu_sign(struct arena *arena, struct access_key key,
                       const struct qiniu_request *request);

/* Huawei, Volcengine and Baidu each sign these parts, in a way of their own. */
struct canonical_request {
    const char *method;
    const char *path;
    const char *query;     /* It is sorted and escaped. */
    struct list headers;   /* They are text_pair, with their names in lower case. */
    const char *body_hash; /* Baidu does not sign it. */
    const char *time;      /* It is as in the request's own header. */
};

const char *huawei_sign(struct arena *arena, struct access_key key,
                        const struct canonical_request *request);
const char *volcengine_sign(struct arena *arena, struct access_key key, const char *region,
                            const struct canonical_request *request);
const char *baidu_sign(struct arena *arena, struct access_key key,
                       const struct canonical_request *request);

const char *basic_authorization(struct arena *arena, struct access_key key);

/* Returns the X-Twilio-Signature of a form (a list of text_pair) that is posted to `url`. */
const char *twilio_sign(struct arena *arena, const char *secret, bool uses_sha256, const char *url,
                        const struct list *form);

#endif
