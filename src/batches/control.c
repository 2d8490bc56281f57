#include "batches/control.h"

#include "batches/batches.h"

struct batch *batch_control_make(struct txn *txn, const char *tenant, const char *name)
{
    struct batch *batch = arena_alloc(txn->arena, sizeof *batch);

    *batch = (struct batch){
        .id = txn_new_id(txn),
        .tenant = tenant,
        .name = name,
        .allows_failures = true,
        .has_failure_option = true,
        .round = 1,
        .created_at = txn->now_ms,
    };
    return batch;
}

struct batch *batch_control_find(struct txn *txn, const char *tenant, int64_t id,
                                 enum db_locking locking)
{
    return id == 0 ? NULL : batch_store_find(txn, tenant, id, locking);
}

struct batch *batch_control_latest(struct txn *txn, const char *tenant, const char *name)
{
    struct page page = page_start(txn, (struct page_request){ INT64_MAX, 1 });

    batch_store_collect(txn, &page, &(struct batch_filter){ .tenant = tenant, .name = name });
    if (page.ids.count == 0)
        return NULL;
    return batch_store_find(txn, tenant, page.ids.values[0].integer, DB_NO_LOCK);
}

enum rc batch_control_add(void *batches, struct txn *txn, struct batch *batch, struct slice body,
                          struct err *err)
{
    struct caller caller = { .name = "", .tenant = batch->tenant, .role = ROLE_APP };
    struct request request = {
        .op = { .context = batches, .reply = buf_in(txn->arena) },
        .arena = txn->arena,
        .body = body,
        .caller = &caller,
    };
    struct new_members members = { 0 };
    struct fields fields;

    fields_open(&fields, txn->arena, body, "", &request.op.err);
    new_members_read(&members, &request, &fields);
    if (fields_close(&fields) == RC_OK)
        new_members_add(batches, txn, &request, batch, &members);
    *err = request.op.err;
    return err->rc;
}

void batch_control_save(void *batches, struct txn *txn, struct batch *batch)
{
    batch_counts_settle(batches, txn, batch);
}
