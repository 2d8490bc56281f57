/* upload.h - stores a checked list as one batch. Main thread only. */
#ifndef CLI_CAMPAIGN_UPLOAD_H
#define CLI_CAMPAIGN_UPLOAD_H

#include "cli/campaign/list.h"

struct upload {
    struct slice batch; /* as the server last showed it */
    int64_t added;      /* the others had been stored by an earlier run */
};

/* The batch's key stands for the list, so a second run finds the batch. If that is still open, the
 * run adds what it lacks and seals it. */
MUST_USE enum rc campaign_upload(struct upload *upload, const struct campaign *campaign,
                                 const struct campaign_list *list, struct err *err);

#endif
