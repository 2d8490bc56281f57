#include "base/json/yaml_file.h"

#include <glib.h>
#include <strings.h>
#include <yaml.h>

#include "base/file.h"
#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"

/* Aliases can make a short file endless or huge. */
#define MAX_DEPTH 32
#define MAX_NODES 200000

struct converter {
    struct yaml_file *file;
    struct arena *arena;
    char **environment;
    yaml_document_t document;
    struct buf json;
    size_t node_count;
    struct err *err;
};

static enum rc convert(struct converter *converter, int index, const char *pointer, int depth);

static enum rc locate(const struct converter *converter, const yaml_node_t *node)
{
    return err_wrap(converter->err, "%s:%zu", converter->file->path, node->start_mark.line + 1);
}

static struct slice scalar_of(const yaml_node_t *node)
{
    return (struct slice){ (const char *)node->data.scalar.value, node->data.scalar.length };
}

/* `reference` is the text between "${" and "}". */
static enum rc add_variable(struct buf *out, char **environment, const char *reference,
                            struct err *err)
{
    const char *fallback = strstr(reference, ":-");
    const char *name =
        fallback == NULL ? reference : arena_text(out->arena, slice_between(reference, fallback));
    const char *value = g_environ_getenv(environment, name);

    if (fallback != NULL && (value == NULL || *value == '\0'))
        value = fallback + strlen(":-");
    if (value == NULL) {
        return err_set(err, RC_INVALID,
                       "the environment variable %s is not set; set it, or give a fallback as in "
                       "${%s:-value}",
                       name, name);
    }
    buf_add_text(out, value);
    return RC_OK;
}

static enum rc expand_variables(struct buf *out, char **environment, const char *text,
                                struct err *err)
{
    while (*text != '\0') {
        if (text_starts_with(text, "$${")) {
            buf_add_text(out, "${");
            text += strlen("$${");
        } else if (text_starts_with(text, "${")) {
            const char *end = strchr(text, '}');

            if (end == NULL)
                return err_set(err, RC_INVALID,
                               "\"${\" is not closed; write $${ for a literal one");
            if (add_variable(out, environment, arena_text(out->arena, slice_between(text + 2, end)),
                             err))
                return err->rc;
            text = end + 1;
        } else {
            buf_add_char(out, *text++);
        }
    }
    return RC_OK;
}

/* Writes unquoted text as null, a boolean or a number. Returns false if it is a string. */
static bool put_typed(struct buf *out, const char *text)
{
    static const char *const words[] = { "null", "true", "false" };
    struct slice value;
    struct err ignored;

    if (*text == '\0' || strcmp(text, "~") == 0)
        text = "null";
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0)
            text = words[i];
    }
    if (json_check(slice_of(text), &value, &ignored) != RC_OK)
        return false;
    json_put_raw(out, NULL, value);
    return true;
}

static enum rc convert_scalar(struct converter *converter, const yaml_node_t *node)
{
    const char *text = scalar_of(node).data;
    struct buf expanded = buf_in(converter->arena);

    if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && put_typed(&converter->json, text))
        return RC_OK;
    if (expand_variables(&expanded, converter->environment, text, converter->err) != RC_OK)
        return locate(converter, node);
    json_put_string(&converter->json, NULL, buf_slice(&expanded));
    return RC_OK;
}

static void note_line(struct converter *converter, const char *pointer, const yaml_node_t *node)
{
    size_t *line = arena_alloc(converter->arena, sizeof *line);

    *line = node->start_mark.line + 1;
    map_put(&converter->file->lines, slice_of(pointer), line);
}

static enum rc convert_sequence(struct converter *converter, const yaml_node_t *node,
                                const char *pointer, int depth)
{
    const yaml_node_item_t *first = node->data.sequence.items.start;

    json_begin_array(&converter->json, NULL);
    for (const yaml_node_item_t *item = first; item < node->data.sequence.items.top; item++) {
        const char *inner = arena_printf(converter->arena, "%s/%td", pointer, item - first);

        note_line(converter, inner, yaml_document_get_node(&converter->document, *item));
        if (convert(converter, *item, inner, depth) != RC_OK)
            return converter->err->rc;
    }
    json_end_array(&converter->json);
    return RC_OK;
}

