/* internal.h - what the files of this folder give each other. */
#ifndef FEATURES_COLLECTORS_SINK_INTERNAL_H
#define FEATURES_COLLECTORS_SINK_INTERNAL_H

#include "features/collectors/sink/sink.h"

/* column_type.c: what a sink's columns can hold, as its own catalogue says. It blocks; one thread
 * at a time. */

enum column_kind {
    TYPE_OTHER, /* only the database can tell what fits */
    TYPE_TEXT,
    TYPE_CHOICE, /* MySQL's ENUM or SET */
    TYPE_INTEGER,
    TYPE_DECIMAL,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_NUMERIC, /* SQLite's: an integer if it fits one, and otherwise a double */
    TYPE_BITS,
    TYPE_JSON,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_DATETIME, /* in the database's zone */
};

struct column_type {
    enum column_kind kind;
    const char *declared; /* as in "decimal(10,2)" */
    int64_t size;         /* a decimal's digits after the point; the count of bits */
};

/* Gives a struct column_type for each of the sink's `columns`, in order. One that the table lacks
 * is TYPE_OTHER, so that the insert reports it. */
MUST_USE enum rc column_types_read(struct foreign *db, const struct sink *sink, struct list *types,
                                   struct err *err);

/* decimal.c: a number as its digits, so that nothing is rounded on the way to a column. Pure; any
 * thread. */

/* A double is printed with up to 17 digits, of which 15 can be trusted. */
#define TRUSTED_DIGITS 15
#define MAX_DOUBLE_DIGITS 17

/* It is `digits` times ten to the power of `exponent`. */
struct decimal {
    bool is_negative;
    const char *digits; /* with no zero at either end, so empty for 0 */
    int64_t exponent;
};

/* Takes JSON's numbers, and those with "+", leading zeros or spaces round them. */
bool decimal_parse(struct arena *arena, const char *text, struct decimal *number);

/* With no exponent, and no point if it is whole. NULL if that would take hundreds of digits. */
const char *decimal_format(struct arena *arena, const struct decimal *number);

/* Drops what a double's arithmetic has added, as in 0.30000000000000004. Any other number stays. */
struct decimal decimal_without_noise(struct arena *arena, struct decimal number);

/* binding.c: how a JSON value goes into a column, so that it is stored as itself or refused. Left
 * to themselves, databases round, drop a zone, and take a digit for its character. Pure; any
 * thread. */

struct binding {
    const char *sql; /* an expression with one "?" */
    struct db_value value;
    const char *fault; /* why the value does not fit, as a phrase that quotes none of it; or NULL */
};

/* `json` may be absent, which is NULL. `type` is NULL where it is not known. */
struct binding binding_for(struct arena *arena, enum dialect dialect,
                           const struct column_type *type, struct slice json);

/* insert.c: the SQL and the values that put records into a sink. Pure; any thread. */

struct statement {
    const char *sql;
    struct db_args values;
    size_t record_count;
};

/* An INSERT of as many of the records as one statement can take, and at least one, in their list's
 * arena. `types` is from column_types_read. RC_INVALID: one of them does not fit. */
MUST_USE enum rc insert_statement(const struct sink *sink, const struct list *types,
                                  struct list records, struct statement *statement,
                                  struct err *err);

/* The sink's own statement, for one record. A missing field is NULL. */
MUST_USE enum rc custom_statement(struct arena *arena, const struct sink *sink,
                                  const struct record *record, struct statement *statement,
                                  struct err *err);

/* mysql_engines.c: refuses a MySQL sink that would write to a table which cannot roll back, as a
 * flush that is tried again would double its rows. It blocks; one thread at a time. */

/* It looks at the sink's table and statement, and at the triggers and procedures that those run, as
 * far as the database shows them to bida's user. */
MUST_USE enum rc engines_check(struct foreign *db, const struct sink *sink, struct err *err);

/* Inside a transaction: whether it has written to such a table all the same, as through a trigger
 * that the database does not show. */
bool engines_wrote_unsafely(struct foreign *db, const struct sink *sink, struct arena *arena);

#endif
