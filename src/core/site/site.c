#include "core/site/site.h"

#include "base/cast.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/text/text.h"
#include "core/blocks/rate_limiter.h"
#include "core/site/link_token.h"

static void read_key(struct txn *txn, struct op *op)
{
    struct site *site = AS_FEATURE(site, op->context);
    struct slice key = secrets_get(txn, "public links");

    memcpy(site->key, key.data, min_size(key.size, sizeof site->key));
}

enum rc site_open(struct site *site, struct engine *engine, struct err *err)
{
    struct op op = { .kind = OP_WRITE(read_key), .context = site, .urgency = URGENCY_VITAL };

    if (engine_call(engine, &op) != RC_OK)
        *err = op.err;
    return op.err.rc;
}

static struct slice key_of(const struct site *site)
{
    return (struct slice){ site->key, sizeof site->key };
}

const char *site_link(const struct site *site, struct arena *arena, const char *kind,
                      struct slice value)
{
    if (site->url == NULL)
        return NULL;
    return arena_printf(arena, "%s/%s/%s", site->url, kind,
                        link_token_make(arena, key_of(site), kind, value));
}

static enum rc acquire(struct site *site, struct rate_limiter *limiter, const char *name,
                       struct err *err)
{
    pthread_mutex_lock(&site->limiters_lock);
    int64_t wait_ms =
        rate_limiter_acquire(limiter, hash_bytes(0, slice_of(name)), clock_steady_ms());
    pthread_mutex_unlock(&site->limiters_lock);

    if (wait_ms == 0)
        return RC_OK;

    site->visits[VISIT_LIMITED]++;
    err_coded(err, RC_TOO_MANY, "rate_limited", "the page has been asked for too often");
    err->retry_after_ms = wait_ms;
    return err->rc;
}

struct slice site_admit(struct site *site, struct request *request, const char *kind)
{
    const char *token = request->params[0];
    struct slice value = link_token_open(request->arena, key_of(site), kind, token);
    struct err *err = &request->op.err;

    /* Behind a proxy all customers have one address, so that limits only the wrong links. */
    if (value.data == NULL && request->peer_host != NULL)
        token = request->peer_host(request);
    if (acquire(site, site->link_limiter, token, err) != RC_OK)
        return NO_SLICE;

    site->visits[value.data == NULL ? VISIT_UNKNOWN_LINK : VISIT_VALID_LINK]++;
    if (value.data == NULL)
        err_set(err, RC_NOT_FOUND, "the link is not valid");
    return value;
}

enum rc site_admit_read(struct site *site, struct request *request)
{
    return acquire(site, site->total_limiter, "", &request->op.err);
}

const struct shop *site_shop(const struct site *site, const char *tenant)
{
    static const struct shop nameless;

    LIST_EACH (struct shop, shop, &site->shops) {
        if (text_is(shop->tenant, tenant))
            return shop;
    }
    return &nameless;
}
