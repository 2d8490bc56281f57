/* overrides.h - settings that come from environment variables, as in a container. Any thread.
 *
 * BIDA_SET_NAME replaces the top-level setting `name`. Its value is YAML, as it would be in the
 * file. One that is empty is ignored. */
#ifndef SERVER_OVERRIDES_H
#define SERVER_OVERRIDES_H

#include "base/json/yaml_file.h"

bool overrides_exist(char **environment);

/* `*json` has the settings of the file, or is absent. */
MUST_USE enum rc overrides_apply(struct slice *json, struct arena *arena, char **environment,
                                 struct err *err);

/* Works like yaml_file_locate, but names the variable if the setting came from one. */
enum rc overrides_locate(const struct yaml_file *file, struct arena *arena, char **environment,
                         struct err *err);

#endif
