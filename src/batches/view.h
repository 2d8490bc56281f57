/* view.h - a batch as the API shows it. Pure; any thread. */
#ifndef BATCHES_VIEW_H
#define BATCHES_VIEW_H

#include "batches/batch.h"

void batch_view_put(struct buf *out, const struct batch *batch, bool is_masked);

/* The same, but the caller adds members of its own and then ends the object. */
void batch_view_put_unclosed(struct buf *out, const struct batch *batch, bool is_masked);

#endif
