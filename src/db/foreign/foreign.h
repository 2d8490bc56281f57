/* foreign.h - a connection to a user's own database, for sinks and outboxes. One thread at a time.
 *
 * Unlike db.h, it knows nothing about the tables, changes little in the session, and reports each
 * statement's error at once. Every call blocks, for FOREIGN_TIMEOUT_S at most. */
#ifndef DB_FOREIGN_FOREIGN_H
#define DB_FOREIGN_FOREIGN_H

#include "base/buf.h"
#include "base/json/setting.h"
#include "db/db.h"

#define FOREIGN_TIMEOUT_S 30
#define FOREIGN_IDLE_S 20 /* after a longer silence, the server may have closed the connection */
#define FOREIGN_LOCK_TIMEOUT_S 10
#define FOREIGN_MAX_VALUES 30000 /* in one statement */

/* This is the `code` of an RC_INVALID that comes from a unique key. */
#define FOREIGN_DUPLICATE "duplicate"

struct foreign;

/* Reads a database's URL from the settings. Returns NULL if it is absent or refused. */
const char *foreign_read_url(struct fields *entry, const char *name);

#define SETTING_DATABASE SETTING_OTHER("a mysql, postgres or sqlite URL", NULL)

enum dialect foreign_dialect(const char *url);

/* Returns NULL if it fails. A SQLite file must exist already. */
struct foreign *foreign_open(const char *url, struct err *err);

/* Call it first on a connection that will write. It makes sure that each commit which the
 * connection can see is on disk. A database server does that itself. */
MUST_USE enum rc foreign_recover(struct foreign *db, struct err *err);

/* Rolls back what is not committed. NULL is allowed. */
void foreign_close(struct foreign *db);

/* Runs one statement, with a value bound to each "?". A DB_INT that also has its digits in `bytes`
 * is sent to a server as text, and the server converts it to the column's type.
 *
 * RC_INVALID means that the values are at fault, as when they break a constraint. After any other
 * error the connection must be closed. */
MUST_USE enum rc foreign_run(struct foreign *db, const char *sql, struct db_args values,
                             struct err *err);

/* Runs a statement that has no values, and adds its rows to `rows` unless that is NULL. Each row is
 * an array of slices, with an absent one after the last column. */
MUST_USE enum rc foreign_query(struct foreign *db, const char *sql, struct list *rows,
                               struct err *err);

/* Runs `create_sql` only if the table is missing, so bida needs no CREATE right if it exists. */
MUST_USE enum rc foreign_ensure_table(struct foreign *db, const char *table, const char *create_sql,
                                      struct err *err);

/* Refuses a MySQL table that cannot roll back, such as a MyISAM one. */
MUST_USE enum rc foreign_check_engine(struct foreign *db, const char *table, struct err *err);

/* Returns true if it can name a table or a column. Such a name is safe in quotes of any kind. */
bool foreign_is_name(const char *name);

/* Appends a name in the dialect's quotes. "a.b" is the table b in the schema a. */
void foreign_add_name(struct buf *sql, enum dialect dialect, const char *name);

#endif
