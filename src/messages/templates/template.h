/* template.h - a wording with {{fields}}, and its counterparts at the vendors. Pure; any thread. */
#ifndef MESSAGES_TEMPLATES_TEMPLATE_H
#define MESSAGES_TEMPLATES_TEMPLATE_H

#include "messages/records/message.h"
#include "messages/templates/params.h"

#define TEMPLATE_NAME_MAX_SIZE 100

struct template
{
    const char *tenant;
    const char *name;
    int64_t updated_at;
    bool is_new; /* not stored */

    /* Any of these may be NULL. */
    const char *providers; /* JSON: {"main": {"id": "SMS_123", "order": ["code"]}} */
    const char *body;
    const char *subject;
    const char *html;
};

/* Why `name` cannot be a template's, or NULL. */
const char *template_name_fault(const char *name);

/* Why `pattern` is not valid, or NULL. */
const char *template_pattern_fault(struct arena *arena, const char *pattern);

/* The size of a pattern, which may be NULL, with every field left empty. */
size_t template_fixed_size(const char *pattern);

/* The names of the fields that it needs on a channel, or on any with ANY_CHANNEL; each once. */
struct list template_fields(struct arena *arena, const struct template *template,
                            enum channel_id channel);

/* Sets the message's text and subject, and `*html`, from its params. A value is never searched for
 * fields, and is escaped in HTML. A fault names its field as "/params". */
MUST_USE enum rc template_word(struct arena *arena, const struct template *template,
                               struct message *message, struct slice *html, struct err *err);

/* The id under which a provider knows it, or NULL. `template` may be NULL. */
const char *template_vendor_id(struct arena *arena, const struct template *template,
                               const char *provider);

/* What a vendor's own template takes. */
struct vendor_params {
    struct list params;  /* of text_pair */
    bool is_ordered;     /* the template says in which order */
    const char *missing; /* the name of one that the message lacks, or NULL */
};

/* Picks by the entry's `order`; or else by the fields of the text; or else takes them all. */
struct vendor_params template_vendor_params(struct arena *arena, const struct template *template,
                                            const char *provider, const struct list *params);

#endif
