/* traces.h - erases the records and rejects that have a recipient as a value. */
#ifndef COLLECTORS_TRACES_H
#define COLLECTORS_TRACES_H

#include "collectors/collectors.h"

/* Adds to the list that messages/traces.h describes. */
void collectors_add_trace_searches(const struct collectors *collectors, struct list *searches);

#endif
