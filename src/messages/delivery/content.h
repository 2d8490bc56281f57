/* content.h - what a message says: reading that from a request, filling in its template, and
 * checking that a provider can send the result.
 * content_read runs where the request is read; content_apply on an engine thread. */
#ifndef MESSAGES_DELIVERY_CONTENT_H
#define MESSAGES_DELIVERY_CONTENT_H

#include "messages/messages.h"

/* Any of these may be absent. */
struct content {
    const char *template_name;
    const char *params;
    const char *subject;
    const char *text;
    struct slice html;
    struct slice payload; /* of a webhook, as JSON */
};

/* Reads `text`, `html`, `subject`, `template`, `params` and `payload`. */
struct content content_read(struct fields *item);

/* Changes the message, and `*html`, which for a webhook is its payload, by what `wording` has, and
 * fills in the template if it then has one. `templates` is for template_store_recall. A fault names
 * its field as at the top of a body.
 */
MUST_USE enum rc content_apply(const struct messages *messages, struct txn *txn,
                               struct map *templates, const struct content *content,
                               struct message *message, struct slice *html, struct err *err);

/* The same for a stored message, whose job is locked. If it is refused, nothing changes. Otherwise
 * the HTML is stored, and the caller stores the message. */
enum rc content_edit(const struct messages *messages, struct txn *txn, struct map *templates,
                     const struct content *content, struct message *message, struct err *err);

/* Rewords a message that no provider has taken up, if its template is newer, or holds it if it
 * cannot be filled in. Returns whether it can go out. The caller stores it and its job. */
bool content_refresh(const struct messages *messages, struct txn *txn, struct map *templates,
                     struct message *message);

/* Gives messages that were only read the text and the subject with which they would go out. */
void content_preview(const struct messages *messages, struct txn *txn, struct list shown);

#endif
