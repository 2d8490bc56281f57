/* internal.h - the parts that sink.c uses to write a flush. Any thread may call them, but those
 * that take a connection block, and only one thread at a time may use that connection. */
#ifndef FEATURES_COLLECTORS_SINK_INTERNAL_H
#define FEATURES_COLLECTORS_SINK_INTERNAL_H

#include "features/collectors/sink/sink.h"

/* column_type.c reads from the sink's catalogue what its columns can hold. */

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

/* Appends a struct column_type for each of the sink's `columns`, in order. A column that the table
 * lacks is TYPE_OTHER, so that the insert reports it. */
MUST_USE enum rc column_types_read(struct foreign *db, const struct sink *sink, struct list *types,
                                   struct err *err);

/* decimal.c keeps a number as its digits, so that nothing is rounded on the way to a column. */

/* A double is printed with up to 17 digits, of which 15 can be trusted. */
#define TRUSTED_DIGITS 15
#define MAX_DOUBLE_DIGITS 17

/* The value is `digits` times ten to the power of `exponent`. */
struct decimal {
    bool is_negative;
    const char *digits; /* with no zero at either end, so empty for 0 */
    int64_t exponent;
};

/* Accepts JSON's numbers, and also a "+", leading zeros and surrounding spaces. */
bool decimal_parse(struct arena *arena, const char *text, struct decimal *number);

/* Writes the number with no exponent. Returns NULL if that would take hundreds of digits. */
const char *decimal_format(struct arena *arena, const struct decimal *number);

/* Drops a double's rounding error, as in 0.30000000000000004. Any other number stays as it is. */
struct decimal decimal_without_noise(struct arena *arena, struct decimal number);

/* binding.c converts a JSON value for a column, so that it is either stored unchanged or refused.
 * Otherwise databases round numbers, drop time zones, and take a digit for its character. */

struct binding {
    const char *sql; /* an expression with one "?" */
    struct db_value value;
    const char *fault; /* why the value does not fit, as a phrase that quotes none of it; or NULL */
};

/* An absent `json` becomes SQL's NULL. `type` is NULL if the column's type is not known. */
struct binding binding_for(struct arena *arena, enum dialect dialect,
                           const struct column_type *type, struct slice json);

/* insert.c builds the SQL and the values that put records into a sink. */

struct statement {
    const char *sql;
    struct db_args values;
    size_t record_count;
};

/* Builds an INSERT of as many records as one statement can take, and at least one, in their list's
 * arena. `types` is from column_types_read. Returns RC_INVALID if a value does not fit. */
MUST_USE enum rc insert_statement(const struct sink *sink, const struct list *types,
                                  struct list records, struct statement *statement,
                                  struct err *err);

/* Builds the shop's own statement for one record. A missing field becomes NULL. */
MUST_USE enum rc custom_statement(struct arena *arena, const struct sink *sink,
                                  const struct record *record, struct statement *statement,
                                  struct err *err);

/* mysql_engines.c refuses a MySQL sink that would write to a table which cannot roll back, as a
 * flush that is tried again would then double its rows. */

/* Checks the sink's table and statement, and the triggers and procedures that those run, as far as
 * the database shows them to bida's user. */
MUST_USE enum rc engines_check(struct foreign *db, const struct sink *sink, struct err *err);

/* Returns whether the open transaction has written to such a table despite that check, for example
 * through a trigger that the database does not show. */
bool engines_wrote_unsafely(struct foreign *db, const struct sink *sink, struct arena *arena);

#endif
