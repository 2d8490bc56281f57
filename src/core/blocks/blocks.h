/* blocks.h - the users, IP addresses and devices that are barred, for example from claiming a
 * packet. Any thread may call block_name. blocks_fetch is for engine threads. */
#ifndef CORE_BLOCKS_BLOCKS_H
#define CORE_BLOCKS_BLOCKS_H

#include "core/api/page.h"

#define BLOCK_TARGET_MAX_SIZE 200 /* of a user's or a device's id */

/* The numbers are stored, so they must not change. */
enum block_kind {
    BLOCK_USER,
    BLOCK_IP,
    BLOCK_DEVICE,
    BLOCK_KIND_COUNT,
};

extern const char *const block_kind_names[BLOCK_KIND_COUNT];

struct block {
    const char *name; /* from block_name */
    const char *tenant;
    int64_t position_id; /* orders the list */
    enum block_kind kind;
    const char *target;
    int64_t created_at;
    const char *actor;
    const char *reason; /* may be NULL */
};

const char *block_name(struct arena *arena, const char *tenant, enum block_kind kind,
                       const char *target);

/* Returns the blocks that exist, by name. `names` may repeat. */
struct map blocks_fetch(struct txn *txn, const struct list *names);

#endif
