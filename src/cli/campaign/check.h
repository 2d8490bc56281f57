/* check.h - compares a checked list with what the server knows. Main thread only. */
#ifndef CLI_CAMPAIGN_CHECK_H
#define CLI_CAMPAIGN_CHECK_H

#include "cli/campaign/list.h"

/* Leaves in the list only the rows to store. It counts those that are stored already, and refuses,
 * by line, each whose recipient has had this campaign with other values. Unless this is a dry run,
 * it withdraws the cancelled and failed messages that the remaining rows replace. */
MUST_USE enum rc campaign_check(struct campaign_list *list, const struct campaign *campaign,
                                struct err *err);

#endif
