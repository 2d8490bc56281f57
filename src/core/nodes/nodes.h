/* nodes.h - the nodes that share a store, and their upgrade one at a time. Any thread.
 *
 * A migration only adds, so older nodes go on after it. They would not understand a new stored
 * value, though, such as a new channel, state or built-in queue. Code that writes one must first
 * ask nodes_all_know, with the version of a migration that came with it. */
#ifndef CORE_NODES_NODES_H
#define CORE_NODES_NODES_H

#include "base/base.h"

/* Whether no node can use the store any more that is older than this version of it. */
bool nodes_all_know(int64_t store_version);

#endif
