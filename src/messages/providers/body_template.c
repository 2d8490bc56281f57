#include "base/json/write.h"
#include "base/text/text.h"
#include "core/outbound/form.h"
#include "messages/providers/vendor.h"

#define TEXT_FIELD "{{content}}"
#define TEMPLATE_FIELD "{{template_id}}"
#define PARAMS_FIELD "{{params}}"

/* Returns the value of the field that starts `text`, or NULL. `*size` gets the field's length. */
static const char *field_at(struct arena *arena, const char *text, const struct outgoing *outgoing,
                            size_t *size)
{
    const char *end = strstr(text, "}}");
    struct slice field = slice_between(text, end == NULL ? text : end + strlen("}}"));

    *size = field.size;
    if (slice_is(field, "{{id}}"))
        return vendor_decimal(arena, outgoing->id);
    if (slice_is(field, "{{phone}}"))
        return outgoing->to;
    if (slice_is(field, "{{national_phone}}"))
        return outgoing->national_to;
    if (slice_is(field, TEMPLATE_FIELD))
        return text_or(outgoing->template_id, "");
    if (slice_is(field, PARAMS_FIELD))
        return params_json(arena, &outgoing->params);
    return slice_is(field, TEXT_FIELD) ? text_or(outgoing->text, "") : NULL;
}

/* Returns NULL if the pattern has a field that is not known. */
static const char *render_text(struct arena *arena, const char *pattern,
                               const struct outgoing *outgoing)
{
    struct buf out = buf_in(arena);
    const char *field;

    while ((field = strstr(pattern, "{{")) != NULL) {
        size_t size;
        const char *value = field_at(arena, field, outgoing, &size);

        if (value == NULL)
            return NULL;
        buf_add(&out, slice_between(pattern, field));
        buf_add_text(&out, value);
        pattern = field + size;
    }
    buf_add_text(&out, pattern);
    return buf_text(&out);
}

static bool is_container(struct slice value)
{
    return json_kind(value) == JSON_KIND_OBJECT || json_kind(value) == JSON_KIND_ARRAY;
}

static void collect_texts(struct list *texts, struct slice value)
{
    struct json_walk walk = json_walk(value);

    if (json_kind(value) == JSON_KIND_STRING)
        list_append(texts, json_find_text(texts->arena, value, ""));
    while (json_next(&walk))
        collect_texts(texts, walk.value);
}

void body_template_check(struct fields *entry, const char *name, struct slice body_template,
                         enum body_format format, struct list *constants)
{
    const struct outgoing sample = { .to = "", .national_to = "", .text = "" };
    struct json_walk walk = json_walk(body_template);
    struct list texts = list_in(entry->arena);
    bool has_text = false;

    if (!walk.in_object)
        fields_refuse(entry, name, "must be an object, such as {mobile: \"{{phone}}\"}");
    while (format == BODY_FORM && json_next(&walk)) {
        if (is_container(walk.value))
            fields_refuse(entry, name,
                          "cannot contain a list or an object when the format is form");
    }

    collect_texts(&texts, body_template);
    LIST_EACH (const char, text, &texts) {
        if (render_text(entry->arena, text, &sample) == NULL) {
            fields_refuse(entry, name,
                          "may use only {{id}}, {{phone}}, {{national_phone}}, " TEXT_FIELD
                          ", " TEMPLATE_FIELD " and " PARAMS_FIELD);
        }
        if (strstr(text, "{{") == NULL)
            list_append(constants, text);
        has_text =
            has_text || strstr(text, TEXT_FIELD) != NULL || strstr(text, PARAMS_FIELD) != NULL;
    }
    if (!has_text)
        fields_refuse(entry, name, "must use \"" TEXT_FIELD "\", in quotes, for the text");
}

static void render_string(struct buf *out, const char *pattern, const struct outgoing *outgoing)
{
    if (text_is(pattern, PARAMS_FIELD))
        params_put(out, NULL, &outgoing->params);
    else if (text_is(pattern, TEMPLATE_FIELD))
        json_put_text(out, NULL, outgoing->template_id);
    else
        json_put_text(out, NULL, render_text(out->arena, pattern, outgoing));
}

static void render_json(struct buf *out, struct slice value, const struct outgoing *outgoing)
{
    struct json_walk walk = json_walk(value);

    if (json_kind(value) == JSON_KIND_STRING) {
        render_string(out, json_find_text(out->arena, value, ""), outgoing);
        return;
    }
    if (!is_container(value)) {
        json_put_raw(out, NULL, value);
        return;
    }

    (walk.in_object ? json_begin_object : json_begin_array)(out, NULL);
    while (json_next(&walk)) {
        if (walk.in_object)
            json_put_name(out, json_decode(out->arena, walk.name));
        render_json(out, walk.value, outgoing);
    }
    (walk.in_object ? json_end_object : json_end_array)(out);
}

static void render_form(struct buf *out, struct slice body_template,
                        const struct outgoing *outgoing)
{
    struct json_walk walk = json_walk(body_template);

    while (json_next(&walk)) {
        const char *pattern = json_find_text(out->arena, walk.value, "");

        form_add(out, json_find_text(out->arena, walk.name, ""),
                 render_text(out->arena, text_or(pattern, ""), outgoing));
    }
}

struct slice body_template_render(struct arena *arena, struct slice body_template,
                                  enum body_format format, const struct outgoing *outgoing)
{
    struct buf out = buf_in(arena);

    if (format == BODY_FORM)
        render_form(&out, body_template, outgoing);
    else
        render_json(&out, body_template, outgoing);
    return buf_slice(&out);
}
