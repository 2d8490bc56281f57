#include <glib.h>

#include "base/map.h"
#include "base/sheet/internal.h"
#include "base/sheet/number_format.h"
#include "base/text/text.h"

#define MAX_SHEETS 250

/* This limits the names, paths and formats that are kept, with a fixed charge for each. */
#define MAX_KEPT_SIZE (16 * MIB)
#define CHARGE_PER_TEXT 64

struct opening {
    struct workbook *workbook;
    struct list *names;
    struct err *err;
    size_t kept_size;

    const char *folder; /* of the file whose relationships are being read */
    struct map by_id;   /* These two have the paths of those relationships. */
    struct map by_type; /* A type is the last part of its URL. */
    struct map own_formats;
    bool is_in_cell_styles;
};

static const char *keep(struct opening *opening, const char *prefix, const char *text)
{
    opening->kept_size += CHARGE_PER_TEXT + strlen(prefix) + strlen(text);
    if (opening->kept_size > MAX_KEPT_SIZE)
        xlsx_refuse_damage(opening->err);
    return arena_printf(opening->workbook->arena, "%s%s", prefix, text);
}

static void on_relationship(void *context, const char *name, const char **attributes)
{
    struct opening *opening = context;
    const char *id = xml_attribute(attributes, "Id");
    const char *type = strrchr(text_or(xml_attribute(attributes, "Type"), ""), '/');
    const char *target = xml_attribute(attributes, "Target");

    if (!text_is(name, "Relationship") || id == NULL || type == NULL || target == NULL)
        return;

    const char *path =
        *target == '/' ? keep(opening, "", target + 1) : keep(opening, opening->folder, target);

    map_put(&opening->by_type, slice_of(keep(opening, "", type + 1)), path);
    if (text_is(type, "/worksheet"))
        map_put(&opening->by_id, slice_of(keep(opening, "", id)), path);
}

/* `path` is that of a file in the package, or "" for the package itself. */
static enum rc read_relationships(struct opening *opening, const char *path)
{
    static const struct xml_handler handler = { .start = on_relationship };
    struct arena *arena = opening->workbook->arena;
    const char *slash = strrchr(path, '/');
    const char *name = slash == NULL ? path : slash + 1;

    opening->folder = arena_text(arena, slice_between(path, name));
    return package_read(opening->workbook->package,
                        arena_printf(arena, "%s_rels/%s.rels", opening->folder, name), &handler,
                        opening, opening->err);
}

static void add_sheet(struct opening *opening, const char **attributes)
{
    const char *name = text_or(xml_attribute(attributes, "name"), "");
    const char *state = text_or(xml_attribute(attributes, "state"), "visible");
    const char *id = text_or(xml_attribute(attributes, "id"), "");
    const char *path = map_get(&opening->by_id, slice_of(id));
    struct list *names = opening->names;

    if (path == NULL || !text_is(state, "visible"))
        return;
    if (names->count == MAX_SHEETS)
        err_set(opening->err, RC_TOO_LARGE, "the workbook has more than %d sheets", MAX_SHEETS);
    list_append(names, text_printable(names->arena, name, SHEET_MAX_NAME));
    list_append(&opening->workbook->sheet_paths, path);
}

static void on_workbook_element(void *context, const char *name, const char **attributes)
{
    struct opening *opening = context;

    if (text_is(name, "sheet"))
        add_sheet(opening, attributes);
    else if (text_is(name, "workbookPr") && xml_is_set(attributes, "date1904"))
        opening->workbook->counts_from_1904 = true;
    else if (text_is(name, "calcPr") && xml_is_set(attributes, "fullCalcOnLoad"))
        opening->workbook->is_uncalculated = true;
}

static void add_own_format(struct opening *opening, const char *id, const char *format)
{
    /* The formats of conditional styles come later, and may reuse an id. */
    if (format != NULL && strlen(format) <= NUMBER_FORMAT_MAX_SIZE &&
        opening->workbook->formats.count == 0)
        map_put(&opening->own_formats, slice_of(keep(opening, "", id)), keep(opening, "", format));
}

static void on_style_start(void *context, const char *name, const char **attributes)
{
    struct opening *opening = context;
    const char *id = text_or(xml_attribute(attributes, "numFmtId"), "0");

    if (text_is(name, "numFmt")) {
        add_own_format(opening, id, xml_attribute(attributes, "formatCode"));
    } else if (text_is(name, "cellXfs")) {
        opening->is_in_cell_styles = true;
    } else if (text_is(name, "xf") && opening->is_in_cell_styles) {
        const char *own = map_get(&opening->own_formats, slice_of(id));

        list_append(&opening->workbook->formats,
                    keep(opening, "", text_or(own, number_format_built_in(id))));
    }
}

static void on_style_end(void *context, const char *name)
{
    struct opening *opening = context;

    if (text_is(name, "cellXfs"))
        opening->is_in_cell_styles = false;
}

/* Returns NULL if the package lacks it. */
static const char *path_of_type(const struct opening *opening, const char *type)
{
    const char *path = map_get(&opening->by_type, slice_of(type));

    return package_has(opening->workbook->package, path) ? path : NULL;
}

static enum rc read_structure(struct opening *opening)
{
    static const struct xml_handler workbook_handler = { .start = on_workbook_element };
    static const struct xml_handler style_handler = { on_style_start, on_style_end, NULL };
    struct workbook *workbook = opening->workbook;
    struct package *package = workbook->package;
    struct err *err = opening->err;

    if (read_relationships(opening, "") != RC_OK)
        return err->rc;

    const char *path = path_of_type(opening, "officeDocument");

    if (path == NULL)
        return xlsx_refuse_damage(err);
    if (read_relationships(opening, path) != RC_OK ||
        package_read(package, path, &workbook_handler, opening, err) != RC_OK)
        return err->rc;
    if (workbook->sheet_paths.count == 0)
        return xlsx_refuse_damage(err);

    path = path_of_type(opening, "styles");
    if (path != NULL && package_read(package, path, &style_handler, opening, err) != RC_OK)
        return err->rc;
    workbook->strings = shared_strings_load(package, path_of_type(opening, "sharedStrings"), err);
    return err->rc;
}

struct workbook *xlsx_open(struct byte_source source, struct list *names, struct err *err)
{
    struct arena *arena = arena_new();
    struct workbook *workbook = arena_alloc(arena, sizeof *workbook);
    struct opening opening = {
        .workbook = workbook,
        .names = names,
        .err = err,
        .by_id = map_in(arena),
        .by_type = map_in(arena),
        .own_formats = map_in(arena),
    };

    *workbook = (struct workbook){
        .arena = arena,
        .package = package_open(source, err),
        .sheet_paths = list_in(arena),
        .formats = list_in(arena),
    };
    if (workbook->package != NULL && read_structure(&opening) == RC_OK)
        return workbook;
    xlsx_free(workbook);
    return NULL;
}

void xlsx_free(struct workbook *workbook)
{
    if (workbook == NULL)
        return;
    shared_strings_free(workbook->strings);
    package_free(workbook->package);
    arena_free(workbook->arena);
}
