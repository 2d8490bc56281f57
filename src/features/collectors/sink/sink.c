#include "features/collectors/sink/sink.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/json/write.h"
#include "base/map.h"
#include "base/text/text.h"
#include "features/collectors/sink/internal.h"

/* Each flush leaves a marker row in bida_flushes. The marker must outlast any stalled node that
 * still holds a flush which another node has finished. */
#define MARKER_RETENTION_MS (7 * DAY_MS)

#define CREATE_MARKERS(collector_type, rejects_type)                                  \
    "CREATE TABLE IF NOT EXISTS bida_flushes (collector " collector_type " NOT NULL," \
    " id VARCHAR(32) NOT NULL, rejects " rejects_type ", PRIMARY KEY (collector, id))"

static const char *const create_markers[DIALECT_COUNT] = {
    [DIALECT_SQLITE] = CREATE_MARKERS("TEXT", "TEXT"),
    [DIALECT_MYSQL] = CREATE_MARKERS("VARBINARY(190)", "MEDIUMBLOB") " ENGINE = InnoDB",
    [DIALECT_POSTGRES] = CREATE_MARKERS("TEXT", "TEXT"),
};

struct writer {
    struct foreign *db;
    const struct sink *sink;
    struct flush *flush;
    const struct stopper *stopper;
    struct err *err;
    struct list types;    /* of the table's columns */
    const char *xid;      /* of its XA transaction, in quotes; NULL for a plain one */
    bool goes_one_by_one; /* a refusal here ends the whole transaction, as SQLite's triggers can */
};

/* A span is a run of consecutive records in the flush. */
struct span {
    size_t first;
    size_t count;
};

struct foreign *sink_open(const struct collector *collector, struct err *err)
{
    const struct sink *sink = &collector->sink;
    struct foreign *db = foreign_open(sink->url, err);

    if (db != NULL && foreign_recover(db, err) == RC_OK &&
        foreign_ensure_table(db, "bida_flushes", create_markers[sink->dialect], err) == RC_OK &&
        engines_check(db, sink, err) == RC_OK)
        return db;
    foreign_close(db);
    return NULL;
}

static enum rc run(const struct writer *writer, const struct statement *statement)
{
    if (writer->stopper->is_set)
        return err_set(writer->err, RC_UNAVAILABLE, "the server is stopping");
    return foreign_run(writer->db, statement->sql, statement->values, writer->err);
}

static enum rc execute(const struct writer *writer, const char *sql)
{
    return foreign_query(writer->db, sql, NULL, writer->err);
}

static enum rc execute_xa(const struct writer *writer, const char *verb, const char *ending)
{
    return execute(writer, arena_printf(writer->flush->records.arena, "XA %s %s%s", verb,
                                        writer->xid, ending));
}

static enum rc begin(const struct writer *writer)
{
    if (writer->xid != NULL)
        return execute_xa(writer, "START", "");
    return execute(writer, writer->sink->dialect == DIALECT_SQLITE ? "BEGIN IMMEDIATE" : "BEGIN");
}

static enum rc end(const struct writer *writer, bool commits)
{
    const char *verb = commits ? "COMMIT" : "ROLLBACK";

    if (writer->xid == NULL)
        return execute(writer, verb);
    if (execute_xa(writer, "END", "") != RC_OK)
        return writer->err->rc;
    return execute_xa(writer, verb, commits ? " ONE PHASE" : "");
}

static enum rc write_span(const struct writer *writer, struct span span)
{
    void *const *records = writer->flush->records.items + span.first;
    const struct sink *sink = writer->sink;
    struct arena *arena = arena_new();
    struct statement statement = { 0 };
    enum rc rc = RC_OK;

    for (size_t done = 0; rc == RC_OK && sink->table != NULL && done < span.count;
         done += statement.record_count) {
        struct list rest = { .arena = arena,
                             .items = (void **)records + done,
                             .count = span.count - done };

        rc = insert_statement(sink, &writer->types, rest, &statement, writer->err);
        if (rc == RC_OK)
            rc = run(writer, &statement);
    }
    for (size_t i = 0; rc == RC_OK && sink->statement != NULL && i < span.count; i++) {
        rc = custom_statement(arena, sink, records[i], &statement, writer->err);
        if (rc == RC_OK)
            rc = run(writer, &statement);
    }
    arena_free(arena);
    return rc;
}

/* Writes all of the span, in groups of `rows`, or none of it. Returns RC_INVALID if the sink
 * refused it, or RC_CONTENDED if that refusal also ended the transaction. */
static enum rc try_span(const struct writer *writer, struct span span, size_t rows)
{
    enum rc rc = RC_OK;
    struct err ignored;

    if (execute(writer, "SAVEPOINT part") != RC_OK)
        return RC_UNAVAILABLE;
    for (size_t done = 0; rc == RC_OK && done < span.count; done += rows)
        rc = write_span(writer,
                        (struct span){ span.first + done, min_size(rows, span.count - done) });

    if (rc != RC_OK && rc != RC_INVALID && (!writer->flush->is_forced || writer->stopper->is_set))
        return rc;
    if (rc != RC_OK &&
        foreign_query(writer->db, "ROLLBACK TO SAVEPOINT part", NULL, &ignored) != RC_OK)
        return rc == RC_INVALID ? RC_CONTENDED : rc;
    if (execute(writer, "RELEASE SAVEPOINT part") != RC_OK)
        return RC_UNAVAILABLE;
    return rc == RC_OK ? RC_OK : RC_INVALID;
}

/* After a refusal it tries half as many, until one record is to blame; after a success, twice as
 * many. One bad record thus costs a few statements, and a flush of bad ones costs one each. */
static enum rc write_good_records(const struct writer *writer, size_t rows)
{
    struct list *records = &writer->flush->records;
    struct span span = { 0, records->count };

