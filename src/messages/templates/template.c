#include "messages/templates/template.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/text/text.h"

#define OPEN "{{"
#define CLOSE "}}"
#define EXCERPT_SIZE 24

/* A cursor steps through the fields of a pattern. */
struct cursor {
    const char *rest;
    struct slice before; /* This is the plain text before the field. */
    struct slice name;   /* It is absent if the braces hold no valid name. */
};

/* Letters of any script are allowed, as a spreadsheet's column may be called 姓名. */
static bool is_name(struct slice name, size_t max_size)
{
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.data[i];

        if (byte < 0x80 && !isalnum(byte) && strchr("_-.", byte) == NULL)
            return false;
    }
    return name.size > 0 && name.size <= max_size;
}

static bool next_field(struct cursor *cursor)
{
    const char *open = cursor->rest == NULL ? NULL : strstr(cursor->rest, OPEN);

    if (open == NULL)
        return false;

    const char *close = strstr(open, CLOSE);
    struct slice name = close == NULL ? NO_SLICE : text_trim(slice_between(open + 2, close));

    cursor->before = slice_between(cursor->rest, open);
    cursor->name = is_name(name, PARAM_NAME_MAX_SIZE) ? name : NO_SLICE;
    cursor->rest = cursor->name.data == NULL ? open + strlen(OPEN) : close + strlen(CLOSE);
    return true;
}

const char *template_name_fault(const char *name)
{
    if (text_is_utf8(slice_of(name)) && is_name(slice_of(name), TEMPLATE_NAME_MAX_SIZE))
        return NULL;
    return "must have 1 to 100 bytes of letters, digits and - _ .";
}

const char *template_pattern_fault(struct arena *arena, const char *pattern)
{
    struct cursor cursor = { .rest = pattern };

    /* A Chinese keyboard types these, and the customer would get them as they are. */
    if (pattern != NULL && (strstr(pattern, "｛｛") != NULL || strstr(pattern, "｝｝") != NULL))
        return "has full-width braces; write a field as {{name}}";
    while (next_field(&cursor)) {
        if (cursor.name.data == NULL) {
            return arena_printf(arena,
                                "has \"" OPEN "%s\", which is not a field such as {{name}}, of "
                                "letters, digits and - _ .",
                                text_excerpt(arena, slice_of(cursor.rest), EXCERPT_SIZE));
        }
    }
    return NULL;
}

size_t template_fixed_size(const char *pattern)
{
    struct cursor cursor = { .rest = pattern };
    size_t size = 0;

    while (next_field(&cursor))
        size += cursor.before.size;
    return size + slice_of(cursor.rest).size;
}

/* This list has each name only once. */
struct names {
    struct list list;
    struct map seen;
};

static void add_name(struct names *names, struct slice name)
{
    if (map_get(&names->seen, name) != NULL)
        return;
    map_put(&names->seen, name, names);
    list_append(&names->list, arena_text(names->list.arena, name));
}

static void add_fields(struct names *names, const char *pattern)
{
    struct cursor cursor = { .rest = pattern };

    while (next_field(&cursor))
        add_name(names, cursor.name);
}

static struct list order_of(struct arena *arena, struct slice entry)
{
    struct json_walk walk = json_walk(json_find(arena, entry, "/order"));
    struct list order = list_in(arena);

    while (json_next(&walk))
        list_append(&order, json_find_text(arena, walk.value, ""));
    return order;
}

/* Returns the entry's `data`, as a list of text_pair: a vendor's name, and its value's pattern. */
static struct list data_of(struct arena *arena, struct slice entry)
{
    return params_list(arena, arena_text(arena, json_find(arena, entry, "/data")));
}

static void add_data_fields(struct names *names, const struct list *data)
{
    LIST_EACH (struct text_pair, value, data)
        add_fields(names, value->value);
}

struct list template_fields(struct arena *arena, const struct template *template,
                            enum channel_id channel)
{
    struct names names = { list_in(arena), map_in(arena) };
    struct json_walk entries = json_walk(slice_of(template->providers));

    add_fields(&names, template->body);
    if (channels[channel]->has_subject)
        add_fields(&names, template->subject);
    if (channels[channel]->has_html)
        add_fields(&names, template->html);

    while (channels[channel]->has_vendor_templates && json_next(&entries)) {
        struct list order = order_of(arena, entries.value);
        struct list data = data_of(arena, entries.value);

        LIST_EACH (const char, name, &order)
            add_name(&names, slice_of(name));
        if (channels[channel]->has_typed_values)
            add_data_fields(&names, &data);
    }
    return names.list;
}

struct rendering {
    const struct template *template;
    struct list params;
    struct err *err;
};

