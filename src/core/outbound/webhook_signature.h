/* webhook_signature.h - signs as Standard Webhooks 1.0.0 does, with symmetric keys. Any thread. */
#ifndef CORE_OUTBOUND_WEBHOOK_SIGNATURE_H
#define CORE_OUTBOUND_WEBHOOK_SIGNATURE_H

#include "base/json/setting.h"

/* Reads a "whsec_..." secret, or a list of them during a rotation. Returns the keys as slices. */
struct list webhook_read_keys(struct fields *entry, const char *name);

#define SETTING_SIGNING_KEYS SETTING_OTHER("whsec_ and Base64, or a list of up to 4", NULL)

/* Returns a key in the form in which a receiver is given it. */
const char *webhook_secret_of(struct arena *arena, struct slice key);

/* Adds webhook-id, webhook-timestamp and, if there are keys, webhook-signature. */
void webhook_add_headers(struct list *headers, const struct list *keys, const char *id,
                         int64_t now_s, struct slice body);

#endif
