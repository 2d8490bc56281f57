/* code_sheet.h - a code map as a CSV file. Pure; any thread. */
#ifndef TRACKING_UPDATES_CODE_SHEET_H
#define TRACKING_UPDATES_CODE_SHEET_H

#include "features/tracking/updates/code_map.h"

/* Fills in what an edit takes from a file. A fault names its line. */
MUST_USE enum rc code_sheet_read(struct arena *arena, struct slice file, struct map_edit *edit,
                                 struct err *err);

/* Excel opens it as it is, and takes no cell for a formula or strips its zeros. */
void code_sheet_write(struct buf *out, const struct list *codes);

#endif
