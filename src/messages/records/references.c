#include "messages/records/references.h"

#include "core/files/files.h"
#include "messages/records/extras.h"
#include "messages/records/fallbacks.h"

struct contact {
    const char *recipient;
    int64_t message_id;
    const char *tenant;
};

static const struct db_column columns[] = {
    DB_COLUMN(struct contact, recipient, FIELD_TEXT, COLUMN_KEY),
    DB_COLUMN(struct contact, message_id, FIELD_INT64, COLUMN_KEY),
    DB_COLUMN(struct contact, tenant, FIELD_TEXT, COLUMN_FIXED),
};

static const struct db_table table = DB_TABLE("bida_contacts", struct contact, columns);

struct references {
    struct list file_ids;
    struct list contacts;
    struct map seen; /* It has the latest contact with each recipient. */
};

static void add_contact(struct references *found, const struct message *message,
                        const char *recipient)
{
    struct contact *contact = map_get(&found->seen, slice_of(recipient));

    if (contact != NULL && contact->message_id == message->id)
        return;

    contact = arena_alloc(found->contacts.arena, sizeof *contact);
    *contact = (struct contact){ recipient, message->id, message->tenant };
    map_put(&found->seen, slice_of(recipient), contact);
    list_append(&found->contacts, contact);
}

static void add_extras(struct references *found, const struct message *message, const char *stored)
{
    struct extras extras = extras_parse(found->contacts.arena, stored);

    LIST_EACH (struct attachment, attachment, &extras.attachments)
        list_append(&found->file_ids, attachment->file_id);
    LIST_EACH (struct named_address, named, &extras.addresses) {
        if (named->field != ADDRESS_FROM)
            add_contact(found, message, named->address);
    }
}

static struct references references_of(struct arena *arena, const struct list *messages)
{
    struct references found = { list_in(arena), list_in(arena), map_in(arena) };

    LIST_EACH (struct message, message, messages) {
        struct list fallbacks = fallbacks_parse(arena, message->fallbacks);

        add_extras(&found, message, message->extras);
        LIST_EACH (struct fallback, fallback, &fallbacks) {
            add_contact(&found, message, fallback->recipient);
            add_extras(&found, message, fallback->extras);
        }
    }
    return found;
}

void references_count(struct txn *txn, const struct list *messages, int64_t change)
{
    struct references found = references_of(txn->arena, messages);

    db_write(txn->db, &table, change > 0 ? DB_INSERT : DB_DELETE, &found.contacts);
    if (found.file_ids.count > 0)
        files_count_uses(txn, &found.file_ids, change);
}

struct list references_files(struct arena *arena, const struct list *messages)
{
    return references_of(arena, messages).file_ids;
}

struct db_args references_find_contact(struct txn *txn, const char *tenant, const char *recipient,
                                       size_t limit)
{
    return db_query_ids(
        txn->db, txn->arena,
        "SELECT message_id FROM bida_contacts WHERE recipient = ? AND tenant = ? LIMIT ?",
        DB_ARGS(db_text(recipient), db_text(tenant), db_int((int64_t)limit)));
}
