/* connection.h - a connection to MySQL or MariaDB. One thread at a time. Statements are batched and
 * sent as one packet when a result is needed. The server stops at the first that fails. */
#ifndef DB_MYSQL_CONNECTION_H
#define DB_MYSQL_CONNECTION_H

#include "db/internal.h"

struct st_mysql; /* This is MYSQL. mysql.h must come after list.h, as it defines list_pop. */

/* A batch is sent, and a long INSERT is ended, once it has this many bytes. */
#define MYSQL_BATCH_SIZE (MIB / 2)

/* Starts a statement. Append its text to the returned buffer before any other call. */
struct buf *my_statement(struct db *db);

/* Sends the batch and waits for it. The last statement's rows go to `reader`, which may be NULL. */
void my_flush(struct db *db, struct db_reader *reader);

/* Connects, and returns NULL or the reason for a failure. A `timeout_s` of 0 waits for ever. */
const char *my_connect(struct st_mysql *connection, const struct db_url *url, unsigned timeout_s,
                       unsigned long flags);

/* These are members of the db_driver. */
enum rc my_parse_url(struct arena *arena, const char *text, struct db_url *url, struct err *err);
void my_disconnect(struct db *db);
void my_rollback(struct db *db);

extern const struct db_remote my_remote;

#endif
