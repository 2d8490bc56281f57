/* reconnect.h - what the drivers of database servers have in common: reconnecting, one clock for
 * all nodes, locks that last as long as a connection, and what each kind of fault means. Private to
 * db/. */
#ifndef DB_RECONNECT_H
#define DB_RECONNECT_H

#include "db/internal.h"

#define CONNECT_TIMEOUT_S 3
#define LOCK_TIMEOUT_S 1
#define SILENCE_TIMEOUT_S 10

/* The server ends a transaction after this long without a word from us, so that a node that has
 * lost power does not keep its locks. */
#define ABANDONED_TIMEOUT_S 30

/* Each connection that writes takes one, so this bounds the nodes of a store. */
#define SLOT_COUNT 128

struct db_server {
    /* Gives the server's time in microseconds since 1970. */
    const char *clock_sql;

    /* Given a number, gives 1 if it took that lock for this connection, and otherwise 0. */
    const char *try_lock_sql;

    /* Given a number, gives 1 if another connection has that lock. */
    const char *is_locked_sql;

    /* Given a number, gives up that lock. */
    const char *unlock_sql;

    /* The socket, or -1 if there is no connection. */
    int (*socket)(const struct db *db);

    void (*connect)(struct db *db);
    void (*disconnect)(struct db *db);
};

enum server_fault {
    FAULT_CONTENTION, /* a deadlock, a lock time-out, or a key that another node took first */
    FAULT_LOST,       /* the connection broke, or the server ended it */
    FAULT_AWAY,       /* it cannot be reached, or does not answer */
    FAULT_READ_ONLY,  /* as after a failover; a new connection may find the new primary */
    FAULT_RESOURCES,  /* such as a full disk */
    FAULT_OTHER,
};

/* Fails the transaction as the fault calls for, and drops a connection that is of no more use. */
void server_fail(struct db *db, enum server_fault fault, const char *reason);

/* Before each transaction: connects if need be, and keeps the clock and the slot. */
void server_prepare(struct db *db);

int64_t server_now_ms(const struct db *db);

/* Whether another connection has the lock of this number. */
bool server_is_locked(struct db *db, int64_t number);

/* Whether the connection has time-outs. Migrations and copies take as long as they take. */
static inline bool server_is_hurried(const struct db *db)
{
    return db->access == DB_READ_WRITE || db->access == DB_READ_ONLY;
}

/* These two keep others from starting on the store until the connection closes. */

/* Waits for any other migration. Fails if the store is being copied: a node that waited for the
 * end would then do the work that has moved away. */
void server_lock_for_migration(struct db *db);

/* Fails if any other bida is using the store. */
void server_lock_for_copy(struct db *db);

/* These two bracket a migration, which no running node could follow. The first fails if there is
 * one. */
void server_shut_out_nodes(struct db *db);
void server_let_nodes_in(struct db *db);

#endif
