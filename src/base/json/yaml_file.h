/* yaml_file.h - reads a YAML file as JSON, so that fields.h serves settings as it serves requests.
 * Any thread.
 *
 * In a value, ${NAME} is that environment variable, ${NAME:-fallback} has a fallback for when it
 * is unset or empty, and $${ is a literal ${. What is put in is never read as YAML. */
#ifndef BASE_JSON_YAML_FILE_H
#define BASE_JSON_YAML_FILE_H

#include "base/error.h"
#include "base/map.h"

struct yaml_file {
    const char *path;
    struct slice json;
    struct map lines; /* JSON pointer to line number */
};

/* Everything in `file` lives in `arena`. A fault's detail starts with "path:line". */
MUST_USE enum rc yaml_file_read(struct yaml_file *file, struct arena *arena, const char *path,
                                char **environment, struct err *err);

/* Puts "path:line" and the setting's place before the detail of a fault from fields.h. */
enum rc yaml_file_locate(const struct yaml_file *file, struct err *err);

#endif
