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
const char *vendor_redact(const struct outgoing *outgoing, const char *words);

/* How a vendor sorts its refusals. */
struct refusal_codes {
    const struct code_class *classes;
    const char *about_one_message; /* the rate_limited ones that leave the account alone */
    const char *opt_outs; /* the invalid_recipient ones that say the person has opted out */
};

/* The verdict on a reply that did not accept the message. `code` and `words` may be NULL. A code
 * that is not in the table is judged by the HTTP status, and is transient inside a 2xx. */
struct verdict vendor_refusal(struct outgoing *outgoing, const struct transfer *transfer,
                              const struct refusal_codes *codes, const char *code,
                              const char *words);

/* Whose fault a refusal is that bida does not know: the message's if `words` name a recipient or a
 * template, and otherwise BLAME_ODD_REFUSAL. `words` may be NULL. */
enum blame vendor_blame_for_unknown(const struct outgoing *outgoing, const char *words);

/* Where a receipt has its parts, as JSON pointers. Any but `status` may be NULL. */
struct receipt_shape {
    const char *message_id;
    const char *vendor_id;
    const char *status;
    const char *delivered; /* values of `status`, as in a code_class */
    const char *undelivered;
    const char *code;
    const char *words;
};

/* NULL if the item names no message. Any other status means that the vendor has it. */
struct receipt *vendor_read_receipt(struct arena *arena, const struct provider *provider,
                                    struct slice item, const struct receipt_shape *shape);

/* Appends the receipts of a push whose list is at `pointer`. A lone object counts as a list. */
void vendor_read_receipts(const struct provider *provider, struct request *request,
                          const char *pointer, const struct receipt_shape *shape,
                          struct list *receipts);

/* A receipt's error, from two parts of which either may be NULL. */
const char *vendor_receipt_error(struct arena *arena, const char *code, const char *words);

/* A time as strftime writes it, in UTC. */
const char *vendor_time(struct arena *arena, const char *format, int64_t at_ms)
    __attribute__((format(strftime, 2, 0)));

const char *vendor_decimal(struct arena *arena, int64_t id);

#endif
