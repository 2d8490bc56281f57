#include "messages/channels/channel.h"

#include "core/nodes/nodes.h"

#define DECLARE(upper, name) extern const struct channel name##_channel;
#define LIST(upper, name) [CHANNEL_##upper] = &name##_channel,
#define NAME(upper, name) #name,

CHANNELS(DECLARE)

static const struct channel any_channel = {
    .max_text = MESSAGE_MAX_TEXT,
    .has_subject = true,
    .has_html = true,
    .has_typed_values = true,
    .has_vendor_templates = true,
};

const struct channel *const channels[CHANNEL_COUNT + 1] = { [ANY_CHANNEL] = &any_channel,
                                                            CHANNELS(LIST) };
const char *const channel_names[CHANNEL_COUNT] = { CHANNELS(NAME) };

enum channel_id channel_read(struct fields *fields, enum channel_id fallback)
{
    enum channel_id id =
        fields_choice(fields, "channel", channel_names, CHANNEL_COUNT, (int)fallback);

    if (!nodes_all_know(channels[id]->since_version))
        fields_refuse(fields, "channel",
                      "can be used once the upgrade is finished; run: bida nodes finish-upgrade");
    return id;
}
