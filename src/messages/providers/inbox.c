/* The provider of inbox messages has nothing to do, as an inbox is a user's sent messages. */
#include "messages/providers/provider.h"

static struct verdict accept_message(struct outgoing *outgoing, const struct transfer *unused)
{
    (void)outgoing;
    (void)unused;
    return (struct verdict){ .class = CLASS_NONE };
}

const struct provider_type inbox_provider = {
    .name = "inbox",
    .channel = CHANNEL_INBOX,
    .is_default = true,
    .is_internal = true,
    .judge = accept_message,
};
