/* body_template.h - a request body that the settings describe: a JSON object whose texts may hold
 * {{id}},
 * {{phone}}, {{national_phone}}, {{content}}, {{template_id}} and {{params}}. In JSON, a text that
 * is only {{params}} becomes an object, and only {{template_id}} may become null. Pure; any thread.
 */
#ifndef MESSAGES_PROVIDERS_BODY_TEMPLATE_H
#define MESSAGES_PROVIDERS_BODY_TEMPLATE_H

#include "messages/providers/provider.h"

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

#endif
