/* traces.h - erases the blocks on a recipient, and counts their claims, which stay. */
#ifndef PACKETS_TRACES_H
#define PACKETS_TRACES_H

#include "base/list.h"

/* Adds to the list that messages/traces.h describes. */
void packets_add_trace_searches(struct list *searches);

#endif
