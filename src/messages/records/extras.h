/* extras.h - the parts that only some messages have: a link, and an e-mail's other addresses,
 * headers and attachments. They are stored as one JSON text. Pure; any thread. */
#ifndef MESSAGES_RECORDS_EXTRAS_H
#define MESSAGES_RECORDS_EXTRAS_H

#include "base/buf.h"
#include "base/list.h"

#define MESSAGE_MAX_LINK 1024

enum address_field {
    ADDRESS_OTHER_TO, /* The first three get a copy. */
    ADDRESS_CC,
    ADDRESS_BCC,
    ADDRESS_REPLY_TO,
    ADDRESS_FROM,
    ADDRESS_FIELD_COUNT,
};

extern const char *const address_field_names[ADDRESS_FIELD_COUNT];

struct named_address {
    enum address_field field;
    const char *address; /* It is spelt as recipient.h describes. */
    const char *name;    /* It may be NULL. */
};

struct attachment {
    const char *file_id;
    int64_t size;             /* It is 0 until the file has been looked up. */
    const char *filename;     /* Until then it may be NULL too. */
    const char *content_type; /* It may be NULL. */
    const char *content_id;   /* It is set if the HTML shows the file, as cid:ID. */
};

/* Each text may be NULL. */
struct extras {
    const char *link;
    bool cuts_values; /* A typed value that is too long is cut, and not refused. */
    const char *to_name;
    struct list addresses;
    struct list headers; /* The items are text_pair. */
    struct list attachments;
};

static inline bool named_address_gets_copy(const struct named_address *named)
{
    return named->field <= ADDRESS_BCC;
}

/* NULL stands for no extras, in both directions. */
struct extras extras_parse(struct arena *arena, const char *stored);
const char *extras_write(const struct extras *extras);

/* Returns the address of `from`, or NULL. */
const char *extras_sender(const struct extras *extras);

/* Returns the stored text without one address, or without all if `address` is NULL. */
const char *extras_without(struct arena *arena, const char *stored, const char *address);

/* Writes the members of an e-mail, as the API shows them. */
void extras_put_mail(struct buf *out, const struct extras *extras, bool is_masked);

#endif
