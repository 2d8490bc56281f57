#include "core/api/page.h"

#include <stdlib.h>

#include "base/json/write.h"

#define CURSOR_MAX_SIZE 255

struct page_request page_read(struct fields *query)
{
    const char *cursor = fields_text(query, "cursor", CURSOR_MAX_SIZE);
    struct page_request request = {
        .before_id = cursor == NULL ? INT64_MAX : request_parse_id(cursor),
        .limit = (size_t)fields_int(query, "limit", 1, PAGE_MAX_LIMIT, PAGE_DEFAULT_LIMIT),
    };

    if (request.before_id == 0)
        fields_refuse(query, "cursor", "must be the \"next\" of an earlier page");
    return request;
}

void page_read_plain(struct request *request, struct fields *query)
{
    *NEW_INPUT(page_request, request) = page_read(query);
}

void page_refuse_empty(struct fields *query, const char *name)
{
    if (slice_is(fields_raw(query, name, SIZE_MAX), "\"\""))
        fields_refuse(query, name, "is empty; give it a value, or leave it out");
}

void page_read_by_name(struct request *request, struct fields *query)
{
    struct name_page *page = NEW_INPUT(name_page, request);
    const char *cursor = fields_text(query, "cursor", CURSOR_MAX_SIZE);

    page->after_name = cursor == NULL ? "" : cursor;
    page->limit = (size_t)fields_int(query, "limit", 1, PAGE_MAX_LIMIT, PAGE_DEFAULT_LIMIT);
}

void page_begin(struct buf *out)
{
    json_begin_object(out, NULL);
    json_begin_array(out, "items");
}

void page_end(struct buf *out, const char *next)
{
    json_end_array(out);
    json_put_text(out, "next", next);
    json_end_object(out);
}

void *page_trim(struct list *records, size_t limit)
{
    if (records->count <= limit)
        return NULL;
    list_pop(records);
    return list_at(records, records->count - 1);
}

void page_end_at(struct buf *out, int64_t position)
{
    page_end(out, position == 0 ? NULL : arena_printf(out->arena, "%" PRId64, position));
}

struct page page_start(struct txn *txn, struct page_request request)
{
    return (struct page){ request, db_args_in(txn->arena, 2 * (request.limit + 1)) };
}

static int highest_first(const void *a, const void *b)
{
    const struct db_value *left = a;
    const struct db_value *right = b;

    return (left->integer < right->integer) - (left->integer > right->integer);
}

void page_merge(struct page *page, struct db_args ids)
{
    struct db_args all = page->ids;

    if (ids.count == 0)
        return;
    for (size_t i = 0; i < ids.count; i++)
        db_args_add(&all, db_int(ids.values[i].integer));
    qsort(all.values, all.count, sizeof *all.values, highest_first);

    page->ids.count = 0;
    for (size_t i = 0; i < all.count && page->ids.count <= page->request.limit; i++) {
        if (i == 0 || all.values[i].integer != all.values[i - 1].integer)
            db_args_add(&page->ids, all.values[i]);
    }
}

void page_add(struct page *page, int64_t id)
{
    if (id < page->request.before_id)
        page_merge(page, DB_ARGS(db_int(id)));
}

int64_t page_lowest_wanted(const struct page *page)
{
    bool is_full = page->ids.count > page->request.limit;

    return is_full ? page->ids.values[page->ids.count - 1].integer + 1 : 1;
}

static bool has_room(const struct page *page, const struct buf *out, size_t written)
{
    return written < min_size(page->ids.count, page->request.limit) && out->size < REPLY_SOFT_LIMIT;
}

static void end_items(const struct page *page, struct buf *out, size_t written)
{
    json_end_array(out);
    json_put_id(out, "next", written < page->ids.count ? page->ids.values[written - 1].integer : 0);
}

void page_write(const struct page *page, struct buf *out,
                void (*put)(void *context, int64_t id, struct buf *out), void *context)
{
    size_t written = 0;

    page_begin(out);
    while (has_room(page, out, written))
        put(context, page->ids.values[written++].integer, out);
    end_items(page, out, written);
    json_end_object(out);
}

void page_write_unclosed(struct txn *txn, struct op *op, const struct page *page,
                         struct list records, record_writer *put)
{
    struct map by_id = map_by_id(&records);
    size_t written = 0;

    page_begin(&op->reply);
    while (has_room(page, &op->reply, written)) {
        void *record = map_get_id(&by_id, page->ids.values[written++].integer);

        if (record != NULL)
            put(txn, op, record);
    }
    end_items(page, &op->reply, written);
}

void page_write_records(struct txn *txn, struct op *op, const struct page *page,
                        struct list records, record_writer *put)
{
    page_write_unclosed(txn, op, page, records, put);
    json_end_object(&op->reply);
}

struct list page_select(struct txn *txn, const struct db_table *table, const char *index,
                        const char *column, const char *tenant, struct page_request page)
{
    const char *clauses =
        arena_printf(txn->arena, "%sWHERE tenant = ? AND %s < ? ORDER BY %s DESC LIMIT ?", index,
                     column, column);

    return db_select(
        txn->db, txn->arena, table, clauses,
        DB_ARGS(db_text(tenant), db_int(page.before_id), db_int((int64_t)page.limit + 1)));
}

void page_write_selected(struct txn *txn, struct op *op, struct list records, size_t offset,
                         record_writer *put)
{
    const struct page_request *page = INPUT_OF(page_request, op);
    const char *last = page_trim(&records, page->limit);

    page_begin(&op->reply);
    LIST_EACH (void, record, &records)
        put(txn, op, record);
    page_end_at(&op->reply, last == NULL ? 0 : *(const int64_t *)(last + offset));
}
