/* gateways.h - what the types of provider that call a gateway of any make have in common. */
#ifndef MESSAGES_PROVIDERS_GATEWAYS_H
#define MESSAGES_PROVIDERS_GATEWAYS_H

#include "base/arena.h"
#include "messages/providers/provider.h"

/* body_template.c: a request body that the settings describe: a JSON object whose texts may hold
 * {{id}},
 * {{phone}}, {{national_phone}}, {{content}}, {{template_id}} and {{params}}. In JSON, a text that
 * is only {{params}} becomes an object, and only {{template_id}} may become null. Pure; any thread.
 */

enum shape_format {
    SHAPE_JSON,
    SHAPE_FORM, /* application/x-www-form-urlencoded; the object must be flat */
};

/* Refuses, as the field `name`, a shape that cannot be filled or that leaves the text out.
 * Its other texts, which may be passwords, are added to `constants`. */
void shape_check(struct fields *entry, const char *name, struct slice shape,
                 enum shape_format format, struct list *constants);

/* What is filled in stays text: it is never searched for {{fields}} again. */
struct slice shape_fill(struct arena *arena, struct slice shape, enum shape_format format,
                        const struct outgoing *outgoing);

/* gateway_reply.c: what a gateway's 2xx says, when the settings do not tell how to read it. Only
 * what nearly all gateways mean alike counts as a yes or a no. Pure; any thread. */

enum reading {
    READS_NOTHING, /* of one field: it has no bearing */
    READS_YES,
    READS_NO,
    READS_UNCLEAR,
    READING_COUNT,
};

/* `text` is the body, as UTF-8 without the space around it. Never READS_NOTHING. */
enum reading gateway_reply_read(struct arena *arena, const char *text);

#endif
