#include "jobs/members.h"

#include "base/text.h"

enum rc members_check_confirmed(const char *reason, bool is_confirmed, struct err *err)
{
    if (text_trim(slice_of(reason)).size == 0) {
        err_set(err, RC_INVALID, "\"reason\" is required for a retry in a batch");
        return err_at(err, "/reason");
    }
    if (!is_confirmed) {
        err_set(err, RC_INVALID,
                "\"idempotency_checked\" must be true for a retry in a batch: an item that failed "
                "may have done part of its work, so check that running it again is harmless");
        return err_at(err, "/idempotency_checked");
    }
    return RC_OK;
}
