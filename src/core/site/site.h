/* site.h - bida as customers see it: its public address, the links to its pages, and the shop whose
 * name those pages bear. Any thread may call it once site_open has returned. */
#ifndef CORE_SITE_SITE_H
#define CORE_SITE_SITE_H

#include <pthread.h>

#include "core/api/request.h"
#include "core/engine/engine.h"
#include "core/engine/secrets.h"

/* Any member but the tenant may be NULL. */
struct shop {
    const char *tenant;
    const char *name;
    const char *logo_url;
    const char *url;
};

/* These count the requests for pages, by what became of them. */
enum visit {
    VISIT_VALID_LINK,
    VISIT_UNKNOWN_LINK,
    VISIT_LIMITED,
    VISIT_COUNT,
};

struct site {
    const char *feature_name;
    const char *url; /* It has no slash at the end. It is NULL without `public_url`. */
    struct list shops;
    char key[SECRET_SIZE];

    int64_t page_rate;
    pthread_mutex_t limiters_lock;
    struct rate_limiter *link_limiter;
    struct rate_limiter *total_limiter;
    _Atomic int64_t visits[VISIT_COUNT];
};

/* Reads the key of the links from the store. The main thread calls it before any work starts. */
MUST_USE enum rc site_open(struct site *site, struct engine *engine, struct err *err);

/* Returns the URL /KIND/TOKEN, whose token holds `value`, or NULL without a public address. */
const char *site_link(const struct site *site, struct arena *arena, const char *kind,
                      struct slice value);

/* Returns the value in the request's link, as link_token_open does. It refuses the request and
 * returns absent if the link is not valid or has been opened too often. It reads no store. */
struct slice site_admit(struct site *site, struct request *request, const char *kind);

/* Refuses the request if this node is reading as many pages from the store as it may. */
MUST_USE enum rc site_admit_read(struct site *site, struct request *request);

/* Never returns NULL. */
const struct shop *site_shop(const struct site *site, const char *tenant);

#endif
