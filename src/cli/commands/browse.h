/* browse.h - lists and shows the server's records. Main thread only. */
#ifndef CLI_COMMANDS_BROWSE_H
#define CLI_COMMANDS_BROWSE_H

#include "base/os/command.h"
#include "cli/common/output.h"

struct collection {
    const char *name; /* in the plural, as in its path */
    const struct column *columns;
    const struct column *lines;
    const struct column *actions;
    int64_t default_limit; /* 0 means about one screen */
};

extern const struct collection job_collection;
extern const struct collection message_collection;

/* Prints one record, with its attempts and the actions that people took on it. */
enum exit_status browse_show(const struct invocation *call, const struct collection *collection,
                             const char *id);

/* Prints an empty line and a table of the list at `pointer`, unless that list is empty. */
void browse_print_part(struct arena *arena, struct slice record, const char *pointer,
                       const struct column *columns);

/* Prints the records at `path`. Each given option except --limit is a filter of the same name. */
enum exit_status browse_list(const struct invocation *call, const struct collection *collection,
                             const char *path);

#endif
