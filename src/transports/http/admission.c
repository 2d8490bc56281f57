#include <strings.h>

#include "base/net/address.h"
#include "base/text/text.h"
#include "transports/http/internal.h"

/* Without tokens, a caller proves only that it is on this machine. A web page can still make a
 * local browser post to bida, or point its own name at 127.0.0.1. These headers reveal that. */
static enum rc refuse_cross_origin(const struct admission_headers *headers, struct err *err)
{
    if (headers->host != NULL && !host_is_loopback(headers->host)) {
        return err_set(err, RC_FORBIDDEN,
                       "without tokens, the Host header must be localhost or a loopback address");
    }
    if (headers->origin == NULL)
        return RC_OK;

    const char *origin_host = strstr(headers->origin, "://");

    if (origin_host != NULL && headers->host != NULL &&
        strcasecmp(origin_host + strlen("://"), headers->host) == 0)
        return RC_OK;
    return err_set(err, RC_FORBIDDEN, "without tokens, requests from another Origin are refused");
}

/* A proxy's own Basic authentication may come beside the cookie. */
static enum rc identify(const struct access *access, const struct admission_headers *headers,
                        struct request *request)
{
    bool has_token =
        strncasecmp(text_or(headers->authorization, ""), "Bearer", strlen("Bearer")) == 0;

    if (!has_token && access->sign_ins != NULL && !access_is_open(access) &&
        access->sign_ins->identify(access->sign_ins, request) != RC_OK)
        return request->op.err.rc;
    if (request->caller != NULL)
        return RC_OK;
    return access_identify(access, headers->authorization, &request->caller, &request->op.err);
}

enum rc admission_check(const struct http_server_config *config,
                        const struct admission_headers *headers, struct request *request)
{
    struct err *err = &request->op.err;

    enum rc matched = router_match(config->router, request);

    /* A public route is the same for everyone, so it does no harm if another site asks for it. */
    bool is_public = config->is_public || (matched == RC_OK && request->route->is_public);

    if (!is_public && access_is_open(config->access) && refuse_cross_origin(headers, err) != RC_OK)
        return err->rc;
    if (matched != RC_OK)
        return matched;
    if (request->route->needs == FOR_ANYONE)
        return request->route->admit == NULL ? RC_OK : request->route->admit(request);
    if (identify(config->access, headers, request) != RC_OK)
        return err->rc;
    return router_authorize(request);
}
