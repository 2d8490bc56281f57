#include <expat.h>
#include <glib.h>
#include <malloc.h>
#include <zip.h>

#include "base/sheet/internal.h"
#include "base/text/text.h"

#define PIECE_SIZE (64 * KIB)

/* libzip keeps the whole directory in memory. It reads up to 64 KB more to find that. */
#define MAX_DIRECTORY_SIZE MIB

/* A real sheet is about 10 times its packed size, and deflate can reach 1,000. An archive may lie
 * about its sizes, so this is checked while it is unpacked. */
#define MAX_RATIO 100
#define SIZE_FREE_OF_RATIO (8 * MIB)

/* expat holds each tag whole, and each distinct name for good. */
#define MAX_PARSER_MEMORY (8 * MIB)

struct package {
    zip_t *zip;
    struct byte_source source;
    int64_t position;
    int64_t bytes_read;
    zip_error_t error;
    struct err read_err;
};

static zip_int64_t read_bytes(struct package *package, char *into, zip_uint64_t size)
{
    size = min_size(size, (size_t)(package->source.size - package->position));
    package->bytes_read += (int64_t)size;

    if ((package->zip == NULL && package->bytes_read > (int64_t)MAX_DIRECTORY_SIZE) ||
        byte_source_fill(&package->source, package->position, into, size, &package->read_err) !=
            RC_OK) {
        zip_error_set(&package->error, ZIP_ER_READ, 0);
        return -1;
    }
    package->position += (int64_t)size;
    return (zip_int64_t)size;
}

static zip_int64_t seek(struct package *package, void *data, zip_uint64_t size)
{
    zip_int64_t position = zip_source_seek_compute_offset((zip_uint64_t)package->position,
                                                          (zip_uint64_t)package->source.size, data,
                                                          size, &package->error);

    if (position < 0)
        return -1;
    package->position = position;
    return 0;
}

static zip_int64_t on_command(void *context, void *data, zip_uint64_t size,
                              zip_source_cmd_t command)
{
    struct package *package = context;
    zip_stat_t *stat = data;

    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ:
        return read_bytes(package, data, size);
    case ZIP_SOURCE_SEEK:
        return seek(package, data, size);
    case ZIP_SOURCE_TELL:
        return package->position;
    case ZIP_SOURCE_STAT:
        stat->size = (zip_uint64_t)package->source.size;
        stat->valid |= ZIP_STAT_SIZE;
        return sizeof *stat;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&package->error, data, size);
    default:
        return 0;
    }
}

enum rc xlsx_refuse_damage(struct err *err)
{
    return err_set(err, RC_INVALID,
                   "the file is damaged, or is not an .xlsx workbook; open it, and save it again "
                   "as .xlsx or CSV");
}

static enum rc explain_failure(const struct package *package, struct err *err)
{
    if (package->read_err.rc == RC_OK)
        return xlsx_refuse_damage(err);
    *err = package->read_err;
    return err->rc;
}

struct package *package_open(struct byte_source source, struct err *err)
{
    struct package *package = g_new0(struct package, 1);

    package->source = source;
    zip_error_init(&package->error);

    zip_source_t *bytes = zip_source_function_create(on_command, package, &package->error);

    REQUIRE(bytes != NULL);
    package->zip = zip_open_from_source(bytes, ZIP_RDONLY, NULL);
    if (package->zip != NULL)
        return package;

    zip_source_free(bytes);
    explain_failure(package, err);
    package_free(package);
    return NULL;
}

void package_free(struct package *package)
{
    if (package == NULL)
        return;
    if (package->zip != NULL)
        zip_discard(package->zip);
    zip_error_fini(&package->error);
    g_free(package);
}

bool package_has(struct package *package, const char *path)
{
    return path != NULL && zip_name_locate(package->zip, path, ZIP_FL_NOCASE) >= 0;
}

/* expat's allocator takes no context, and a parser stays on one thread. */
static _Thread_local size_t parser_memory;

static void *parser_realloc(void *old, size_t size)
{
    size_t others = parser_memory - malloc_usable_size(old);

    if (size == 0 || others + size > MAX_PARSER_MEMORY)
        return NULL;

    void *grown = g_realloc(old, size);

    parser_memory = others + malloc_usable_size(grown);
    return grown;
}

static void *parser_malloc(size_t size)
{
    return parser_realloc(NULL, size);
}

static void parser_free(void *memory)
{
    parser_memory -= malloc_usable_size(memory);
    g_free(memory);
}

