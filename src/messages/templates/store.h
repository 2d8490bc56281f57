/* store.h - the SQL of templates. Engine threads only. Nothing is cached beyond a
 * transaction, so an edit takes effect on every node at once. */
#ifndef MESSAGES_TEMPLATES_STORE_H
#define MESSAGES_TEMPLATES_STORE_H

#include "core/engine/txn.h"
#include "messages/templates/template.h"

/* Returns NULL if there is no such template. */
struct template *template_store_find(struct txn *txn, const char *tenant, const char *name,
                                     enum db_locking locking);

/* Does the same, but reads each template only once for one `cache`. `name` may be NULL. */
const struct template *template_store_find_cached(struct txn *txn, struct map *cache,
                                                  const char *tenant, const char *name);

/* Returns the names that follow `after_name`, in order. */
struct list template_store_names(struct txn *txn, const char *tenant, const char *after_name,
                                 bool only_promotions, size_t limit);

int64_t template_store_count(struct txn *txn, const char *tenant);
void template_store_write(struct txn *txn, enum db_write how, const struct template *template);

#endif
