/* pushes.h - the URLs at which carriers and aggregators push scans. */
#ifndef TRACKING_PUSHES_H
#define TRACKING_PUSHES_H

#include "tracking/tracking.h"

/* For the thread that starts the server. `hooks` gets one for each feed. */
void pushes_add_hooks(struct tracking *tracking, struct list *hooks);

#endif
