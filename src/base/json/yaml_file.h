/* yaml_file.h - converts a YAML file to JSON, so that fields.h can read it. Any thread.
 *
 * In a value, ${NAME} is that environment variable, and $${ is a literal ${. ${NAME:-fallback}
 * gives the fallback if the variable is unset or empty. A variable's text is never read as YAML. */
#ifndef BASE_JSON_YAML_FILE_H
#define BASE_JSON_YAML_FILE_H

#include "base/error.h"
#include "base/map.h"

struct yaml_file {
    const char *path;
    struct slice json;
    struct map lines; /* JSON pointer to line number */
};

/* Everything in `file` lives in `arena`. An error's detail starts with "path:line". */
MUST_USE enum rc yaml_file_read(struct yaml_file *file, struct arena *arena, const char *path,
                                char **environment, struct err *err);

/* Does the same for a text that ends with NUL. `path` is what errors call it. */
MUST_USE enum rc yaml_text_read(struct yaml_file *file, struct arena *arena, const char *path,
                                struct slice text, char **environment, struct err *err);

/* Puts "path:line" and the setting's name before the detail of an error from fields.h. */
enum rc yaml_file_locate(const struct yaml_file *file, struct err *err);

#endif
