/* search.h - finds the jobs for a page of a list. Engine threads only. */
#ifndef JOBS_SEARCH_H
#define JOBS_SEARCH_H

#include "core/api/page.h"
#include "core/jobs/store/job_store.h"

/* The jobs of the tenant's own queues that pass the filter. */
void jobs_search(struct txn *txn, struct page *page, const struct job_filter *filter);

/* MEMBER_NONE and CLASS_NONE match any member. */
struct member_filter {
    const char *tenant;
    int64_t batch_id;
    enum member_status standing;
    enum error_class class;
};

void jobs_search_members(struct txn *txn, struct page *page, const struct member_filter *filter);

#endif
