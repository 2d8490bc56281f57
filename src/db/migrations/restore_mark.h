/* restore_mark.h - the row by which a store knows that it is a backup, or was restored from one.
 * One thread at a time. */
#ifndef DB_MIGRATIONS_RESTORE_MARK_H
#define DB_MIGRATIONS_RESTORE_MARK_H

#include "db/table.h"

/* These are the kinds of work that a restore leaves for a person to decide. */
enum undecided {
    UNDECIDED_MESSAGES,
    UNDECIDED_PROMOTIONS,
    UNDECIDED_CAMPAIGNS,
    UNDECIDED_RECORDS,
    UNDECIDED_PACKETS,
    UNDECIDED_COUNT,
};

struct restore_mark {
    int64_t id;
    int64_t lost_from;  /* the date of the backup */
    int64_t lost_until; /* the date of the first start; 0 until that has made the store safe */
    int64_t counts[UNDECIDED_COUNT];
};

/* These two are for an open transaction. The first returns NULL if the store has no mark. */
struct restore_mark *restore_mark_read(struct db *db, struct arena *arena, enum db_locking locking);
void restore_mark_write(struct db *db, struct arena *arena, const struct restore_mark *mark);

/* Checks the structure of a SQLite store's file, which no node may be using. */
MUST_USE enum rc db_check_integrity(const char *url, struct err *err);

/* Migrates a store that no node is using, and marks it as restored from a backup of `*date_ms`. If
 * that is 0, the store's own records give the date. It sets `*date_ms` to the date in the mark. */
MUST_USE enum rc db_mark_restored(const char *url, int64_t *date_ms, struct err *err);

#endif
