/* internal.h - the parts of the reader of .xlsx workbooks (ECMA-376). One thread at a time. */
#ifndef BASE_SHEET_INTERNAL_H
#define BASE_SHEET_INTERNAL_H

#include "base/sheet/spreadsheet.h"

/* One XML file of a workbook may unpack to this much, and so may the texts of a sheet's cells. */
#define XLSX_MAX_UNPACKED_SIZE (1024 * MIB)

/* Excel allows 32,767 characters. */
#define XLSX_MAX_CELL_SIZE (128 * KIB)

MUST_USE enum rc byte_source_fill(const struct byte_source *source, int64_t offset, char *into,
                                  size_t size, struct err *err);

/* xlsx_package.c streams the XML files in a zip archive, in bounded time and memory. */

struct package;

/* Returns NULL after an error. NULL may be freed. */
struct package *package_open(struct byte_source source, struct err *err);
void package_free(struct package *package);

bool package_has(struct package *package, const char *path);

/* Names come without their prefixes. Any function may be NULL. One that sets the error which was
 * given to package_read ends the reading. */
struct xml_handler {
    void (*start)(void *context, const char *name, const char **attributes);
    void (*end)(void *context, const char *name);
    void (*text)(void *context, struct slice text);
};

MUST_USE enum rc package_read(struct package *package, const char *path,
                              const struct xml_handler *handler, void *context, struct err *err);

/* Returns NULL if there is no such attribute. */
const char *xml_attribute(const char **attributes, const char *name);

/* Returns true if the attribute is 1 or "true". */
bool xml_is_set(const char **attributes, const char *name);

enum rc xlsx_refuse_damage(struct err *err);

/* xlsx_strings.c keeps the texts that a workbook's cells share. They are in a temporary file,
 * because a long list can have hundreds of megabytes of them. */

/* This collects the text of a cell, or of a shared string. */
struct cell_text {
    char bytes[XLSX_MAX_CELL_SIZE + 1];
    size_t size;
    bool is_open;     /* the XML is inside an element that holds the text */
    bool is_phonetic; /* it is inside a hint at the pronunciation, which a cell does not show */
};

/* Call these for each element that starts or ends, and for each text. */
void cell_text_note_element(struct cell_text *text, const char *name, bool starts);
void cell_text_add(struct cell_text *text, struct slice piece, struct err *err);

struct shared_strings;

/* `path` is NULL if the workbook has none. Returns NULL after an error. NULL may be freed. */
struct shared_strings *shared_strings_load(struct package *package, const char *path,
                                           struct err *err);
void shared_strings_free(struct shared_strings *strings);

/* Replaces the contents of `into`. */
void shared_strings_get(struct shared_strings *strings, int64_t index, struct cell_text *into,
                        struct err *err);

/* xlsx.c finds a workbook's sheets and its number formats. */

struct workbook {
    struct arena *arena;
    struct package *package;
    struct list sheet_paths;
    struct list formats; /* for each style of a cell, by its index */
    struct shared_strings *strings;
    bool counts_from_1904;
    bool is_uncalculated; /* Its writer has left the formulas to whoever opens it. */
};

/* Appends the names of the visible sheets to `names`. Returns NULL after an error. NULL may be
 * freed. */
struct workbook *xlsx_open(struct byte_source source, struct list *names, struct err *err);
void xlsx_free(struct workbook *workbook);

/* xlsx_rows.c reads one sheet. */

MUST_USE enum rc xlsx_read_sheet(struct workbook *workbook, size_t index, sheet_visit visit,
                                 void *context, struct err *err);

#endif