/* `escaped` has the characters that must be escaped in a value. */
static const char *render(const struct rendering *rendering, const char *part, const char *pattern,
                          size_t max_size, const char *escaped)
{
    struct buf out = buf_in(rendering->params.arena);
    struct cursor cursor = { .rest = pattern };

    if (pattern == NULL || rendering->err->rc != RC_OK)
        return NULL;

    while (out.size <= max_size && next_field(&cursor)) {
        const char *value = params_find(&rendering->params, cursor.name)->value;

        buf_add(&out, cursor.before);
        buf_add_text(&out, text_escape_markup(out.arena, value, escaped));
    }
    buf_add_text(&out, cursor.rest);

    if (out.size > max_size) {
        err_set(rendering->err, RC_INVALID,
                "when rendered, the %s of the template %s exceeds the limit of %zu bytes", part,
                rendering->template->name, max_size);
        err_at(rendering->err, "/params");
    }
    return buf_text(&out);
}

enum rc template_render(struct arena *arena, const struct template *template,
                        struct message *message, struct slice *html, struct err *err)
{
    struct rendering rendering = { template, params_list(arena, message->params), err };
    struct template used = *template;

    if (message->subject != NULL)
        used.subject = NULL;

    struct list needed = template_fields(arena, &used, message->channel);
    size_t max_text = channel_of(message)->max_text;

    LIST_EACH (const char, name, &needed) {
        if (params_find(&rendering.params, slice_of(name)) == NULL) {
            err_set(err, RC_INVALID, "\"params\" lacks \"%s\", which the template %s needs", name,
                    template->name);
            return err_at(err, "/params");
        }
    }

    message->body = render(&rendering, "text", template->body, max_text, "");
    if (channel_of(message)->has_subject && message->subject == NULL)
        message->subject =
            render(&rendering, "subject", template->subject, MESSAGE_MAX_SUBJECT, "");
    if (channel_of(message)->has_html)
        *html = slice_of(render(&rendering, "HTML", template->html, MESSAGE_MAX_HTML, "&<>\"'"));
    return err->rc;
}

static struct slice entry_of(struct arena *arena, const struct template *template,
                             const char *provider)
{
    return json_find(arena, slice_of(template->providers), arena_printf(arena, "/%s", provider));
}

const char *template_vendor_id(struct arena *arena, const struct template *template,
                               const char *provider)
{
    if (template == NULL || template->providers == NULL)
        return NULL;
    return json_find_text(arena, entry_of(arena, template, provider), "/id");
}

static int lowest_number_first(const void *a, const void *b)
{
    const char *left = *(void *const *)a;
    const char *right = *(void *const *)b;

    return strlen(left) != strlen(right) ? (int)strlen(left) - (int)strlen(right)
                                         : strcmp(left, right);
}

/* "{{2}} ... {{1}}" mirrors a vendor's numbered template, which takes the first value first. */
static void sort_if_numbered(struct list *names)
{
    LIST_EACH (const char, name, names) {
        if (name[strspn(name, "0123456789")] != '\0')
            return;
    }
    qsort(list_slots(names), names->count, sizeof(void *), lowest_number_first);
}

static struct vendor_params render_data(const struct template *template, const struct list *data,
                                        const struct list *params)
{
    struct arena *arena = params->arena;
    struct vendor_params rendered = { .params = list_in(arena) };
    struct names names = { list_in(arena), map_in(arena) };

    add_data_fields(&names, data);
    LIST_EACH (const char, name, &names.list) {
        if (params_find(params, slice_of(name)) == NULL)
            return (struct vendor_params){ .missing = name };
    }

    /* A value that grows too large is only cut short here, as it is refused or cut later. */
    LIST_EACH (struct text_pair, value, data) {
        struct rendering rendering = { template, *params, &(struct err){ .rc = RC_OK } };

        params_add(&rendered.params, value->name,
                   render(&rendering, "data", value->value, PARAMS_MAX_SIZE, ""));
    }
    return rendered;
}

struct vendor_params template_vendor_params(struct arena *arena, const struct template *template,
                                            const char *provider, const struct list *params)
{
    struct slice entry = entry_of(arena, template, provider);
    struct list data = data_of(arena, entry);

    if (data.count > 0)
        return render_data(template, &data, params);

    struct names names = { order_of(arena, entry), map_in(arena) };
    struct vendor_params picked = {
        .params = list_in(arena),
        .is_ordered = json_kind(json_find(arena, entry, "/order")) == JSON_KIND_ARRAY,
    };

    if (!picked.is_ordered) {
        add_fields(&names, template->body);
        sort_if_numbered(&names.list);
    }
    if (!picked.is_ordered && names.list.count == 0)
        picked.params = *params;

    LIST_EACH (const char, name, &names.list) {
        const struct text_pair *param = params_find(params, slice_of(name));

        if (param == NULL)
            picked.missing = name;
        else
            list_append(&picked.params, param);
    }
    return picked;
}
