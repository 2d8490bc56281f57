/* search.h - finds a page of the records that pass several filters, by whichever of their indexes
 * is quickest. Engine threads only.
 *
 * An index for each mix of filters would slow every write. So each filter has its own, and a search
 * walks down the ids in steps. In each step it asks the indexes how far their next few entries
 * reach. It skips the ids for which any index has no entry, and reads the rest by the index that
 * reaches furthest. Its time therefore depends on the filter that matches the fewest records. */
#ifndef CORE_API_SEARCH_H
#define CORE_API_SEARCH_H

#include "core/api/page.h"

/* The ranges of an index together hold every record that passes the filters. */
struct search_index {
    const char *name;      /* a DB_BY_INDEX */
    const char *condition; /* selects one range, with a "?" for each of its values */
    const char *order;     /* the column that sorts a range, or NULL if the id does */
    struct list ranges;
};

struct search {
    struct txn *txn;
    const char *table; /* its key is `id` */
    struct buf filters;
    struct db_args values;
    struct list indexes;
};

struct search search_in(struct txn *txn, const char *table);

/* Adds the filter "column = value". */
void search_match(struct search *search, const char *column, struct db_value value);

/* Adds any other filter. The condition must not be one that an index could serve. */
void search_filter(struct search *search, const char *condition, struct db_args values);

/* Add the narrowest index first, because the others are not asked if it has few entries. At least
 * one index must be sorted by id. */
struct search_index *search_add_index(struct search *search, const char *name,
                                      const char *condition);

/* The values are copied. No record may be in two ranges of one index. */
void search_add_range(struct search_index *index, struct db_args values);

/* Merges the ids that the search finds into the page. */
void search_collect(const struct search *search, struct page *page);

/* Does a whole search, for a list that is one range of one index. */
void search_one_range(struct txn *txn, struct page *page, const char *table_and_index,
                      const char *condition, struct db_args values);

#endif
