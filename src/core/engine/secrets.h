/* secrets.h - random keys that all the nodes of a store share. Engine threads only. */
#ifndef CORE_ENGINE_SECRETS_H
#define CORE_ENGINE_SECRETS_H

#include "core/engine/txn.h"

#define SECRET_SIZE 32

/* The first call for a name creates its key, so the transaction must be a write. */
struct slice secrets_get(struct txn *txn, const char *name);

#endif
