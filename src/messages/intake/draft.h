/* draft.h - what a request says about a message that it creates. Runs where the request is read. */
#ifndef MESSAGES_INTAKE_DRAFT_H
#define MESSAGES_INTAKE_DRAFT_H

#include "core/jobs/draft.h"
#include "messages/delivery/content.h"

struct message_draft {
    struct draft draft;     /* first, for keys_resolve */
    struct message message; /* whom it is for, and how; not yet what it says */
    struct content content;
    const char *pointer; /* its place in the request */
};

/* `json` is the whole item. Faults go to item->err. */
void message_draft_read(struct message_draft *asked, const struct message_settings *settings,
                        struct request *request, struct fields *item, struct slice json);

#endif
