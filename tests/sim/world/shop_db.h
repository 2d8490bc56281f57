/* shop_db.h - the shop's own SQLite file, on the machine's disk. Use it only while no fault can
 * strike: a crash would take this connection's locks too. */
#ifndef SIM_WORLD_SHOP_DB_H
#define SIM_WORLD_SHOP_DB_H

#include "base/base.h"

#define SHOP_DB_FILE "shop.db"

/* Runs SQL on a file of the disk, and returns the first value of its last row, or "". */
const char *sql_on(const char *file, const char *sql);

/* Does the same on the shop's file, and returns that value as a number. */
int64_t shop_db_run(const char *sql);

#endif