static enum rc convert_mapping(struct converter *converter, const yaml_node_t *node,
                               const char *pointer, int depth)
{
    const yaml_node_pair_t *pair = node->data.mapping.pairs.start;

    json_begin_object(&converter->json, NULL);
    for (; pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&converter->document, pair->key);

        if (key->type != YAML_SCALAR_NODE) {
            err_set(converter->err, RC_INVALID,
                    "expected a name; put a value that starts with { or [ in quotes");
            return locate(converter, key);
        }

        const char *name = scalar_of(key).data;
        const char *colon = strchr(name, ':');
        const yaml_node_t *value = yaml_document_get_node(&converter->document, pair->value);

        /* Within {...}, "token:secret" is one name, which any later error would show. */
        if (colon != NULL && value->type == YAML_SCALAR_NODE && scalar_of(value).size == 0) {
            err_set(converter->err, RC_INVALID, "a space must follow \"%.*s\"",
                    (int)(colon + 1 - name), name);
            return locate(converter, key);
        }

        const char *inner = arena_printf(converter->arena, "%s/%s", pointer, name);

        note_line(converter, inner, key);
        json_put_name(&converter->json, scalar_of(key));
        if (convert(converter, pair->value, inner, depth) != RC_OK)
            return converter->err->rc;
    }
    json_end_object(&converter->json);
    return RC_OK;
}

static enum rc convert(struct converter *converter, int index, const char *pointer, int depth)
{
    const yaml_node_t *node = yaml_document_get_node(&converter->document, index);

    if (node == NULL)
        return RC_OK; /* an empty file */
    if (depth > MAX_DEPTH || ++converter->node_count > MAX_NODES ||
        converter->json.size > FILE_MAX_SIZE) {
        err_set(converter->err, RC_INVALID, "the settings nest too deeply or are too large");
        return locate(converter, node);
    }

    if (node->type == YAML_SEQUENCE_NODE)
        return convert_sequence(converter, node, pointer, depth + 1);
    if (node->type == YAML_MAPPING_NODE)
        return convert_mapping(converter, node, pointer, depth + 1);
    return convert_scalar(converter, node);
}

static enum rc explain_syntax(const yaml_parser_t *parser, const char *path, struct slice text,
                              struct err *err)
{
    const char *hint = "check the indentation, and quote a value that contains \": \", { or ${...}";

    if (parser->error == YAML_READER_ERROR) {
        return err_set(err, RC_INVALID, "%s: %s at byte %zu; save the file as UTF-8", path,
                       parser->problem, parser->problem_offset + 1);
    }
    if (memmem(text.data, text.size, "\n\t", strlen("\n\t")) != NULL)
        hint = "indent with spaces, not tabs";
    return err_set(err, RC_INVALID, "%s:%zu: %s; %s", path, parser->problem_mark.line + 1,
                   parser->problem, hint);
}

/* Without this check, the settings after a "---" line would be ignored silently. */
static enum rc refuse_second_document(struct converter *converter, yaml_parser_t *parser,
                                      struct slice text)
{
    yaml_document_t next;
    enum rc rc = RC_OK;

    if (!yaml_parser_load(parser, &next))
        return explain_syntax(parser, converter->file->path, text, converter->err);

    const yaml_node_t *root = yaml_document_get_root_node(&next);

    if (root != NULL && root->type != YAML_SCALAR_NODE) {
        err_set(converter->err, RC_INVALID, "a second document starts here; remove the \"---\"");
        rc = locate(converter, root);
    }
    yaml_document_delete(&next);
    return rc;
}

enum rc yaml_file_read(struct yaml_file *file, struct arena *arena, const char *path,
                       char **environment, struct err *err)
{
    struct slice text;

    if (file_read(arena, path, &text, err) != RC_OK)
        return err->rc;
    return yaml_text_read(file, arena, path, text, environment, err);
}

enum rc yaml_text_read(struct yaml_file *file, struct arena *arena, const char *path,
                       struct slice text, char **environment, struct err *err)
{
    struct converter converter = {
        .file = file,
        .arena = arena,
        .environment = environment,
        .json = buf_in(arena),
        .err = err,
    };
    yaml_parser_t parser;
    enum rc rc;

    *file = (struct yaml_file){ .path = path, .lines = map_in(arena) };
    REQUIRE(yaml_parser_initialize(&parser));
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    if (yaml_parser_load(&parser, &converter.document)) {
        rc = convert(&converter, 1, "", 0); /* the root is node 1 */
        if (rc == RC_OK)
            rc = refuse_second_document(&converter, &parser, text);
        yaml_document_delete(&converter.document);
    } else {
        rc = explain_syntax(&parser, path, text, err);
    }
    yaml_parser_delete(&parser);
    file->json = buf_slice(&converter.json);
    return rc;
}

enum rc yaml_file_locate(const struct yaml_file *file, struct err *err)
{
    struct slice pointer = slice_of(err->field);

    if (pointer.size > 0)
        err_wrap(err, "%s", err->field + 1);

    /* A missing setting has no line, so take that of the entry around it. */
    while (pointer.size > 0) {
        const size_t *line = map_get(&file->lines, pointer);

        if (line != NULL)
            return err_wrap(err, "%s:%zu", file->path, *line);
        pointer = slice_between(pointer.data, memrchr(pointer.data, '/', pointer.size));
    }
    return err_wrap(err, "%s", file->path);
}
