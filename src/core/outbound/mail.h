/* mail.h - a transfer that is an e-mail, handed to an SMTP server.
 *
 * libcurl blocks while it waits for a server's last word on a mail, even on a multi handle. That
 * would hold up every text, so each mail has a thread and a connection of its own. */
#ifndef OUTBOUND_MAIL_H
#define OUTBOUND_MAIL_H

#include <stdatomic.h>

#include "core/outbound/outbound.h"

/* The command that was sent last. */
enum mail_step {
    MAIL_STEP_GREETING, /* also TLS and logging in */
    MAIL_STEP_SENDER,
    MAIL_STEP_RECIPIENT,
    MAIL_STEP_DATA,
};

/* The transfer has the URL, the mail's headers and the time-out. Afterwards its `status` is 250 if
 * the mail was taken, the code of a refusal, whose words are in `reply`, or 0. */
struct mail {
    const char *username; /* these three may be NULL */
    const char *password;
    const char *ca_file;
    bool requires_tls;

    const char *sender;
    const char *recipient;
    const char *text; /* one of these may be NULL */
    const char *html;

    /* What came of it. */
    enum mail_step step;
    bool is_login_denied;

    /* outbound's own. */
    pthread_t thread;
    int64_t deadline_ms;
    atomic_bool is_cut_off;
};

#define SMTP_OK 250

/* `text` as the value of a header, in the encoded words of RFC 2047 unless it is short and plain.
 * Control characters become spaces. Any thread. */
const char *mail_encode_header(struct arena *arena, const char *text);

/* For outbound. Blocks until the transfer has its outcome. */
void mail_deliver(struct transfer *transfer);

#endif
