#include "base/text/text.h"
#include "core/files/files.h"
#include "messages/intake/intake.h"
#include "messages/records/references.h"

/* The lock keeps the file from being pruned before its new use is counted. */
static const struct stored_file *find_file(struct intake *intake, const char *tenant,
                                           const char *id)
{
    const struct stored_file *file = map_get(&intake->files, slice_of(id));

    if (file == NULL) {
        file = files_find(intake->txn, tenant, id, DB_LOCK);
        map_put(&intake->files, slice_of(id), file);
    }
    return file != NULL && text_is(file->tenant, tenant) ? file : NULL;
}

static enum rc resolve(struct intake *intake, const struct message_draft *input,
                       struct attachment *attachment, struct err *err)
{
    const struct slice *content = map_get(&input->attached_bytes, slice_of(attachment->file_id));

    if (content != NULL) {
        map_put(&intake->attached_bytes, slice_of(attachment->file_id), content);
        attachment->size = (int64_t)content->size;
        return RC_OK;
    }

    const struct stored_file *file = find_file(intake, input->message.tenant, attachment->file_id);

    if (file == NULL) {
        return err_coded(err, RC_INVALID, "unknown_file",
                         "there is no such file; one that nothing uses is kept for a day");
    }
    attachment->size = file->size;
    attachment->filename = text_or(attachment->filename, file->name);
    if (attachment->filename == NULL)
        return err_set(err, RC_INVALID, "\"filename\" is required, as the file has no name");
    return RC_OK;
}

enum rc attachments_resolve(struct intake *intake, const struct message_draft *input,
                            const char **extras, struct err *err)
{
    struct extras parsed = extras_parse(intake->txn->arena, *extras);
    size_t total_size = 0;

    for (size_t i = 0; i < parsed.attachments.count; i++) {
        struct attachment *attachment = parsed.attachments.items[i];

        if (resolve(intake, input, attachment, err) != RC_OK)
            return err_at(err, "/attachments/%zu/file", i);
        total_size += (size_t)attachment->size;
    }

    if (total_size > MAIL_MAX_ATTACHED_SIZE) {
        err_set(err, RC_TOO_LARGE, "the attachments exceed the limit of %zu MB for one e-mail",
                MAIL_MAX_ATTACHED_SIZE / MIB);
        return err_at(err, "/attachments");
    }
    if (parsed.attachments.count > 0)
        *extras = extras_write(&parsed);
    return RC_OK;
}

void attachments_store(const struct intake *intake)
{
    struct txn *txn = intake->txn;

    if (intake->attached_bytes.count == 0)
        return;

    LIST_EACH (struct message, message, &intake->made) {
        struct list only = list_of(txn->arena, message);
        struct list ids = references_files(txn->arena, &only);

        LIST_EACH (const char, id, &ids) {
            const struct slice *content = map_get(&intake->attached_bytes, slice_of(id));

            if (content != NULL)
                files_store(txn, (struct stored_file){ .id = id, .tenant = message->tenant },
                            *content, SIZE_MAX);
        }
    }
}
