#include "features/collectors/sink/settings.h"

#include "base/clock.h"
#include "base/text/text.h"
#include "core/api/access.h"
#include "core/jobs/settings.h"

#define DEFAULT_ROWS 50
#define DEFAULT_AGE_MS (30 * MINUTE_MS)
#define DEFAULT_BACKLOG 2000000
#define LARGEST_BACKLOG 1000000000
#define MOST_COLUMNS 200
#define STATEMENT_MAX_SIZE (16 * KIB)
#define FOLLOWER_SUFFIX ":statement"

static struct list read_conditions(struct fields *entry)
{
    struct arena *arena = entry->arena;
    struct slice where = fields_raw(entry, "where", SIZE_MAX);
    struct json_walk walk = json_walk(where);
    struct list conditions = list_in(arena);

    if (!walk.in_object && json_kind(where) != JSON_KIND_NULL)
        fields_refuse(entry, "where", "must be an object of fields and their values");

    while (walk.in_object && json_next(&walk)) {
        struct condition *condition = arena_alloc(arena, sizeof *condition);

        condition->pointer = json_pointer_of(arena, json_find_text(arena, walk.name, ""));
        condition->values = walk.value;
        if (json_kind(walk.value) == JSON_KIND_OBJECT)
            fields_refuse(entry, "where",
                          "takes a value or a list for each field; reach a nested one as /a/b");
        list_append(&conditions, condition);
    }
    return conditions;
}

static void check_name(struct fields *section, const char *field, const char *name)
{
    if (name != NULL && !foreign_is_name(name))
        fields_refuse(section, field, "must name tables and columns plainly, without quotes");
}

static void read_table(struct sink *sink, struct fields *section)
{
    static const char *const choices[] = { "reject", "ignore", "update" };

    sink->table = fields_text(section, "table", KIB);
    sink->columns = fields_pairs(section, "columns", MOST_COLUMNS);
    sink->on_duplicate =
        fields_choice(section, "on_duplicate", choices, COUNT_OF(choices), DUPLICATE_REJECT);
    sink->unique = fields_texts(section, "unique", MOST_COLUMNS);
    if (!fields_ok(section))
        return;

    check_name(section, "table", sink->table);
    LIST_EACH (struct text_pair, column, &sink->columns) {
        check_name(section, "columns", column->name);
        column->value =
            *column->value == '\0' ? "" : json_pointer_of(section->arena, column->value);
    }
    LIST_EACH (const char, name, &sink->unique)
        check_name(section, "unique", name);

    if (sink->table != NULL && sink->columns.count == 0)
        fields_refuse(section, "columns", "is required with a table, as in {mailno: /mailno}");
    if (sink->columns.count > 0)
        fields_require(section, "table");
    if (sink->on_duplicate == DUPLICATE_UPDATE && sink->dialect == DIALECT_POSTGRES &&
        sink->unique.count == 0)
        fields_refuse(section, "unique",
                      "must list the key's columns, which PostgreSQL needs for an update");
}

/* Returns whether it runs on arrival. */
static bool read_statement(struct sink *sink, struct fields *section)
{
    static const char *const moments[] = { "flush", "arrival" };
    struct fields statement;
    size_t marks = 0;

    fields_open_child(&statement, section, "statement");
    sink->statement = fields_text(&statement, "sql", STATEMENT_MAX_SIZE);

    struct list fields = fields_texts(&statement, "params", MOST_COLUMNS);
    bool is_on_arrival = fields_choice(&statement, "when", moments, COUNT_OF(moments), 0) == 1;

    sink->params = list_in(section->arena);
    LIST_EACH (const char, field, &fields)
        list_append(&sink->params, json_pointer_of(section->arena, field));
    for (const char *mark = foreign_next_mark(sink->statement); mark != NULL;
         mark = foreign_next_mark(mark + 1))
        marks++;

    if (marks != sink->params.count)
        fields_refuse(&statement, "params",
                      "must have one field for each ? in \"sql\", which has %zu", marks);
    if (fields_has(section, "statement"))
        fields_require(&statement, "sql");
    fields_close(&statement);
    return is_on_arrival;
}

