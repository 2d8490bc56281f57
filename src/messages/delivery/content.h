/* content.h - reads a message's content, renders its template, and checks that a provider can send
 * the result. content_read runs where the request is read, and the rest on an engine thread. */
#ifndef MESSAGES_DELIVERY_CONTENT_H
#define MESSAGES_DELIVERY_CONTENT_H

#include "messages/messages.h"

/* Reads `text`, `html`, `subject`, `template`, `params` and `payload`. */
struct content content_read(struct fields *item);

/* Applies `content` to the message and to `*html`, which for a webhook is its payload. It then
 * renders the template, if there is one. `templates` is the cache of template_store_find_cached. A
 * fault names its field as if the message were the whole body. */
MUST_USE enum rc content_apply(const struct messages *messages, struct txn *txn,
                               struct map *templates, const struct content *content,
                               struct message *message, struct slice *html, struct err *err);

/* This is the part of content_apply that reads no store, so any thread may call it. The message has
 * its content already. `template` may be NULL. */
MUST_USE enum rc content_render(const struct messages *messages, struct arena *arena,
                                const struct template *template, struct message *message,
                                struct slice *html, struct err *err);

/* Returns the first provider that can send a rendered message, or NULL. Any thread may call it. */
const struct provider *content_provider(const struct messages *messages, struct arena *arena,
                                        const struct message *message,
                                        const struct template *template);

/* Does what content_apply does for a stored message, whose job is locked. If it is refused, nothing
 * changes. Otherwise this stores the HTML, and the caller stores the message. */
enum rc content_edit(const struct messages *messages, struct txn *txn, struct map *templates,
                     const struct content *content, struct message *message, struct err *err);

/* Renders an untried message again if its template is newer, and holds it if that fails. Returns
 * whether it can go out. The caller stores the message and its job. */
bool content_refresh(const struct messages *messages, struct txn *txn, struct map *templates,
                     struct message *message);

/* Updates the text and subject of messages to what would be sent now, and stores nothing. */
void content_preview(const struct messages *messages, struct txn *txn, struct list shown);

#endif
