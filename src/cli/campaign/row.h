/* row.h - turns one row of a list into a message, or says what is wrong with it.
 * Main thread only. */
#ifndef CLI_CAMPAIGN_ROW_H
#define CLI_CAMPAIGN_ROW_H

#include "cli/campaign/columns.h"

/* Words it as the server will, in the row's arena. Its params are in the order of their names, as
 * they make its key. False if the row is at fault. */
MUST_USE bool campaign_row_read(const struct campaign *campaign, const struct columns *columns,
                                const struct sheet_row *row, struct message *message,
                                struct err *fault);

#endif
