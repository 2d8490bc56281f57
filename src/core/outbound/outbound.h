/* outbound.h - sends HTTP requests to other servers, many at once on one thread, and e-mails. Any
 * thread may start a transfer. Only the thread that starts the server may create, stop and free the
 * struct outbound. */
#ifndef CORE_OUTBOUND_OUTBOUND_H
#define CORE_OUTBOUND_OUTBOUND_H

#include "base/buf.h"
#include "base/json/setting.h"
#include "base/os/thread.h"

/* More of a reply than this is not read. */
#define TRANSFER_MAX_REPLY (128 * KIB)

/* A transfer is a POST, which is sent at most once, and its outcome. The caller keeps it, and all
 * that it points to, until `done`. */
struct transfer {
    const char *url;
    struct list headers; /* "Name: value" */
    struct slice body;
    int64_t timeout_ms;
    const struct guard *guard; /* NULL if the URL is from the settings, and so is trusted */
    struct mail *mail;         /* makes it an e-mail instead; see mail.h */

    /* This runs on the outbound thread, or in outbound_start after a stop. It must not block. */
    void (*done)(struct transfer *transfer);
    void *owner;

    /* These are the outcome. `reply` must be set to a buffer beforehand. */
    int status; /* 0 if none arrived */
    struct buf reply;
    int64_t retry_after_ms;
    bool may_have_arrived; /* a connection was made, so the request may have been read */
    const char *failure;   /* why the reply is missing or partial, or NULL; never has the URL */
    bool is_reply_too_long;
    bool is_address_denied; /* the guard has refused every address of the host */

    /* Only outbound/ uses these. */
    bool has_dialled;
    bool was_frozen;
    int64_t deadline_ms; /* by the steady clock */
    struct outbound *outbound;
    struct mailbox_item mailbox_item;
    void *curl;
    void *curl_headers;
    void *link; /* in the list of active transfers */
};

struct outbound *outbound_new(void);

void outbound_start(struct outbound *outbound, struct transfer *transfer);

/* Waits up to `grace_ms` for the running transfers, and aborts the rest. Each gets its `done`, as
 * does any that is started later. */
void outbound_stop(struct outbound *outbound, int64_t grace_ms);

/* Call it after outbound_stop, once nothing can start a transfer. */
void outbound_free(struct outbound *outbound);

struct url {
    const char *scheme; /* in lower case */
    const char *host;
    const char *port;      /* the scheme's own if the URL names none */
    const char *authority; /* as in a Host header */
    const char *path;
};

MUST_USE bool outbound_parse_url(struct arena *arena, const char *text, struct url *url);
bool outbound_is_http_url(struct arena *arena, const char *text);

/* Reads an http or https URL from the settings. Returns NULL if it is absent. */
const char *outbound_read_url(struct fields *entry, const char *name);

#define SETTING_URL(usual) SETTING_OTHER("an http or https URL", usual)

/* Returns `text` percent-encoded, for a URL or a form. */
const char *outbound_escape(struct arena *arena, const char *text);

#endif
