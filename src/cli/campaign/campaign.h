/* campaign.h - `bida send --csv`: one message for each recipient in a list. Main thread only.
 *
 * The whole list is checked into a temporary file first (campaign_list.h), so that a fault on its
 * last line is known before anything is sent. Then it goes to the server as one batch. */
#ifndef CLI_CAMPAIGN_CAMPAIGN_H
#define CLI_CAMPAIGN_CAMPAIGN_H

#include "cli/common/command.h"
#include "messages/templates/template.h"

/* What is sent, apart from the list. */
struct campaign {
    const struct invocation *call;
    const char *name; /* a row is sent once under it */
    enum channel_id channel;
    const char *country; /* as for phone_normalize */
    struct template template;
    struct list constants; /* of text_pair: the values that are the same for all */
    struct list fields;    /* the names of those that the list must supply */
};

/* `constants` is a list of text_pair. */
enum exit_status campaign_run(const struct invocation *call, struct list constants);

#endif
