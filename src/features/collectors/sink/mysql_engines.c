#include <glib.h>

#include "base/map.h"
#include "base/text/text.h"
#include "features/collectors/sink/internal.h"

#define NAME "((?:`[^`'\\\\]+`|[\\w$]+)(?:\\.(?:`[^`'\\\\]+`|[\\w$]+))?)"
#define MODIFIERS "(?:(?:low_priority|high_priority|delayed|quick|ignore|into|from)\\s+)*"
#define WRITE "\\b(?:insert|replace|update|delete)\\s+" MODIFIERS NAME
#define CALL "\\bcall\\s+" NAME

#define INCOMPLETE_ROLLBACK "1196"

struct search {
    struct foreign *db;
    struct arena *arena;
    struct list texts; /* of SQL that the sink runs; it grows as it is read */
    struct map seen;
    struct err *err;
};

/* Returns the names that `pattern` captures, without their quotes. */
static struct list names_in(struct arena *arena, const char *pattern, const char *sql)
{
    GRegex *regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    struct list names = list_in(arena);
    GMatchInfo *match;

    g_regex_match(regex, sql, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        char *name = g_match_info_fetch(match, 1);

        list_append(&names, text_replace(arena, arena_strdup(arena, name), "`", ""));
        g_free(name);
    }
    g_match_info_free(match);
    g_regex_unref(regex);
    return names;
}

/* `select` ends with the column that holds the name, without its schema. */
static enum rc add_texts(struct search *search, const char *select, const char *name)
{
    const char *dot = strchr(name, '.');
    const char *sql =
        arena_printf(search->arena, "%s = '%s'", select, dot == NULL ? name : dot + 1);
    struct list rows = list_in(search->arena);

    if (map_get(&search->seen, slice_of(sql)) != NULL)
        return RC_OK;
    map_put(&search->seen, slice_of(sql), search);
    if (foreign_query(search->db, sql, &rows, search->err) != RC_OK)
        return search->err->rc;

    LIST_EACH (struct slice, row, &rows) {
        if (row[0].data != NULL)
            list_append(&search->texts, row[0].data);
    }
    return RC_OK;
}

static enum rc check_table(struct search *search, const char *table)
{
    if (foreign_check_engine(search->db, table, search->err) != RC_OK)
        return search->err->rc;
    return add_texts(search,
                     "SELECT action_statement FROM information_schema.triggers"
                     " WHERE event_object_schema = DATABASE() AND event_object_table",
                     table);
}

static enum rc check_text(struct search *search, const char *sql)
{
    struct list tables = names_in(search->arena, WRITE, sql);
    struct list procedures = names_in(search->arena, CALL, sql);

    LIST_EACH (const char, table, &tables) {
        if (check_table(search, table) != RC_OK)
            return search->err->rc;
    }
    LIST_EACH (const char, procedure, &procedures) {
        if (add_texts(search,
                      "SELECT routine_definition FROM information_schema.routines"
                      " WHERE routine_schema = DATABASE() AND routine_name",
                      procedure) != RC_OK)
            return search->err->rc;
    }
    return RC_OK;
}

enum rc engines_check(struct foreign *db, const struct sink *sink, struct err *err)
{
    if (sink->dialect != DIALECT_MYSQL)
        return RC_OK;

    struct arena *arena = arena_new();
    struct search search = { db, arena, list_in(arena), map_in(arena), err };
    enum rc rc = check_table(&search, "bida_flushes");

    if (sink->statement != NULL)
        list_append(&search.texts, sink->statement);
    if (rc == RC_OK && sink->table != NULL)
        rc = check_table(&search, sink->table);
    for (size_t i = 0; rc == RC_OK && i < search.texts.count; i++)
        rc = check_text(&search, text_replace(arena, search.texts.items[i], "\"", "`"));
    arena_free(arena);
    return rc;
}

/* An empty rollback makes the server warn if the transaction has writes that it cannot undo. */
bool engines_wrote_unsafely(struct foreign *db, const struct sink *sink, struct arena *arena)
{
    struct list warnings = list_in(arena);
    struct err ignored;

    if (sink->dialect != DIALECT_MYSQL ||
        foreign_query(db, "SAVEPOINT probe", NULL, &ignored) != RC_OK ||
        foreign_query(db, "ROLLBACK TO SAVEPOINT probe", NULL, &ignored) != RC_OK ||
        foreign_query(db, "SHOW WARNINGS", &warnings, &ignored) != RC_OK)
        return false;

    LIST_EACH (struct slice, warning, &warnings) {
        if (slice_is(warning[1], INCOMPLETE_ROLLBACK))
            return true;
    }
    return false;
}
