#include "db/internal.h"

#include <poll.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/os/log.h"
#include "base/text/text.h"
#include "db/schema.h"

#define CLOCK_READ_INTERVAL_US (5 * SECOND_MS * US_PER_MS)

/* The slots are the locks from 1 up. */
#define MAINTENANCE_LOCK 0
#define COPY_LOCK (SLOT_COUNT + 1)
#define MAINTENANCE_POLL_MS 20
#define POLLS_BEFORE_LOGGING 100

/* The server may take this long to notice that a node has stopped. */
#define SLOT_RELEASE_MS SECOND_MS

#define MAX_REASON_SIZE 250
#define MIN_PROCESS_ID 1000000000

static void drop_connection(struct db *db)
{
    db->driver->remote->disconnect(db);
    db->slot = 0;
    db->has_process_lock = false;
    db->clock_read_at_us = 0;
}

void remote_fail(struct db *db, enum remote_fault fault, const char *reason)
{
    struct arena *arena = arena_new();
    bool is_broken = fault == FAULT_LOST || fault == FAULT_UNREACHABLE || fault == FAULT_READ_ONLY;

    /* Only the first line is kept, because later ones are hints or quote the row. */
    reason = text_excerpt(arena, (struct slice){ reason, strcspn(reason, "\n") }, MAX_REASON_SIZE);

    if (db->is_committing && db->has_written && fault != FAULT_CONTENTION) {
        db_fail(db, RC_OUTCOME_UNKNOWN,
                "the database did not confirm the commit; repeat the request with the same "
                "idempotency key: %s",
                reason);
    } else if (fault == FAULT_CONTENTION) {
        db_fail(db, RC_CONTENDED, "other transactions kept this one waiting for too long");
    } else if (fault == FAULT_LOST) {
        db_fail(db, RC_CONTENDED, "the connection to the database broke: %s", reason);
    } else if (fault == FAULT_OTHER) {
        db_fail(db, RC_INTERNAL, "the database said: %s", reason);
    } else {
        db_fail(db, RC_UNAVAILABLE, "the database is not available: %s", reason);
    }

    db->is_unreachable = db->is_unreachable || fault == FAULT_UNREACHABLE;
    if (is_broken)
        drop_connection(db);
    arena_free(arena);
}

/* Between transactions, a server sends something only when it closes the connection. Noticing that
 * here keeps a restart of the database from giving the next commit an unknown outcome. */
static bool is_alive(const struct db *db)
{
    struct pollfd socket = { .fd = db->driver->remote->socket(db), .events = POLLIN };

    return socket.fd >= 0 && poll(&socket, 1, 0) == 0;
}

/* Every node uses the database's clock, so the nodes' own clocks need not agree. */
static void read_clock(struct db *db)
{
    int64_t asked_at_us = clock_steady_us();
    int64_t server_us = db_query_int(db, db->driver->remote->clock_sql, DB_NO_ARGS);
    int64_t answered_at_us = clock_steady_us();

    if (db_failed(db))
        return;

    /* The server read its clock between the two times. An offset that still fits them is kept, so a
     * slow answer cannot spoil a good reading. The time is never ahead of the server's. */
    int64_t lowest_us = server_us - answered_at_us;
    int64_t highest_us = server_us - asked_at_us;
    bool still_fits = db->clock_offset_us >= lowest_us && db->clock_offset_us <= highest_us;

    db->clock_offset_us = still_fits ? db->clock_offset_us : lowest_us;
    db->clock_read_at_us = answered_at_us;
}

static bool try_lock(struct db *db, int64_t number)
{
    return db_query_int(db, db->driver->remote->try_lock_sql, DB_ARGS(db_int(number))) == 1;
}

static bool is_locked(struct db *db, int64_t number)
{
    return db_query_int(db, db->driver->remote->is_locked_sql, DB_ARGS(db_int(number))) == 1;
}

static int64_t own_process;

