#include "core/outbound/mail.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/text/text.h"
#include "core/outbound/transfer.h"

#define PLAIN_HEADER_MAX_SIZE 60
#define PLAIN_PUNCTUATION " !#$%&'*+-/?_"
#define ENCODED_WORD_BYTES 39 /* with the header's name, a line then has at most 76 characters */
#define REFUSAL_MAX_SIZE 300

#define SMTP_GO_AHEAD 354
#define SMTP_FIRST_REFUSAL 400

const char *mail_encode_header(struct arena *arena, const char *text)
{
    struct slice rest = slice_of(text_printable(arena, text, SIZE_MAX));
    struct buf out = buf_in(arena);

    if (text_is_name(rest.data, PLAIN_HEADER_MAX_SIZE, PLAIN_PUNCTUATION) && *rest.data != ' ')
        return rest.data;

    while (rest.size > 0) {
        struct slice word = { rest.data, min_size(rest.size, ENCODED_WORD_BYTES) };

        /* A word must hold whole characters. */
        while (word.size < rest.size && (rest.data[word.size] & 0xc0) == 0x80)
            word.size--;
        buf_printf(&out, "%s=?UTF-8?B?%s?=", out.size == 0 ? "" : "\r\n ",
                   base64_encode(arena, word));
        rest = slice_between(word.data + word.size, rest.data + rest.size);
    }
    return buf_text(&out);
}

static void on_command(struct transfer *transfer, const char *line)
{
    /* libcurl goes on after some refusals, as with HELO after EHLO. */
    if (!text_starts_with(line, "QUIT\r")) {
        transfer->status = 0;
        transfer->reply.size = 0;
    }
    if (text_starts_with(line, "RCPT TO:"))
        transfer->mail->recipient_count++;

    if (text_starts_with(line, "MAIL FROM:"))
        transfer->mail->step = MAIL_STEP_SENDER;
    else if (text_starts_with(line, "RCPT TO:"))
        transfer->mail->step = MAIL_STEP_RECIPIENT;
    else if (text_starts_with(line, "DATA\r"))
        transfer->mail->step = MAIL_STEP_DATA;
}

/* libcurl decides whether to go on just after this. A copy that is only put off must hold up the
 * whole mail, as it could not be sent later by itself. */
static void on_copy_refused(struct transfer *transfer, long code, struct slice line)
{
    struct mail *mail = transfer->mail;
    struct arena *arena = transfer->reply.arena;
    const char *address = list_at(&mail->copies, mail->recipient_count - 2);
    bool is_for_good = code >= SMTP_FIRST_PERMANENT;

    curl_easy_setopt(transfer->curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, (long)is_for_good);
    if (is_for_good)
        list_append(&mail->refused_copies,
                    arena_printf(arena, "%s: %s", address, text_excerpt(arena, line, SIZE_MAX)));
}

static void on_reply(struct transfer *transfer, const char *line)
{
    long code = strtol(line, NULL, 10);

    if (code == SMTP_GO_AHEAD)
        transfer->may_have_arrived = true;
    if (code >= SMTP_FIRST_REFUSAL && transfer->status == 0) {
        transfer->status = (int)code;
        buf_add(&transfer->reply, (struct slice){ line, strcspn(line, "\r\n") });
        if (transfer->mail->step == MAIL_STEP_RECIPIENT && transfer->mail->recipient_count > 1)
            on_copy_refused(transfer, code, buf_slice(&transfer->reply));
    }
}

/* Only libcurl's trace tells which command was refused, and with what message. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the signature
static int on_trace(CURL *curl, curl_infotype type, char *bytes, size_t size, void *context)
{
    char line[REFUSAL_MAX_SIZE + 1] = "";

    (void)curl;
    memcpy(line, bytes, min_size(size, REFUSAL_MAX_SIZE));
    if (type == CURLINFO_HEADER_OUT)
        on_command(context, line);
    else if (type == CURLINFO_HEADER_IN)
        on_reply(context, line);
    return 0;
}

/* libcurl's own time-out does not cover its wait for the reply to QUIT. */
static int should_give_up(void *context, curl_off_t down_total, curl_off_t down,
                          curl_off_t up_total, curl_off_t up)
{
    struct mail *mail = context;
    int64_t now_ms = clock_steady_ms();

    (void)down_total;
    (void)down;
    (void)up_total;
    (void)up;

    /* libcurl calls this at least once a second. */
    if (now_ms - mail->awake_at_ms >= TRANSFER_FREEZE_MS)
        mail->deadline_ms = max_i64(mail->deadline_ms, now_ms + TRANSFER_THAW_MS);
    mail->awake_at_ms = now_ms;
    return mail->is_aborted || now_ms > mail->deadline_ms;
}

static void set_options(struct transfer *transfer)
{
    struct mail *mail = transfer->mail;
    CURL *curl = transfer->curl;

    curl_easy_setopt(curl, CURLOPT_USE_SSL,
                     (long)(mail->requires_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    if (mail->ca_file != NULL)
        curl_easy_setopt(curl, CURLOPT_CAINFO, mail->ca_file);
    curl_easy_setopt(curl, CURLOPT_USERNAME, mail->username);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, mail->password);
    curl_easy_setopt(curl, CURLOPT_MAIL_FROM, mail->sender);

    curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
    curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, on_trace);
    curl_easy_setopt(curl, CURLOPT_DEBUGDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_give_up);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, mail);
}

static void finish(struct transfer *transfer, CURLcode result)
{
    struct mail *mail = transfer->mail;
    curl_socket_t socket = CURL_SOCKET_BAD;

    if (result == CURLE_ABORTED_BY_CALLBACK)
        result = CURLE_OPERATION_TIMEDOUT;
    if (result == CURLE_OK)
        transfer->status = SMTP_OK;
    mail->is_login_denied = result == CURLE_LOGIN_DENIED;
    transfer->failure = mail->is_aborted && result != CURLE_OK ? TRANSFER_STOPPED
                                                               : transfer_explain(transfer, result);

    /* The outcome is known, so say QUIT without waiting for the reply. */
    curl_easy_getinfo(transfer->curl, CURLINFO_ACTIVESOCKET, &socket);
    if (socket != CURL_SOCKET_BAD)
        shutdown(socket, SHUT_RD);
    curl_easy_setopt(transfer->curl, CURLOPT_VERBOSE, 0L);
    transfer_close(transfer);
}

void mail_deliver(struct transfer *transfer)
{
    struct mail *mail = transfer->mail;
    struct arena *arena = transfer->reply.arena;
    struct curl_slist *recipients = curl_slist_append(NULL, mail->recipient);
    const char *type = NULL;
    curl_mime *body = mail_body_new(arena, mail, &type);

    LIST_EACH (const char, address, &mail->copies)
        recipients = curl_slist_append(recipients, address);
    REQUIRE(recipients != NULL);
    mail->refused_copies = list_in(arena);

    if (type != NULL)
        list_append(&transfer->headers, arena_printf(arena, "Content-Type: %s", type));
    transfer_open(transfer);
    curl_easy_setopt(transfer->curl, CURLOPT_MIMEPOST, body);
    curl_easy_setopt(transfer->curl, CURLOPT_MAIL_RCPT, recipients);
    set_options(transfer);

    mail->awake_at_ms = clock_steady_ms();
    mail->deadline_ms = mail->awake_at_ms + transfer->timeout_ms;
    finish(transfer, curl_easy_perform(transfer->curl));
    curl_mime_free(body);
    curl_slist_free_all(recipients);
}
