#include "core/outbound/form.h"

#include "base/text/text.h"
#include "core/outbound/outbound.h"

#define NAME_START " name=\""
#define HEADERS_END "\r\n\r\n"
#define BOUNDARY_LINE_MAX_SIZE 72 /* RFC 2046 allows 70 characters after the two dashes */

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

/* `part` has its headers, an empty line and its value. One that is malformed adds nothing. */
static void add_part(struct list *fields, const char *part)
{
    const char *name = strstr(part, NAME_START);
    const char *headers_end = strstr(part, HEADERS_END);

    if (name == NULL || headers_end == NULL || name > headers_end)
        return;

    struct text_pair *field = arena_alloc(fields->arena, sizeof *field);

    name += strlen(NAME_START);
    field->name = arena_text(fields->arena, (struct slice){ name, strcspn(name, "\"") });
    field->value = headers_end + strlen(HEADERS_END);
    list_append(fields, field);
}

struct list form_parse_body(struct arena *arena, struct slice body)
{
    const char *text = text_or(arena_text(arena, body), "");
    size_t first_line_size = strcspn(text, "\r\n");
    struct list fields = list_in(arena);

    if (!text_starts_with(text, "--") || first_line_size > BOUNDARY_LINE_MAX_SIZE)
        return form_parse(arena, slice_of(text));

    const char *boundary = arena_printf(arena, "\r\n%.*s", (int)first_line_size, text);
    const char *at = text + first_line_size;

    for (size_t count = 0; count < FORM_MAX_FIELDS; count++) {
        const char *end = strstr(at, boundary);

        if (end == NULL)
            break;
        add_part(&fields, arena_text(arena, slice_between(at, end)));
        at = end + strlen(boundary);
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
