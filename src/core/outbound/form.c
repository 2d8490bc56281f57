#include "core/outbound/form.h"

#include "base/text/text.h"
#include "core/outbound/outbound.h"

void form_add(struct buf *form, const char *name, const char *value)
{
    if (value == NULL)
        return;
    buf_printf(form, "%s%s=%s", form->size == 0 ? "" : "&", outbound_escape(form->arena, name),
               outbound_escape(form->arena, value));
}

struct list form_parse(struct arena *arena, struct slice body)
{
    const char *at = text_replace(arena, arena_text(arena, body), "+", " ");
    struct list fields = list_in(arena);

    while (*at != '\0' && fields.count < FORM_MAX_FIELDS) {
        const char *name_end = at + strcspn(at, "=&");
        const char *value = *name_end == '=' ? name_end + 1 : name_end;
        const char *end = value + strcspn(value, "&");
        struct text_pair *field = arena_alloc(arena, sizeof *field);

        field->name = text_percent_decode(arena, slice_between(at, name_end));
        field->value = text_percent_decode(arena, slice_between(value, end));
        list_append(&fields, field);
        at = *end == '&' ? end + 1 : end;
    }
    return fields;
}

const char *form_get(const struct list *fields, const char *name)
{
    LIST_EACH (struct text_pair, field, fields) {
        if (strcmp(field->name, name) == 0)
            return field->value;
    }
    return NULL;
}
