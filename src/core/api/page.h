/* page.h - one page of a list, newest first, with a cursor that stays right while records come and
 * go. The functions that read a query run where the request is read, and the rest on a reader. */
#ifndef CORE_API_PAGE_H
#define CORE_API_PAGE_H

#include "core/api/request.h"
#include "core/engine/txn.h"

#define PAGE_DEFAULT_LIMIT 50
#define PAGE_MAX_LIMIT 1000

struct page_request {
    int64_t before_id;
    size_t limit;
};

/* A page has its ids, highest first, and one more id if another page follows. */
struct page {
    struct page_request request;
    struct db_args ids;
};

/* Reads `limit` and `cursor`. */
struct page_request page_read(struct fields *query);

/* This is the `read` of a list with no filters. It sets the operation's input to a page_request. */
void page_read_plain(struct request *request, struct fields *query);

/* Refuses a filter that is present but empty. It comes from a variable that was not set, and
 * ignoring it would show one customer the records of all. */
void page_refuse_empty(struct fields *query, const char *name);

/* This asks for a page of a list that is sorted by name. */
struct name_page {
    const char *after_name;
    size_t limit;
};

/* This is the `read` of such a list. It sets the operation's input to a name_page. */
void page_read_by_name(struct request *request, struct fields *query);

/* These open and close a list that page_write does not write. `next` may be NULL. */
void page_begin(struct buf *out);
void page_end(struct buf *out, const char *next);

/* Takes records that were read with a limit one higher than the page's. If the extra one is there,
 * it drops it and returns the last that is left. Otherwise it returns NULL: no page follows. */
void *page_trim(struct list *records, size_t limit);

/* Works like page_end, with a number as the cursor. Pass 0 if no page follows. */
void page_end_at(struct buf *out, int64_t position);

struct page page_start(struct txn *txn, struct page_request request);

/* Merges in one id, if it belongs on the page. */
void page_add(struct page *page, int64_t id);

/* Does the same for at most `limit` + 1 ids, which must all be below the cursor. */
void page_merge(struct page *page, struct db_args ids);

/* Returns the lowest id that can still get on the page. */
int64_t page_lowest_wanted(const struct page *page);

/* Writes {"items": [...], "next": ...}. `put` writes the record with that id, if it is still
 * there. A page of large records ends early. */
void page_write(const struct page *page, struct buf *out,
                void (*put)(void *context, int64_t id, struct buf *out), void *context);

/* Writes one record of a list into the operation's reply. */
typedef void record_writer(struct txn *txn, struct op *op, void *record);

/* These work like page_write, for records that have been read already, in any order. Each record
 * starts with its id. page_write_unclosed lets the caller add members and end the object. */
void page_write_unclosed(struct txn *txn, struct op *op, const struct page *page,
                         struct list records, record_writer *put);
void page_write_records(struct txn *txn, struct op *op, const struct page *page,
                        struct list records, record_writer *put);

/* Returns a tenant's records by `column`, highest first, and one more than the limit if another
 * page follows. `index` is a DB_BY_INDEX for the tenant and that column. */
struct list page_select(struct txn *txn, const struct db_table *table, const char *index,
                        const char *column, const char *tenant, struct page_request page);

/* Writes what page_select gave, for an operation whose input is its page_request. The column is at
 * `offset` in each record. */
void page_write_selected(struct txn *txn, struct op *op, struct list records, size_t offset,
                         record_writer *put);

#endif
