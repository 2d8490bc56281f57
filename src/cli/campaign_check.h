/* campaign_check.h - compares a checked list with what the server knows. Main thread only. */
#ifndef CLI_CAMPAIGN_CHECK_H
#define CLI_CAMPAIGN_CHECK_H

#include "cli/campaign_list.h"

/* Refuses, by line, each row whose recipient has had this campaign with other values, and takes it
 * out of the list. For a dry run it also counts the suppressed, and those that are stored already.
 */
MUST_USE enum rc campaign_check(struct campaign_list *list, const struct campaign *campaign,
                                struct err *err);

#endif
