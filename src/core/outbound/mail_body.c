/* An e-mail's body has up to three levels, and each is left out if it is not needed:
 *
 *   multipart/mixed            the rest, and the attachments
 *     multipart/related        the rest, and the images that the HTML shows
 *       multipart/alternative  the text and the HTML
 */
#include "base/crypto.h"
#include "base/text/text.h"
#include "core/outbound/mail.h"
#include "core/outbound/transfer.h"

#define PLAIN_NAME_MAX_SIZE 60

static const struct text_pair types_by_ending[] = {
    { ".csv", "text/csv" },
    { ".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document" },
    { ".gif", "image/gif" },
    { ".ics", "text/calendar" },
    { ".jpeg", "image/jpeg" },
    { ".jpg", "image/jpeg" },
    { ".ofd", "application/ofd" },
    { ".pdf", "application/pdf" },
    { ".png", "image/png" },
    { ".txt", "text/plain" },
    { ".webp", "image/webp" },
    { ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet" },
    { ".xml", "application/xml" },
    { ".zip", "application/zip" },
};

/* This is a multipart that is being filled. Its type is NULL for a lone text. */
struct multipart {
    curl_mime *parts;
    const char *type;
};

static const char *type_of(struct arena *arena, const struct mail_attachment *attachment)
{
    const char *ending = strrchr(text_lower(arena, attachment->filename), '.');

    /* MIME does not allow these two kinds in Base64. */
    if (attachment->content_type != NULL &&
        !text_matches_any("multipart/* message/*", text_lower(arena, attachment->content_type)))
        return attachment->content_type;

    for (size_t i = 0; i < COUNT_OF(types_by_ending); i++) {
        if (text_is(ending, types_by_ending[i].name))
            return types_by_ending[i].value;
    }
    return "application/octet-stream";
}

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static size_t read_attachment(char *into, size_t size, size_t count, void *context)
{
    struct mail_attachment *attachment = context;

    if (attachment->offset == attachment->size) {
        file_reader_fini(&attachment->reader);
        return 0;
    }

    size_t taken = file_reader_read(&attachment->reader, attachment->offset, into, size * count);

    attachment->offset += (int64_t)taken;
    attachment->mail->has_unreadable_attachment = taken == 0;
    return taken == 0 ? CURL_READFUNC_ABORT : taken;
}

static int seek_attachment(void *context, curl_off_t offset, int origin)
{
    struct mail_attachment *attachment = context;

    attachment->offset = offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static void close_attachment(void *context)
{
    struct mail_attachment *attachment = context;

    file_reader_fini(&attachment->reader);
}

/* libcurl would write a name as raw UTF-8. RFC 2231 has the standard form, but some readers know
 * only an encoded word in the Content-Type, so it is given in both ways. */
static void name_attachment(struct arena *arena, curl_mimepart *part,
                            const struct mail_attachment *attachment)
{
    const char *name = attachment->filename;
    bool is_plain = text_is_name(name, PLAIN_NAME_MAX_SIZE, " .-_()+,");
    const char *word =
        is_plain ? name
                 : arena_printf(arena, "=?UTF-8?B?%s?=", base64_encode(arena, slice_of(name)));
    const char *parameter = is_plain
                                ? arena_printf(arena, "=\"%s\"", name)
                                : arena_printf(arena, "*=UTF-8''%s", outbound_escape(arena, name));
    struct curl_slist *headers = curl_slist_append(
        NULL, arena_printf(arena, "Content-Disposition: %s;\r\n filename%s",
                           attachment->content_id != NULL ? "inline" : "attachment", parameter));

    if (attachment->content_id != NULL)
        headers = curl_slist_append(
            headers, arena_printf(arena, "Content-ID: <%s>", attachment->content_id));
    REQUIRE(headers != NULL);
    curl_mime_headers(part, headers, 1);
    curl_mime_type(part,
                   arena_printf(arena, "%s;\r\n name=\"%s\"", type_of(arena, attachment), word));
}

static void add_text(curl_mime *parts, const char *type, const char *content)
{
    if (content == NULL)
        return;

    curl_mimepart *part = curl_mime_addpart(parts);

    REQUIRE(curl_mime_data(part, content, CURL_ZERO_TERMINATED) == CURLE_OK);
    curl_mime_type(part, type);
    curl_mime_encoder(part, "base64");
}

/* A lone text needs no multipart of its own, so it only gets the new type. */
static void wrap(struct multipart *body, const char *type)
{
    if (body->type != NULL) {
        curl_mime *outer = curl_mime_init(NULL);
        curl_mimepart *part = curl_mime_addpart(outer);

        REQUIRE(curl_mime_subparts(part, body->parts) == CURLE_OK);
        curl_mime_type(part, body->type);
        body->parts = outer;
    }
    body->type = type;
}

static void add_attachments(struct arena *arena, struct multipart *body, struct mail *mail,
                            bool is_inline)
{
    const char *type = is_inline ? "multipart/related" : "multipart/mixed";

    LIST_EACH (struct mail_attachment, attachment, &mail->attachments) {
        if ((attachment->content_id != NULL) != is_inline)
            continue;
        if (!text_is(body->type, type))
            wrap(body, type);

        curl_mimepart *part = curl_mime_addpart(body->parts);

        attachment->mail = mail;
        REQUIRE(curl_mime_data_cb(part, attachment->size, read_attachment, seek_attachment,
                                  close_attachment, attachment) == CURLE_OK);
        curl_mime_encoder(part, "base64");
        name_attachment(arena, part, attachment);
    }
}

curl_mime *mail_body_new(struct arena *arena, struct mail *mail, const char **type)
{
    struct multipart body = { curl_mime_init(NULL), NULL };

    REQUIRE(body.parts != NULL);
    add_text(body.parts, "text/plain; charset=UTF-8", mail->text);
    add_text(body.parts, "text/html; charset=UTF-8", mail->html);
    if (mail->text != NULL && mail->html != NULL)
        body.type = "multipart/alternative";

    add_attachments(arena, &body, mail, true);
    add_attachments(arena, &body, mail, false);
    *type = body.type;
    return body.parts;
}
