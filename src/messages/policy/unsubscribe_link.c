#include "messages/policy/unsubscribe_link.h"

#include "base/text/text.h"

#define LINK_KIND "u"

/* The value is the tenant, a space and the recipient. The default tenant is left out, as a link may
 * have to fit in an SMS. */
const char *unsubscribe_link_for(const struct site *site, struct arena *arena,
                                 const struct message *message)
{
    if (message->kind != KIND_PROMOTION || site->url == NULL)
        return NULL;

    const char *tenant = text_is(message->tenant, DEFAULT_TENANT) ? "" : message->tenant;
    const char *value = arena_printf(arena, "%s %s", tenant, message->recipient);

    return site_link(site, arena, LINK_KIND, slice_of(value));
}

enum rc unsubscribe_link_read(struct site *site, struct request *request,
                              struct unsubscribe_link *link)
{
    const char *value = site_admit(site, request, LINK_KIND).data;

    if (value == NULL)
        return request->op.err.rc;

    struct slice tenant = { value, strcspn(value, " ") };

    link->tenant = tenant.size == 0 ? DEFAULT_TENANT : arena_text(request->arena, tenant);
    link->recipient = value + tenant.size + 1;
    return RC_OK;
}
