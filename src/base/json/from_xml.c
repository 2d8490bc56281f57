#include "base/json/from_xml.h"

#include <expat.h>

#include "base/json/scan.h"
#include "base/json/write.h"
#include "base/text/text.h"

struct conversion {
    XML_Parser parser;
    struct buf json;
    struct buf text; /* of the innermost element */
    int depth;
    bool is_leaf; /* The innermost element has had no child so far. */
};

static void on_start(void *context, const XML_Char *name, const XML_Char **attributes)
{
    struct conversion *conversion = context;

    (void)attributes;
    if (conversion->is_leaf)
        json_begin_object(&conversion->json, NULL);
    if (conversion->depth > 0)
        json_put_name(&conversion->json, slice_of(name));
    if (++conversion->depth > XML_MAX_DEPTH)
        XML_StopParser(conversion->parser, XML_FALSE);

    conversion->is_leaf = true;
    conversion->text.size = 0;
}

static void on_text(void *context, const XML_Char *text, int size)
{
    struct conversion *conversion = context;

    buf_add(&conversion->text, (struct slice){ text, (size_t)size });
}

static void on_end(void *context, const XML_Char *name)
{
    struct conversion *conversion = context;

    (void)name;
    if (conversion->is_leaf)
        json_put_string(&conversion->json, NULL, text_trim(buf_slice(&conversion->text)));
    else
        json_end_object(&conversion->json);
    conversion->is_leaf = false;
    conversion->depth--;
}

/* A document type can define entities that expand without bound. */
static void on_doctype(void *context, const XML_Char *name, const XML_Char *system_id,
                       const XML_Char *public_id, int has_subset)
{
    const struct conversion *conversion = context;

    (void)name;
    (void)system_id;
    (void)public_id;
    (void)has_subset;
    XML_StopParser(conversion->parser, XML_FALSE);
}

struct slice json_from_xml(struct arena *arena, struct slice xml)
{
    struct conversion conversion = {
        .parser = XML_ParserCreate("UTF-8"),
        .json = buf_in(arena),
        .text = buf_in(arena),
    };

    REQUIRE(conversion.parser != NULL);
    XML_SetUserData(conversion.parser, &conversion);
    XML_SetElementHandler(conversion.parser, on_start, on_end);
    XML_SetCharacterDataHandler(conversion.parser, on_text);
    XML_SetStartDoctypeDeclHandler(conversion.parser, on_doctype);

    enum XML_Status status = XML_Parse(conversion.parser, xml.data, (int)xml.size, XML_TRUE);

    XML_ParserFree(conversion.parser);
    return status == XML_STATUS_OK ? buf_slice(&conversion.json) : NO_SLICE;
}

struct slice json_from_either(struct arena *arena, struct slice text)
{
    /* One broken character must not make the whole text unreadable. */
    const char *repaired = text_excerpt(arena, text_trim(text), SIZE_MAX);

    if (*repaired == '<')
        return json_from_xml(arena, slice_of(repaired));
    return json_or_absent(slice_of(repaired));
}
