/* column_type.h - what a sink's columns can hold, as its own catalogue says. It blocks; one thread
 * at a time. */
#ifndef COLLECTORS_SINK_COLUMN_TYPE_H
#define COLLECTORS_SINK_COLUMN_TYPE_H

#include "features/collectors/sink/settings.h"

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

#endif
