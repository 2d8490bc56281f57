/* vendor.h - what the types of provider have in common. Private to providers/; any thread. */
#ifndef MESSAGES_PROVIDERS_VENDOR_H
#define MESSAGES_PROVIDERS_VENDOR_H

#include "messages/providers/provider.h"

#define JSON_CONTENT_TYPE "application/json"

/* China's calling code. Its vendors want their own numbers without it. */
#define CHINA "86"

/* A setting that must be there. It may go in a header, so it cannot hold a line break. */
const char *vendor_read_required(struct fields *entry, const char *name);

/* The same, for one that errors must not quote. */
const char *vendor_read_secret(struct fields *entry, const char *name, struct provider *provider);

struct endpoint {
    const char *base; /* without a closing slash */
    struct url url;
};

/* Reads `url`, which replaces the vendor's own endpoint. */
struct endpoint vendor_read_endpoint(struct fields *entry);

void vendor_add_header(struct transfer *transfer, const char *name, const char *value);

/* The reply's body, if it is whole and is JSON. */
struct slice vendor_reply(const struct transfer *transfer);

/* A vendor's own words, fit to store and log: short, and without what they quote of the message or
 * of the settings. */
const char *vendor_redact(const struct outgoing *outgoing, const char *reason);

/* How a vendor sorts its refusals. */
struct refusal_codes {
    const struct code_class *classes;
    const char *about_one_message; /* the rate_limited ones that leave the account alone */
    const char *opt_outs; /* the invalid_recipient ones that say the person has opted out */
};

/* The verdict on a reply that did not accept the message. `code` and `reason` may be NULL. A code
 * that is not in the table is judged by the HTTP status, and is transient inside a 2xx. */
struct verdict vendor_refusal(struct outgoing *outgoing, const struct transfer *transfer,
                              const struct refusal_codes *codes, const char *code,
                              const char *reason);

/* Whose fault a refusal is that bida does not know: the message's if `reason` name a recipient or a
 * template, and otherwise BLAME_ODD_REFUSAL. `reason` may be NULL. */
enum blame vendor_blame_for_unknown(const struct outgoing *outgoing, const char *reason);

/* Reads one receipt, or returns NULL if it names no message. A status that the format does not list
 * means that the vendor has the message. */
struct receipt *vendor_read_receipt(struct arena *arena, const struct provider *provider,
                                    struct slice item, const struct receipt_format *format);

/* The `read_receipts` of a type whose pushes are JSON. A single object counts as a list. */
void vendor_read_receipts(const struct provider *provider, struct request *request,
                          struct list *receipts);

/* Adds to the query those of the vendor's `sends` that are, or may be, about its message. */
void vendor_read_sends(struct status_query *query, struct slice sends,
                       const struct receipt_format *format);

/* A time as strftime writes it, in UTC. */
const char *vendor_time(struct arena *arena, const char *format, int64_t at_ms)
    __attribute__((format(strftime, 2, 0)));

const char *vendor_decimal(struct arena *arena, int64_t id);

/* body_template.c: a request body that the settings describe: a JSON object whose texts may hold
 * {{id}},
 * {{phone}}, {{national_phone}}, {{content}}, {{template_id}} and {{params}}. In JSON, a text that
 * is only {{params}} becomes an object, and only {{template_id}} may become null. Pure; any thread.
 */

enum body_format {
    BODY_JSON,
    BODY_FORM, /* application/x-www-form-urlencoded; the object must be flat */
};

/* Refuses, as the field `name`, a shape that cannot be filled or that leaves the text out.
 * Its other texts, which may be passwords, are added to `constants`. */
void body_template_check(struct fields *entry, const char *name, struct slice body_template,
                         enum body_format format, struct list *constants);

/* What is filled in stays text: it is never searched for {{fields}} again. */
struct slice body_template_render(struct arena *arena, struct slice body_template,
                                  enum body_format format, const struct outgoing *outgoing);

/* gateway_reply.c: what a gateway's 2xx says, when the settings do not tell how to read it. Only
 * what nearly all gateways mean alike counts as a yes or a no. Pure; any thread. */

enum reply_meaning {
    REPLY_NO_SIGNAL, /* of one field: it has no bearing */
    REPLY_ACCEPTED,
    REPLY_REFUSED,
    REPLY_UNCLEAR,
    REPLY_MEANING_COUNT,
};

/* `text` is the body, as UTF-8 without the space around it. Never REPLY_NO_SIGNAL. */
enum reply_meaning gateway_reply_read(struct arena *arena, const char *text);

#endif
