/* driver.h - what each kind of database supplies to foreign.c. One thread at a time. */
#ifndef DB_FOREIGN_DRIVER_H
#define DB_FOREIGN_DRIVER_H

#include "db/foreign/foreign.h"
#include "db/internal.h"

struct foreign_driver {
    void *(*open)(const struct db_url *url, struct err *err); /* NULL if it fails */
    void (*close)(void *connection);
    enum rc (*run)(void *connection, const char *sql, struct db_args values, struct err *err);
    enum rc (*query)(void *connection, const char *sql, struct list *rows, struct err *err);
    enum rc (*recover)(void *connection, struct err *err); /* may be NULL */
};

extern const struct foreign_driver foreign_sqlite;
extern const struct foreign_driver foreign_mysql;
extern const struct foreign_driver foreign_postgres;

enum foreign_fault {
    FAULT_DATABASE,
    FAULT_VALUES,
    FAULT_DUPLICATE,
};

enum rc foreign_fail(struct err *err, enum foreign_fault fault, const char *reason);

/* Adds a row of `width` absent values for the driver to fill in, and one more to end the row. */
struct slice *foreign_add_row(struct list *rows, size_t width);

#endif