/* Returns whether its statement runs on arrival. */
static bool read_sink(struct sink *sink, struct fields *entry)
{
    struct fields section;
    bool is_on_arrival = false;

    fields_open_child(&section, entry, "sink");
    sink->queue = fields_text(&section, "queue", QUEUE_NAME_MAX_SIZE);
    queue_check_name(&section, "queue", sink->queue);

    if (sink->queue == NULL) {
        sink->url = foreign_read_url(&section, "url");
        sink->dialect = foreign_dialect(sink->url != NULL ? sink->url : "");
        read_table(sink, &section);
        is_on_arrival = read_statement(sink, &section);
        fields_require(&section, "url");
        if (sink->statement == NULL || is_on_arrival)
            fields_require(&section, "table");
    }
    fields_close(&section);
    return is_on_arrival;
}

static void name_fully(struct collector *collector, struct arena *arena)
{
    collector->full_name = arena_printf(arena, "%s %s", collector->tenant, collector->name);
}

static struct collector *split_off_follower(struct collector *collector, struct arena *arena)
{
    struct collector *follower = arena_alloc(arena, sizeof *follower);

    *follower = *collector;
    follower->name = arena_printf(arena, "%s" FOLLOWER_SUFFIX, collector->name);
    name_fully(follower, arena);
    follower->rows = 1;
    follower->sink.table = NULL;
    follower->is_follower = true;

    collector->sink.statement = NULL;
    collector->follower = follower;
    return follower;
}

static void read_collector(struct fields *entry, void *all)
{
    struct collector *collector = arena_zalloc(entry->arena, sizeof *collector);
    struct fields flush;

    collector->name = fields_text(entry, "name", COLLECTOR_MAX_NAME);
    collector->tenant = access_read_tenant(entry, DEFAULT_TENANT);
    collector->conditions = read_conditions(entry);

    fields_open_child(&flush, entry, "flush");
    collector->rows = fields_int(&flush, "rows", 1, FLUSH_MAX_ROWS, DEFAULT_ROWS);
    collector->age_ms = fields_duration(&flush, "age", 0, YEAR_MS, DEFAULT_AGE_MS);
    fields_close(&flush);

    collector->backlog =
        fields_int(entry, "backlog", collector->rows, LARGEST_BACKLOG, DEFAULT_BACKLOG);

    bool has_follower = read_sink(&collector->sink, entry);

    fields_require(entry, "name");
    if (collector->name == NULL || !fields_ok(entry))
        return;
    if (!text_is_name(collector->name, COLLECTOR_MAX_NAME, "-_."))
        fields_refuse(entry, "name", "may hold only ASCII letters, digits and - _ .");
    if (collectors_find(all, collector->tenant, collector->name) != NULL)
        fields_refuse(entry, "name", "is that of an earlier collector of the same tenant");

    name_fully(collector, entry->arena);
    list_append(all, collector);
    if (has_follower)
        list_append(all, split_off_follower(collector, entry->arena));
}

struct list collectors_read_settings(struct fields *root)
{
    struct list all = list_in(root->arena);

    fields_each(root, "collectors", read_collector, &all);
    return all;
}

const struct collector *collectors_find(const struct list *all, const char *tenant,
                                        const char *name)
{
    LIST_EACH (struct collector, collector, all) {
        if (strcmp(collector->name, name) == 0 && strcmp(collector->tenant, tenant) == 0)
            return collector;
    }
    return NULL;
}

static bool is_same_value(struct arena *arena, struct slice a, struct slice b)
{
    if (json_kind(a) == JSON_KIND_NULL || json_kind(b) == JSON_KIND_NULL)
        return json_kind(a) == json_kind(b);
    return slice_equal(json_decode(arena, a), json_decode(arena, b));
}

static bool holds(const struct condition *condition, struct arena *arena, struct slice data)
{
    struct slice value = json_find(arena, data, condition->pointer);
    struct json_walk choices = json_walk(condition->values);

    while (json_next(&choices)) {
        if (is_same_value(arena, value, choices.value))
            return true;
    }
    return json_kind(condition->values) != JSON_KIND_ARRAY &&
           is_same_value(arena, value, condition->values);
}

bool collector_wants(const struct collector *collector, struct arena *arena, struct slice data)
{
    LIST_EACH (struct condition, condition, &collector->conditions) {
        if (!holds(condition, arena, data))
            return false;
    }
    return true;
}
