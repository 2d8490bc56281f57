/* receiver_keys.h - the key with which each receiver's webhooks are signed. It is derived from the
 * tenant, the URL and a secret of the store's, so no receiver can forge a webhook to another.
 * Engine threads only. */
#ifndef MESSAGES_DELIVERY_RECEIVER_KEYS_H
#define MESSAGES_DELIVERY_RECEIVER_KEYS_H

#include "core/engine/txn.h"

/* The store's secret. It is made at the first call, so the transaction must be one that writes. */
struct slice receiver_keys_root(struct txn *txn);

struct slice receiver_key(struct arena *arena, struct slice root, const char *tenant,
                          const char *url);

#endif
