#include "world/shop_db.h"

#include <glib.h>
#include <sqlite3.h>

#include "base/text/text.h"
#include "world/trace.h"

#define BUSY_TIMEOUT_MS 60000

// NOLINTNEXTLINE(readability-non-const-parameter): SQLite sets the signature
static int keep_first_value(void *kept, int width, char **values, char **names)
{
    (void)width;
    (void)names;
    *(const char **)kept = TEXT("%s", text_or(values[0], ""));
    return SQLITE_OK;
}

const char *sql_on(const char *file, const char *sql)
{
    const char *value = "";
    sqlite3 *sqlite;

    REQUIRE(sqlite3_open(file, &sqlite) == SQLITE_OK);
    sqlite3_busy_timeout(sqlite, BUSY_TIMEOUT_MS);
    EXPECT(sqlite3_exec(sqlite, sql, keep_first_value, &value, NULL) == SQLITE_OK, "%s: %s", file,
           sqlite3_errmsg(sqlite));
    sqlite3_close(sqlite);
    return value;
}

int64_t shop_db_run(const char *sql)
{
    return g_ascii_strtoll(sql_on(SHOP_DB_FILE, sql), NULL, 10);
}