    while (span.first < records->count) {
        struct record *first = list_at(records, span.first);

        span.count =
            writer->goes_one_by_one ? 1 : min_size(span.count, records->count - span.first);

        enum rc rc = first->error != NULL ? RC_OK : try_span(writer, span, rows);

        if (span.count == 1 && (rc == RC_INVALID || rc == RC_CONTENDED))
            first->error = arena_strdup(records->arena, writer->err->detail);

        if (rc == RC_OK)
            span = (struct span){ span.first + span.count, 2 * span.count };
        else if (rc != RC_INVALID)
            return rc;
        else if (span.count > 1)
            span.count /= 2;
        else
            span.first++;
    }
    return RC_OK;
}

/* The marker keeps each record's error, for a later try that finds the flush written already. */
static enum rc save_rejects(const struct writer *writer, const struct collector *collector)
{
    const struct flush *flush = writer->flush;
    struct buf rejects = buf_in(flush->records.arena);

    json_begin_object(&rejects, NULL);
    LIST_EACH (struct record, record, &flush->records) {
        if (record->error != NULL)
            json_put_text(&rejects, arena_printf(rejects.arena, "%" PRId64, record->id),
                          record->error);
    }
    json_end_object(&rejects);
    if (slice_is(buf_slice(&rejects), "{}"))
        return RC_OK;
    return foreign_run(
        writer->db, "UPDATE bida_flushes SET rejects = ? WHERE collector = ? AND id = ?",
        DB_ARGS(db_text(buf_text(&rejects)), db_text(collector->full_name), db_text(flush->id)),
        writer->err);
}

static enum rc load_rejects(const struct writer *writer, const struct collector *collector)
{
    struct flush *flush = writer->flush;
    struct arena *arena = flush->records.arena;
    struct list rows = list_in(arena);
    struct map errors = map_in(arena);

    /* Neither the name nor the id can hold a quote. */
    const char *sql =
        arena_printf(arena, "SELECT rejects FROM bida_flushes WHERE collector = '%s' AND id = '%s'",
                     collector->full_name, flush->id);

    if (end(writer, false) != RC_OK || foreign_query(writer->db, sql, &rows, writer->err) != RC_OK)
        return writer->err->rc;
    if (rows.count == 0)
        return err_set(writer->err, RC_UNAVAILABLE,
                       "the primary key of bida_flushes must be (collector, id)");

    struct json_walk walk = json_walk(json_or_absent(*(const struct slice *)list_first(rows)));

    while (json_next(&walk))
        map_put_id(&errors, json_find_int(arena, walk.name, ""),
                   json_find_text(arena, walk.value, ""));
    LIST_EACH (struct record, record, &flush->records)
        record->error = map_get_id(&errors, record->id);
    return RC_OK;
}

static enum rc transact(const struct writer *writer, const struct collector *collector)
{
    enum dialect dialect = writer->sink->dialect;
    struct flush *flush = writer->flush;
    struct err *err = writer->err;

    if (begin(writer) != RC_OK)
        return err->rc;

    /* The marker comes first, so a second writer of this flush waits here for the first to end. */
    if (foreign_run(writer->db, "INSERT INTO bida_flushes (collector, id) VALUES (?, ?)",
                    DB_ARGS(db_text(collector->full_name), db_text(writer->flush->id)),
                    err) != RC_OK)
        return text_is(err->code, FOREIGN_DUPLICATE) ? load_rejects(writer, collector) : err->rc;

    /* A constraint that was deferred to the commit could not be traced to one record. */
    if (dialect == DIALECT_POSTGRES && execute(writer, "SET CONSTRAINTS ALL IMMEDIATE") != RC_OK)
        return err->rc;

    enum rc rc = write_good_records(writer, (size_t)collector->rows);

    if (rc == RC_OK)
        rc = save_rejects(writer, collector);
    if (rc == RC_OK)
        flush->wrote_unsafely =
            engines_wrote_unsafely(writer->db, writer->sink, flush->records.arena);
    return rc == RC_OK ? end(writer, true) : rc;
}

enum rc sink_write(struct foreign *db, const struct collector *collector, struct flush *flush,
                   const struct stopper *stopper, struct err *err)
{
    struct arena *arena = flush->records.arena;
    const struct sink *sink = &collector->sink;
    struct writer writer = { db, sink, flush, stopper, err, list_in(arena), NULL, false };
    enum rc rc;

    /* The types are read for each flush, as the table can be altered at any time. */
    if (sink->table != NULL && column_types_read(db, sink, &writer.types, err) != RC_OK)
        return err->rc;

    /* A MySQL procedure that commits would commit the marker before the flush is complete. Inside
     * an XA transaction the server refuses that. */
    if (collector->sink.dialect == DIALECT_MYSQL && collector->sink.statement != NULL)
        writer.xid = arena_printf(arena, "'bida-%" PRIx64 "'", crypto_random());

    /* Each further round has found one more record to leave out. */
    while ((rc = transact(&writer, collector)) == RC_CONTENDED)
        writer.goes_one_by_one = true;
    return rc;
}

enum rc sink_prune(struct foreign *db, const struct collector *collector, const struct flush *flush,
                   struct err *err)
{
    struct arena *arena = flush->records.arena;
    int64_t made_at =
        strtoll(arena_text(arena, (struct slice){ flush->id, FLUSH_TIME_DIGITS }), NULL, 16);
    const char *cutoff = arena_printf(arena, FLUSH_TIME_FORMAT, made_at - MARKER_RETENTION_MS);

    return foreign_run(db, "DELETE FROM bida_flushes WHERE collector = ? AND id < ?",
                       DB_ARGS(db_text(collector->full_name), db_text(cutoff)), err);
}
