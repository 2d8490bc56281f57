/* The routes of files, and their pruning, metrics and audit. */
#include "base/cast.h"
#include "base/json/write.h"
#include "core/api/action_log.h"
#include "core/api/metrics.h"
#include "core/api/page.h"
#include "core/engine/counters.h"
#include "core/files/files.h"
#include "core/jobs/maintenance.h"
#include "core/node/audit_run.h"

#define PRUNE_JOB_ID 11
#define UNUSED_FILE_MS DAY_MS
#define AUDIT_STEP_FILES 100

/* An upload takes several commits, so that other work waits for at most this much of it. */
#define BYTES_PER_COMMIT MIB
#define COMMIT_WEIGHT 500

struct upload {
    struct stored_file file;
    bool is_new;
};

static void put_file(struct buf *out, const struct stored_file *file, bool is_masked)
{
    json_begin_object(out, NULL);
    json_put_text(out, "id", file->id);
    json_put_text(out, "name", is_masked ? NULL : file->name);
    json_put_int(out, "size", file->size);
    json_put_int(out, "uses", file->use_count);
    json_put_time(out, "created_at", file->created_at);
    json_put_time(out, "expires_at", file->prune_at);
    json_end_object(out);
}

static void read_upload(struct request *request, struct fields *query)
{
    struct stored_file *file = &NEW_INPUT(upload, request)->file;

    file->tenant = request->caller->tenant;
    file->name = file_read_name(query, "name");
    if (request->body.size == 0 && fields_ok(query))
        err_set(query->err, RC_INVALID, "the file is empty; send its bytes as the whole body");

    file->id = file_id_of(request->arena, file->tenant, file->name, request->body);
    request->op.weight = COMMIT_WEIGHT;
}

static void run_upload(struct txn *txn, struct op *op)
{
    struct upload *upload = INPUT_OF(upload, op);
    struct stored_file model = upload->file;

    if (!op->has_stored)
        upload->is_new = files_find(txn, model.tenant, model.id, DB_NO_LOCK) == NULL;
    model.kept_until = txn->now_ms + UNUSED_FILE_MS;

    const struct stored_file *file =
        files_store(txn, model, request_of(op)->body, BYTES_PER_COMMIT);

    if (file->stored_size < file->size) {
        txn_continue(op, op->kind);
        return;
    }
    op->has_created = upload->is_new;
    put_file(&op->reply, file, false);
}

static const struct stored_file *find(struct txn *txn, struct op *op, enum db_locking locking)
{
    const struct request *request = request_of(op);
    const struct stored_file *file =
        files_find(txn, request->caller->tenant, request->params[0], locking);

    if (file == NULL)
        err_set(&op->err, RC_NOT_FOUND, "there is no such file");
    return file;
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct stored_file *file = find(txn, op, DB_NO_LOCK);

    if (file != NULL)
        put_file(&op->reply, file, caller_is_masked(request_of(op)->caller));
}

static void run_delete(struct txn *txn, struct op *op)
{
    const struct stored_file *file = find(txn, op, DB_LOCK);

    if (file == NULL)
        return;
    if (file->use_count > 0) {
        err_coded(&op->err, RC_CONFLICT, "in_use",
                  "the file is in use, and is deleted with the last record that uses it");
        return;
    }

    struct list only = list_of(txn->arena, file->id);
    struct action action = action_by(txn, request_of(op), "delete", NULL);

    files_delete_unused(txn, &only);
    action.subject = arena_printf(txn->arena, "files/%s", file->id);
    actions_record(txn, action);
    put_file(&op->reply, file, false);
}

static const struct route routes[] = {
    { "POST", "/v1/files", MAY_UPLOAD, .read = read_upload, .kind = OP_WRITE(run_upload),
      .takes_file = true, .urgency = URGENCY_BULK },
    { "GET", "/v1/files/{id}", MAY_READ_MARKETING, .kind = OP_READ(run_get) },
    { "DELETE", "/v1/files/{id}", MAY_UPLOAD, .kind = OP_WRITE(run_delete) },
    { 0 },
};

static int64_t prune(void *context, struct txn *txn)
{
    const struct jobs *jobs = AS_FEATURE(jobs, context);

    return files_prune(txn) ? 0 : prune_pause_ms(jobs->settings);
}

static void init(void *self, struct node *node)
{
    (void)self;
    periodic_add(node->jobs, (struct periodic_job){ PRUNE_JOB_ID, "@files", prune, node->jobs });
}

static void write_metrics(void *self, struct txn *txn, struct buf *out)
{
    struct list tenants = counters_list(txn, FILE_COUNTS, NULL);

    (void)self;
    metrics_describe(out, "bida_file_bytes", "gauge", "The size of the stored files.");
    LIST_EACH (struct counts, counts, &tenants) {
        metrics_put(out, "bida_file_bytes", LABELS("tenant", counts->tenant),
                    (double)counts->of[COUNT_OF_FILE_BYTES]);
    }
}

static void audit_file(struct audit_run *run, const struct stored_file *file)
{
    int64_t chunk_size = FILE_CHUNK_SIZE;
    int64_t needed = (file->stored_size + chunk_size - 1) / chunk_size;
    int64_t stored = files_count_chunks(&run->txn, file->id);

    if (stored != needed) {
        audit_run_report(run, "file_damaged",
                         "the file %s has %" PRId64 " of its %" PRId64 " chunks", file->id, stored,
                         needed);
    }
}

static void audit(void *self, struct audit_run *run)
{
    const char *after_id = "";

    (void)self;
    if (!audit_run_begin(run, "files"))
        return;

    while (after_id != NULL && audit_run_may_continue(run)) {
        struct list files = files_list(&run->txn, run->tenant, after_id, AUDIT_STEP_FILES);

        after_id = NULL;
        LIST_EACH (struct stored_file, file, &files) {
            audit_file(run, file);
            after_id = file->id;
        }
    }
    audit_run_end(run);
}

const struct feature files_feature = {
    .name = "files",
    .init = init,
    .routes = ROUTE_TABLES(routes),
    .write_metrics = write_metrics,
    .audit = audit,
};
