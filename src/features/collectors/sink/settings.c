#include "features/collectors/sink/sink.h"

#include "base/text/text.h"
#include "core/api/access.h"
#include "core/jobs/settings.h"

#define MAX_COLUMNS 200
#define FOLLOWER_SUFFIX ":statement"

static const char *const duplicate_actions[] = { "reject", "ignore", "update" };
static const char *const statement_times[] = { "flush", "arrival" };

static const struct setting statement_settings[] = {
    { "sql", "The SQL statement that bida runs once for each record.",
      SETTING_TEXT(16 * KIB, NULL) },
    { "params", "The record's field that goes in place of each question mark in the SQL.",
      SETTING_OTHER("a list of fields", NULL) },
    { "when", "Whether the statement runs with the flush, or as soon as a record arrives.",
      SETTING_CHOICE(statement_times, 0) },
    { 0 },
};

static const struct setting sink_settings[] = {
    { "queue", "A queue that gets each group of records as one job, in place of a database.",
      SETTING_TEXT(QUEUE_NAME_MAX_SIZE, NULL) },
    { "url", "The URL of the database to which records are written.", SETTING_DATABASE },
    { "table", "The table into which records are inserted, which may be schema.table.",
      SETTING_TEXT(KIB, NULL) },
    { "columns", "The record's field that goes into each column of the table.",
      SETTING_OTHER("names and fields", NULL) },
    { "on_duplicate", "What happens to a record whose unique key is already in the table.",
      SETTING_CHOICE(duplicate_actions, DUPLICATE_REJECT) },
    { "unique", "The columns of the table's unique key. PostgreSQL needs them for an update.",
      SETTING_OTHER("a list of columns", NULL) },
    { "statement", "Your own SQL, which bida runs for each record.",
      SETTING_SECTION(statement_settings) },
    { 0 },
};

static const struct setting flush_settings[] = {
    { "rows", "How many records go into one insert.", SETTING_INT(1, FLUSH_MAX_ROWS, 50) },
    { "age", "The longest time that a record waits before it is written.",
      SETTING_DURATION(0, YEAR_MS, 30 * MINUTE_MS) },
    { 0 },
};

static const struct setting entry_settings[] = {
    { "name", "The name of the collector, as it appears in its URLs.",
      SETTING_TEXT(COLLECTOR_MAX_NAME, NULL) },
    { "tenant", "The tenant whose records the collector takes.", SETTING_TENANT },
    { "where", "The values that a record's fields must have. Other records are dropped.",
      SETTING_OTHER("fields and their values", NULL) },
    { "flush", "When the buffered records are written to the sink.",
      SETTING_SECTION(flush_settings) },
    { "backlog", "How many records may be buffered before posts are refused.",
      SETTING_INT(1, 1000000000, 2000000) },
    { "sink", "The database or the queue to which records are written.",
      SETTING_SECTION(sink_settings) },
    { 0 },
};

const struct setting collector_settings[] = {
    { "collectors", "The collectors, which buffer records and insert them in bulk.",
      SETTING_LIST(entry_settings) },
    { 0 },
};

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
                          "takes a value or a list for each field; write a nested field as /a/b");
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
    sink->table = setting_text(section, "table");
    sink->columns = fields_pairs(section, "columns", MAX_COLUMNS);
    sink->on_duplicate = setting_int(section, "on_duplicate");
    sink->unique = fields_texts(section, "unique", MAX_COLUMNS);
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
    struct fields statement;
    size_t marks = 0;

    fields_open_child(&statement, section, "statement");
    sink->statement = setting_text(&statement, "sql");

    struct list fields = fields_texts(&statement, "params", MAX_COLUMNS);
    bool is_on_arrival = setting_int(&statement, "when") == 1;

    sink->params = list_in(section->arena);
    LIST_EACH (const char, field, &fields)
        list_append(&sink->params, json_pointer_of(section->arena, field));
    for (const char *mark = db_next_placeholder(sink->statement); mark != NULL;
         mark = db_next_placeholder(mark + 1))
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
    sink->queue = setting_text(&section, "queue");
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

static void set_full_name(struct collector *collector, struct arena *arena)
{
    collector->full_name = arena_printf(arena, "%s %s", collector->tenant, collector->name);
}

static struct collector *split_off_follower(struct collector *collector, struct arena *arena)
{
    struct collector *follower = arena_alloc(arena, sizeof *follower);

    *follower = *collector;
    follower->name = arena_printf(arena, "%s" FOLLOWER_SUFFIX, collector->name);
    set_full_name(follower, arena);
    follower->rows = 1;
    follower->sink.table = NULL;
    follower->is_follower = true;

    collector->sink.statement = NULL;
    collector->follower = follower;
    return follower;
}

void collector_read(struct fields *entry, void *all)
{
    struct collector *collector = arena_zalloc(entry->arena, sizeof *collector);
    struct fields flush;

    collector->name = setting_text(entry, "name");
    collector->tenant = access_read_tenant(entry);
    collector->conditions = read_conditions(entry);

    fields_open_child(&flush, entry, "flush");
    collector->rows = setting_int(&flush, "rows");
    collector->age_ms = setting_int(&flush, "age");
    fields_close(&flush);

    collector->backlog = setting_int(entry, "backlog");
    if (collector->backlog < collector->rows)
        fields_refuse(entry, "backlog", "must be at least flush.rows, which is %" PRId64,
                      collector->rows);

    bool has_follower = read_sink(&collector->sink, entry);

    fields_require(entry, "name");
    if (collector->name == NULL || !fields_ok(entry))
        return;
    if (!text_is_name(collector->name, COLLECTOR_MAX_NAME, "-_."))
        fields_refuse(entry, "name", "may contain only ASCII letters, digits and - _ .");
    if (collectors_find(all, collector->tenant, collector->name) != NULL)
        fields_refuse(entry, "name", "is already used by another collector of this tenant");

    set_full_name(collector, entry->arena);
    list_append(all, collector);
    if (has_follower)
        list_append(all, split_off_follower(collector, entry->arena));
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

static bool condition_matches(const struct condition *condition, struct arena *arena,
                              struct slice data)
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
        if (!condition_matches(condition, arena, data))
            return false;
    }
    return true;
}
