/* provider_picker.h - which provider gets each message, in one turn of a lane. Engine threads only.
 */
#ifndef MESSAGES_DELIVERY_PROVIDER_PICKER_H
#define MESSAGES_DELIVERY_PROVIDER_PICKER_H

#include "core/jobs/runner/circuit.h"
#include "messages/providers/provider.h"

struct provider_picker {
    struct list providers;
    struct list circuits; /* one for each */
};

/* `providers` are those of one tenant and channel, in the order of the settings. */
struct provider_picker provider_picker_open(struct runner *runner, struct txn *txn,
                                            const struct list *providers);

struct choice {
    const struct provider *provider; /* NULL if none can carry it as it is worded */
    struct circuit *circuit;
    bool has_fallback; /* if this attempt fails, a provider that is up has yet to be tried */

    bool is_blocked; /* it cannot go now */
    struct wait_reason block;
};

/* The message's job has just been started. `template` is the message's, or NULL. If the message is
 * then sent, the caller passes the choice's circuit. */
struct choice provider_picker_choose(const struct provider_picker *provider_picker,
                                     const struct message *message,
                                     const struct template *template);

void provider_picker_close(const struct provider_picker *provider_picker);

#endif
