/* channel.h - the ways by which a message can travel. Constant; any thread.
 *
 * To add a channel, write its struct channel in a new file, and add a row to CHANNELS. Other code
 * reads a channel's traits, and never asks which channel it is. */
#ifndef MESSAGES_CHANNELS_CHANNEL_H
#define MESSAGES_CHANNELS_CHANNEL_H

#include "base/json/setting.h"

#define MESSAGE_MAX_TEXT (64 * KIB) /* No channel allows more. */

/* A row's index is stored with each message, so a new row must go last. */
#define CHANNELS(ROW)     \
    ROW(SMS, sms)         \
    ROW(EMAIL, email)     \
    ROW(WEBHOOK, webhook) \
    ROW(INBOX, inbox)     \
    ROW(WECHAT, wechat)

#define CHANNEL_ID(upper, name) CHANNEL_##upper,

enum channel_id {
    CHANNELS(CHANNEL_ID) CHANNEL_COUNT
};

#define DEFAULT_CHANNEL CHANNEL_SMS
#define ANY_CHANNEL CHANNEL_COUNT

struct channel {
    const char *queue; /* Each has its own, so a channel that is down delays no other. */
    const char *title; /* Alerts call the queue by this name. */
    const char *label; /* The provider `print` shows it. If it is NULL, that cannot be used. */
    size_t max_text;
    int64_t since_version; /* A new one needs the version of the store that came with it; nodes.h */

    /* These two tell the channel from a recipient alone. Only the default channel has neither. */
    const char *prefix; /* It is the name and a colon. It is stored, but need not be typed. */
    const char *marker; /* Each recipient contains it. */

    /* Returns the normal spelling of `typed`, without the prefix. If it is not valid, this returns
     * NULL and sets `*fault`. `country` is the default calling code. */
    const char *(*parse)(struct arena *arena, const char *typed, const char *country,
                         const char **fault);
    size_t max_typed; /* 0 means RECIPIENT_MAX_SIZE. */

    /* Hides most of a recipient. If it is NULL, only phone numbers in it are hidden. */
    const char *(*mask)(struct arena *arena, const char *recipient);

    /* A campaign's column of recipients may have any of these headers. The list ends with NULL. */
    const char *const *column_headers;

    /* This table has the one setting that replaces `messages.concurrency`. It may be NULL. */
    const struct setting *concurrency;

    bool has_subject;
    bool needs_subject;
    bool has_html;
    bool has_attachments; /* It also has copies, a sender and headers of its own. */
    bool has_link;
    bool has_typed_values;     /* It sends only templates, whose values typed_values.h limits. */
    bool has_payload;          /* A JSON payload, or the params alone, may replace the text. */
    bool has_vendor_templates; /* A vendor may store the text, and take only its id. */
    bool has_phone_numbers;    /* Its recipients are phone numbers. */
    bool has_receivers;        /* Each recipient is a server, with a health and a signing key. */
    bool is_capped;            /* Caps apply, and so does the alert about a failing phone. */
    bool has_segments;         /* Its messages are billed by segments, and count as usage. */
    bool verifies;             /* A verification may send its code this way. */
    bool is_local;             /* Storing a message delivers it, even in the quiet hours. */
};

/* Both are indexed by enum channel_id. The entry at ANY_CHANNEL uses every part of a template. */
extern const struct channel *const channels[CHANNEL_COUNT + 1];
extern const char *const channel_names[CHANNEL_COUNT];

/* Reads the field `channel`. */
enum channel_id channel_read(struct fields *fields, enum channel_id fallback);

#endif
