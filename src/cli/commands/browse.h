/* browse.h - lists and shows the server's records. Main thread only. */
#ifndef CLI_COMMANDS_BROWSE_H
#define CLI_COMMANDS_BROWSE_H

#include "cli/common/command.h"
#include "cli/common/output.h"

struct collection {
    const char *name; /* in the plural, as in its path */
    const struct column *columns;
    const struct column *lines;
    const struct column *actions;
    int64_t default_limit; /* 0: a screenful */
};

extern const struct collection job_collection;
extern const struct collection message_collection;

/* One record, with its attempts and what people did to it. */
enum exit_status browse_show(const struct invocation *call, const struct collection *collection,
                             const char *id);

/* A table of the list at `pointer`, after an empty line; nothing if the list is empty. */
void browse_print_part(struct arena *arena, struct slice record, const char *pointer,
                       const struct column *columns);

/* The records at `path`. Each option that was given, but --limit, is a filter of that name. */
enum exit_status browse_list(const struct invocation *call, const struct collection *collection,
                             const char *path);

#endif