/* The number is also that of a lock, so it must be above the other locks and fit in 32 bits. */
static void choose_own_process(void)
{
    own_process = MIN_PROCESS_ID + (int64_t)(crypto_random() % MIN_PROCESS_ID);
}

int64_t db_own_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, choose_own_process);
    return own_process;
}

bool db_has_process(struct db *db, int64_t process)
{
    return process == db_own_process() || (db_is_shared(db) && is_locked(db, process));
}

/* An upgrade may have been finished while this node was cut off. */
static void check_version(struct db *db)
{
    if (db_read_versions(db).oldest > (int64_t)bida_schema.version)
        remote_fail(db, FAULT_UNREACHABLE, "a newer bida has migrated it; upgrade this node");
}

/* Another connection of this process may have the lock, even a broken one that the database has not
 * closed yet. So each connection tries again from time to time. */
static void take_process_lock(struct db *db)
{
    if (db->slot != 0 && !db->has_process_lock)
        db->has_process_lock = try_lock(db, db_own_process());
}

static void take_slot(struct db *db)
{
    for (int slot = 1; slot <= SLOT_COUNT && !db_failed(db); slot++) {
        if (try_lock(db, slot)) {
            db->slot = slot;
            take_process_lock(db);
            check_version(db);
            return;
        }
    }
    remote_fail(db, FAULT_UNREACHABLE, "it already has the maximum number of bida nodes");
}

void remote_prepare(struct db *db)
{
    if (!is_alive(db)) {
        drop_connection(db);
        db->driver->remote->connect(db);
    }
    if (db->clock_read_at_us == 0 ||
        clock_steady_us() > db->clock_read_at_us + CLOCK_READ_INTERVAL_US) {
        read_clock(db);
        take_process_lock(db);
        if (db->slot != 0)
            check_version(db);
    }
    if (db->access == DB_READ_WRITE && db->slot == 0 && !db_failed(db))
        take_slot(db);
}

void db_read_date(struct db *db)
{
    if (db_is_shared(db))
        read_clock(db);
}

int64_t db_date_ms(const struct db *db)
{
    if (!db_is_shared(db))
        return clock_wall_ms();
    return (clock_steady_us() + db->clock_offset_us) / US_PER_MS;
}

void remote_lock_for_migration(struct db *db)
{
    for (int polls = 1; !try_lock(db, MAINTENANCE_LOCK) && !db_failed(db); polls++) {
        if (is_locked(db, COPY_LOCK))
            db_fail(db, RC_CONFLICT, "bida copy is using it");
        if (polls == POLLS_BEFORE_LOGGING)
            log_line(LOG_INFO, "waiting for another bida to finish migrating the store");
        clock_sleep_ms(MAINTENANCE_POLL_MS);
    }
}

/* Holding the slots also keeps out a node that is only waiting to reconnect. */
static void lock_slots(struct db *db, const char *refusal)
{
    int64_t give_up_at_ms = clock_steady_ms() + SLOT_RELEASE_MS;

    for (int slot = 1; slot <= SLOT_COUNT; slot++) {
        while (!try_lock(db, slot) && !db_failed(db)) {
            if (clock_steady_ms() >= give_up_at_ms)
                db_fail(db, RC_CONFLICT, "%s", refusal);
            clock_sleep_ms(MAINTENANCE_POLL_MS);
        }
    }
}

void remote_lock_slots(struct db *db)
{
    lock_slots(db, "an older bida is still using it; stop every node, then start this version");
}

void remote_unlock_slots(struct db *db)
{
    for (int slot = 1; slot <= SLOT_COUNT; slot++)
        db_query_int(db, db->driver->remote->unlock_sql, DB_ARGS(db_int(slot)));
}

void remote_lock_for_copy(struct db *db)
{
    if (!try_lock(db, MAINTENANCE_LOCK) || !try_lock(db, COPY_LOCK))
        db_fail(db, RC_CONFLICT, "it is the same store, or another bida is busy with it");
    lock_slots(db, "it is in use by another bida; stop every node first");
}
