#include "core/blocks/blocks.h"

#include "base/json/write.h"
#include "base/net/ip.h"
#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/api/action_log.h"
#include "core/api/keys.h"
#include "core/api/page.h"
#include "core/node/erasure.h"
#include "core/node/node.h"

const char *const block_kind_names[BLOCK_KIND_COUNT] = {
    [BLOCK_USER] = "user",
    [BLOCK_IP] = "ip",
    [BLOCK_DEVICE] = "device",
};

static const struct db_column columns[] = {
    DB_COLUMN(struct block, name, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct block, tenant, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct block, position_id, FIELD_INT64, COLUMN_CHANGING),
    DB_ENUM(struct block, kind, BLOCK_KIND_COUNT, COLUMN_FIXED),
    DB_COLUMN(struct block, target, FIELD_TEXT, COLUMN_FIXED),
    DB_COLUMN(struct block, created_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct block, actor, FIELD_TEXT, COLUMN_CHANGING),
    DB_COLUMN(struct block, reason, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_blocks", struct block, columns);

const char *block_name(struct arena *arena, const char *tenant, enum block_kind kind,
                       const char *target)
{
    return keys_full_name(arena, tenant, block_kind_names[kind], target);
}

struct map blocks_fetch(struct txn *txn, const struct list *names)
{
    return db_fetch_named(txn->db, txn->arena, &table, names, DB_NO_LOCK);
}

static struct block *blocks_find(struct txn *txn, const char *name)
{
    return list_first(db_fetch(txn->db, txn->arena, &table, DB_ARGS(db_text(name)), DB_NO_LOCK));
}

static void blocks_write(struct txn *txn, enum db_write how, const struct block *block)
{
    struct list rows = list_of(txn->arena, block);

    db_write(txn->db, &table, how, &rows);
}

static const char *read_target(struct request *request, enum block_kind kind)
{
    const char *given = request->params[1];
    struct ip ip;

    if (kind == BLOCK_IP && ip_parse(given, &ip))
        return ip_text(request->arena, &ip);

    if (kind == BLOCK_IP)
        request_refuse_param(request, "value", IP_RULE);
    else if (strlen(given) > BLOCK_TARGET_MAX_SIZE || !text_is_utf8(slice_of(given)))
        request_refuse_param(request, "value", "must be UTF-8, and at most 200 bytes");
    return given;
}

static void read_path(struct request *request, struct fields *none)
{
    struct block *input = NEW_INPUT(block, request);

    (void)none;
    while (!text_is(request->params[0], block_kind_names[input->kind])) {
        if (++input->kind == BLOCK_KIND_COUNT) {
            request_refuse_param(request, "kind", "must be user, ip or device");
            return;
        }
    }
    input->tenant = request->caller->tenant;
    input->target = read_target(request, input->kind);
    input->name = block_name(request->arena, input->tenant, input->kind, input->target);
    input->actor = request->caller->name;
}

static void read_change(struct request *request, struct fields *body)
{
    read_path(request, body);

    struct block *input = INPUT_OF(block, &request->op);

    input->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void put_block(struct txn *txn, struct op *op, void *record)
{
    const struct block *block = record;
    bool is_masked = caller_is_masked(request_of(op)->caller);
    bool is_hidden = is_masked && block->kind != BLOCK_USER; /* A claim hides the same values. */
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_text(out, "kind", block_kind_names[block->kind]);
    json_put_text(out, "value", is_hidden ? NULL : mask_if(txn->arena, block->target, is_masked));
    json_put_text(out, "reason", mask_if(txn->arena, block->reason, is_masked));
    json_put_text(out, "by", block->actor);
    json_put_time(out, "created_at", block->created_at);
    json_end_object(out);
}

static void log_action(struct txn *txn, struct op *op, const char *verb)
{
    const struct block *input = INPUT_OF(block, op);
    struct action action = action_by(txn, request_of(op), verb, input->reason);

    /* Viewers can read the action log, and must not see an address or a device. */
    const char *shown =
        input->kind == BLOCK_USER ? mask_contacts(txn->arena, input->target) : "***";

    action.subject = arena_printf(txn->arena, "blocks/%s/%s", block_kind_names[input->kind], shown);
    actions_record(txn, action);
}

static void run_put(struct txn *txn, struct op *op)
{
    struct block block = *INPUT_OF(block, op);

    op->has_created = blocks_find(txn, block.name) == NULL;
    block.position_id = txn_new_id(txn);
    block.created_at = txn->now_ms;
    blocks_write(txn, DB_INSERT_OR_SET, &block);
    log_action(txn, op, "block");
    put_block(txn, op, &block);
}

static struct block *find(struct txn *txn, struct op *op)
{
    const struct block *input = INPUT_OF(block, op);
    struct block *found = blocks_find(txn, input->name);

    if (found == NULL)
        err_set(&op->err, RC_NOT_FOUND, "this %s is not blocked", block_kind_names[input->kind]);
    return found;
}

static void run_get(struct txn *txn, struct op *op)
{
    struct block *found = find(txn, op);

    if (found != NULL)
        put_block(txn, op, found);
}

static void run_delete(struct txn *txn, struct op *op)
{
    struct block *found = find(txn, op);

    if (found == NULL)
        return;
    blocks_write(txn, DB_DELETE, found);
    log_action(txn, op, "unblock");
    put_block(txn, op, found);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct page_request *page = INPUT_OF(page_request, op);
    struct list blocks = page_select(txn, &table, DB_BY_INDEX("bida_blocks_by_tenant"),
                                     "position_id", request_of(op)->caller->tenant, *page);

    page_write_selected(txn, op, blocks, offsetof(struct block, position_id), put_block);
}

static const struct route routes[] = {
    { "GET", "/v1/blocks", MAY_READ, .read = page_read_plain, .kind = OP_READ(run_list) },
    { "GET", "/v1/blocks/{kind}/{value}", MAY_READ, .read = read_path, .kind = OP_READ(run_get) },
    { "PUT", "/v1/blocks/{kind}/{value}", MAY_BLOCK, .read = read_change, .kind = OP_WRITE(run_put),
      .urgency = URGENCY_VITAL, .allows_sources = true },
    { "DELETE", "/v1/blocks/{kind}/{value}", MAY_UNBLOCK, .read = read_change,
      .kind = OP_WRITE(run_delete) },
    { 0 },
};

static bool erase(void *self, struct txn *txn, const struct person *person,
                  struct erasure_cursor *cursor)
{
    (void)self;
    LIST_EACH (const char, user, &person->user_ids) {
        const struct block *block =
            blocks_find(txn, block_name(txn->arena, person->tenant, BLOCK_USER, user));

        if (block != NULL) {
            blocks_write(txn, DB_DELETE, block);
            cursor->erased++;
        }
    }
    return false;
}

const struct feature blocks_feature = {
    .name = "blocks",
    .routes = ROUTE_TABLES(routes),
    .erasers = (const struct eraser[]){ { "blocks", NULL, erase }, { 0 } },
};