struct parsing {
    XML_Parser parser;
    const struct xml_handler *handler;
    void *context;
    struct err *err;
};

static const char *without_prefix(const char *name)
{
    for (const char *at = name; *at != '\0'; at++) {
        if (*at == ':')
            return at + 1;
    }
    return name;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes != NULL; attributes += 2) {
        if (text_is(without_prefix(attributes[0]), name))
            return attributes[1];
    }
    return NULL;
}

bool xml_is_set(const char **attributes, const char *name)
{
    const char *value = xml_attribute(attributes, name);

    return text_is(value, "1") || text_is(value, "true");
}

static void on_start(void *context, const char *name, const char **attributes)
{
    const struct parsing *parsing = context;

    if (parsing->err->rc == RC_OK && parsing->handler->start != NULL)
        parsing->handler->start(parsing->context, without_prefix(name), attributes);
}

static void on_end(void *context, const char *name)
{
    const struct parsing *parsing = context;

    if (parsing->err->rc == RC_OK && parsing->handler->end != NULL)
        parsing->handler->end(parsing->context, without_prefix(name));
}

static void on_text(void *context, const char *text, int size)
{
    const struct parsing *parsing = context;

    if (parsing->err->rc == RC_OK && parsing->handler->text != NULL)
        parsing->handler->text(parsing->context, (struct slice){ text, (size_t)size });
}

/* No workbook has a DTD, and the entities in one could expand without end. */
static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    const struct parsing *parsing = context;

    (void)name;
    (void)system_id;
    (void)public_id;
    (void)has_subset;
    XML_StopParser(parsing->parser, XML_FALSE);
}

static enum rc refuse_size(struct err *err)
{
    return err_set(err, RC_TOO_LARGE,
                   "the workbook unpacks to more than 1 GB, or to over 100 times its size; copy "
                   "only the columns that you need into a new file");
}

static bool is_too_large(size_t unpacked, size_t packed)
{
    return unpacked > min_size(XLSX_MAX_UNPACKED_SIZE, SIZE_FREE_OF_RATIO + MAX_RATIO * packed);
}

static enum rc parse_all(struct package *package, zip_file_t *file, size_t claimed_size,
                         const struct parsing *parsing)
{
    struct err *err = parsing->err;
    int64_t read_before = package->bytes_read;
    size_t unpacked = 0;

    for (zip_int64_t size = 1; size > 0 && err->rc == RC_OK;) {
        void *piece = XML_GetBuffer(parsing->parser, PIECE_SIZE);
        size_t packed = (size_t)(package->bytes_read - read_before);

        size = piece == NULL ? -1 : zip_fread(file, piece, PIECE_SIZE);
        if (size < 0)
            return explain_failure(package, err);

        unpacked += (size_t)size;
        if (unpacked > claimed_size)
            return xlsx_refuse_damage(err);
        if (is_too_large(unpacked, packed))
            return refuse_size(err);
        if (XML_ParseBuffer(parsing->parser, (int)size, size == 0) != XML_STATUS_OK &&
            err->rc == RC_OK)
            return xlsx_refuse_damage(err);
    }
    return err->rc;
}

enum rc package_read(struct package *package, const char *path, const struct xml_handler *handler,
                     void *context, struct err *err)
{
    static const XML_Memory_Handling_Suite memory = { parser_malloc, parser_realloc, parser_free };
    zip_stat_t stat;

    if (path == NULL || zip_stat(package->zip, path, ZIP_FL_NOCASE, &stat) != 0)
        return xlsx_refuse_damage(err);
    if (is_too_large(stat.size, min_size(stat.comp_size, XLSX_MAX_UNPACKED_SIZE)))
        return refuse_size(err);

    zip_file_t *file = zip_fopen_index(package->zip, stat.index, 0);

    if (file == NULL)
        return explain_failure(package, err);

    struct parsing parsing = { XML_ParserCreate_MM(NULL, &memory, NULL), handler, context, err };

    REQUIRE(parsing.parser != NULL);
    XML_SetUserData(parsing.parser, &parsing);
    XML_SetElementHandler(parsing.parser, on_start, on_end);
    XML_SetCharacterDataHandler(parsing.parser, on_text);
    XML_SetStartDoctypeDeclHandler(parsing.parser, on_doctype);

    enum rc rc = parse_all(package, file, stat.size, &parsing);

    XML_ParserFree(parsing.parser);
    zip_fclose(file);
    return rc;
}
