/* mail.h - a transfer that hands an e-mail to an SMTP server. Any thread may start one.
 *
 * libcurl blocks while it waits for a server's final reply to a mail, even on a multi handle. That
 * would delay every other transfer, so each mail has its own thread and connection. */
#ifndef CORE_OUTBOUND_MAIL_H
#define CORE_OUTBOUND_MAIL_H

#include <stdatomic.h>

#include "core/files/files.h"
#include "core/outbound/outbound.h"

/* A step names the command that was sent last. */
enum mail_step {
    MAIL_STEP_GREETING, /* also TLS and logging in */
    MAIL_STEP_SENDER,
    MAIL_STEP_RECIPIENT,
    MAIL_STEP_DATA,
};

struct mail_attachment {
    const char *filename;
    const char *content_type; /* if NULL, the name's ending tells it */
    const char *content_id;   /* set if the HTML shows it */
    int64_t size;
    struct file_reader reader;

    /* Only outbound/ uses these. */
    struct mail *mail;
    int64_t offset;
};

/* The transfer has the URL, the mail's headers and the time-out. Afterwards its `status` is 250 if
 * the mail was accepted, the code of a refusal, whose text is in `reply`, or 0. */
struct mail {
    const char *username; /* these three may be NULL */
    const char *password;
    const char *ca_file;
    bool requires_tls;

    const char *sender;
    const char *recipient;
    const char *text; /* one of these may be NULL */
    const char *html;
    struct list attachments;

    /* The mail goes out even if the server refuses some of these addresses for good. */
    struct list copies;

    /* These are the outcome. */
    enum mail_step step;
    bool is_login_denied;
    bool has_unreadable_attachment; /* so the mail was broken off */
    struct list refused_copies;     /* each is an address and the reply, as one text */

    /* Only outbound/ uses these. */
    size_t recipient_count; /* of those that have been named so far */
    pthread_t thread;
    int64_t deadline_ms;
    int64_t awake_at_ms; /* when its thread was last seen to run */
    atomic_bool is_aborted;
};

#define SMTP_OK 250
#define SMTP_FIRST_PERMANENT 500

/* Returns `text` as the value of a header, in the encoded words of RFC 2047 unless it is short and
 * plain. Control characters become spaces. */
const char *mail_encode_header(struct arena *arena, const char *text);

/* Only outbound.c calls this. It blocks until the transfer has its outcome. */
void mail_deliver(struct transfer *transfer);

#endif
