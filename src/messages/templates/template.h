/* template.h - content with {{fields}}, and the ids that vendors give it. Pure; any thread. */
#ifndef MESSAGES_TEMPLATES_TEMPLATE_H
#define MESSAGES_TEMPLATES_TEMPLATE_H

#include "messages/records/message.h"
#include "messages/templates/params.h"

#define TEMPLATE_NAME_MAX_SIZE 100

/* bida fills in this field of a promotion. */
#define UNSUBSCRIBE_FIELD "unsubscribe_url"

struct template
{
    const char *tenant;
    const char *name;
    int64_t updated_at;
    bool is_promotion; /* Marketers may edit it, so no code or notice may use it. */
    bool is_new;       /* This is not stored. */

    /* Any of these may be NULL. */
    const char *providers; /* It is like {"main": {"id": "SMS_123", "order": ["code"]}}. */
    const char *body;
    const char *subject;
    const char *html;
};

/* Returns why `name` cannot be the name of a template, or NULL. */
const char *template_name_fault(const char *name);

/* Returns why `pattern` is not valid, or NULL. */
const char *template_pattern_fault(struct arena *arena, const char *pattern);

/* Returns the size of a pattern, which may be NULL, with every field left empty. */
size_t template_fixed_size(const char *pattern);

/* Returns the distinct names of the fields that it needs on a channel, which may be ANY_CHANNEL. */
struct list template_fields(struct arena *arena, const struct template *template,
                            enum channel_id channel);

/* Sets the message's text and subject, and `*html`, from its params. A value is never searched for
 * fields, and is escaped in HTML. A fault names its field as "/params". */
MUST_USE enum rc template_render(struct arena *arena, const struct template *template,
                                 struct message *message, struct slice *html, struct err *err);

/* Returns the id under which a provider knows the template, or NULL. `template` may be NULL. */
const char *template_vendor_id(struct arena *arena, const struct template *template,
                               const char *provider);

/* These are the values that a vendor's own template takes. */
struct vendor_params {
    struct list params;  /* The items are text_pair. */
    bool is_ordered;     /* The template gives their order. */
    const char *missing; /* It names a value that the message lacks, or is NULL. */
};

/* Renders the provider's `data`. Without that, it picks the params that the provider's `order`
 * names, or else those in the text, or else all. */
struct vendor_params template_vendor_params(struct arena *arena, const struct template *template,
                                            const char *provider, const struct list *params);

#endif
