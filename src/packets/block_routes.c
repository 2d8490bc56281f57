/* Reading and editing the block list. */
#include "packets/routes.h"

#include "api/actions.h"
#include "base/json_write.h"
#include "base/mask.h"
#include "base/text.h"
#include "packets/blocks.h"
#include "packets/ip.h"

static const char *read_target(struct request *request, enum block_kind kind)
{
    const char *given = request->params[1];
    struct ip ip;

    if (kind == BLOCK_IP && ip_parse(given, &ip))
        return ip_text(request->arena, &ip);

    if (kind == BLOCK_IP)
        request_refuse_param(request, "value", IP_RULE);
    else if (strlen(given) > CLAIMER_MAX_SIZE || !text_is_utf8(slice_of(given)))
        request_refuse_param(request, "value", "must be UTF-8, and at most 200 bytes");
    return given;
}

static void read_path(struct request *request, struct fields *none)
{
    struct block *asked = request_new_input(request, sizeof *asked);

    (void)none;
    while (!text_is(request->params[0], block_kind_names[asked->kind])) {
        if (++asked->kind == BLOCK_KIND_COUNT) {
            request_refuse_param(request, "kind", "must be user, ip or device");
            return;
        }
    }
    asked->tenant = request->caller->tenant;
    asked->target = read_target(request, asked->kind);
    asked->name = block_name(request->arena, asked->tenant, asked->kind, asked->target);
    asked->actor = request->caller->name;
}

static void read_change(struct request *request, struct fields *body)
{
    read_path(request, body);

    struct block *asked = request->op.input;

    asked->reason = fields_text(body, "reason", REASON_MAX_SIZE);
}

static void put_block(struct op *op, const struct block *block)
{
    bool is_masked = caller_is_masked(request_of(op)->caller);
    bool is_hidden = is_masked && block->kind != BLOCK_USER; /* as in a claim */
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_text(out, "kind", block_kind_names[block->kind]);
    json_put_text(out, "value",
                  is_hidden ? NULL : view_shown(out->arena, block->target, is_masked));
    json_put_text(out, "reason", view_shown(out->arena, block->reason, is_masked));
    json_put_text(out, "by", block->actor);
    json_put_time(out, "created_at", block->created_at);
    json_end_object(out);
}

static void record(struct txn *txn, struct op *op, const char *verb)
{
    const struct block *asked = op->input;
    struct action action = action_by(txn, request_of(op), verb, asked->reason);

    /* Viewers read this log, and are shown no address or device. */
    const char *shown =
        asked->kind == BLOCK_USER ? mask_contacts(txn->arena, asked->target) : "***";

    action.subject = arena_printf(txn->arena, "blocks/%s/%s", block_kind_names[asked->kind], shown);
    actions_record(txn, action);
}

static void run_put(struct txn *txn, struct op *op)
{
    struct block block = *(const struct block *)op->input;

    op->has_created = blocks_find(txn, block.name) == NULL;
    block.position_id = txn_new_id(txn);
    block.created_at = txn->now_ms;
    blocks_write(txn, DB_INSERT_OR_SET, &block);
    record(txn, op, "block");
    put_block(op, &block);
}

static const struct block *find(struct txn *txn, struct op *op)
{
    const struct block *asked = op->input;
    const struct block *found = blocks_find(txn, asked->name);

    if (found == NULL)
        err_set(&op->err, RC_NOT_FOUND, "this %s is not blocked", block_kind_names[asked->kind]);
    return found;
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct block *found = find(txn, op);

    if (found != NULL)
        put_block(op, found);
}

static void run_delete(struct txn *txn, struct op *op)
{
    const struct block *found = find(txn, op);

    if (found == NULL)
        return;
    blocks_write(txn, DB_DELETE, found);
    record(txn, op, "unblock");
    put_block(op, found);
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct page_request *page = op->input;
    struct list blocks = blocks_list(txn, request_of(op)->caller->tenant, *page);
    const struct block *last = page_trim(&blocks, page->limit);

    page_begin(&op->reply);
    LIST_EACH (struct block, block, &blocks)
        put_block(op, block);
    page_end_at(&op->reply, last == NULL ? 0 : last->position_id);
}

static const struct op_kind put_kind = { .run = run_put };
static const struct op_kind delete_kind = { .run = run_delete };
static const struct op_kind get_kind = { .run = run_get, .reads_only = true };
static const struct op_kind list_kind = { .run = run_list, .reads_only = true };

static const struct route routes[] = {
    { "GET", "/v1/blocks", ROLE_VIEWER, .read = page_read_plain, .kind = &list_kind },
    { "GET", "/v1/blocks/{kind}/{value}", ROLE_VIEWER, .read = read_path, .kind = &get_kind },
    { "PUT", "/v1/blocks/{kind}/{value}", ROLE_APP, .read = read_change, .kind = &put_kind,
      .urgency = URGENCY_VITAL },
    { "DELETE", "/v1/blocks/{kind}/{value}", ROLE_ADMIN, .read = read_change,
      .kind = &delete_kind },
};

const struct routes block_routes = { routes, COUNT_OF(routes) };
