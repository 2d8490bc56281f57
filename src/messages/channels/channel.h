/* channel.h - the ways by which a message can travel. Constant; any thread.
 *
 * To add one, write its struct channel in a file of its own, and add a row to CHANNELS. Other code
 * asks a channel for its traits, and never which channel it is. */
#ifndef MESSAGES_CHANNELS_CHANNEL_H
#define MESSAGES_CHANNELS_CHANNEL_H

#include "base/json/setting.h"

#define MESSAGE_MAX_TEXT (64 * KIB) /* on any channel */

/* A row's place is stored with each message, so a new row goes last. */
#define CHANNELS(ROW)     \
    ROW(SMS, sms)         \
    ROW(EMAIL, email)     \
    ROW(WEBHOOK, webhook) \
    ROW(INBOX, inbox)

#define CHANNEL_ID(upper, name) CHANNEL_##upper,

enum channel_id {
    CHANNELS(CHANNEL_ID) CHANNEL_COUNT
};

#define DEFAULT_CHANNEL CHANNEL_SMS
#define ANY_CHANNEL CHANNEL_COUNT

struct channel {
    const char *queue; /* its own, so that a channel that is down holds up no other */
    const char *title; /* of that queue, in an alert */
    const char *label; /* for the provider `print`; NULL if that cannot stand in */
    size_t max_text;

    /* These two tell the channel from a recipient alone, and only the default channel has neither.
     */
    const char *prefix; /* It is stored before each recipient, but need not be typed. */
    const char *marker; /* Each recipient contains it. */

    /* Gives the one spelling of what was typed, without the prefix. If that is no recipient, it
     * gives NULL and sets `*fault`. `country` is the default calling code. */
    const char *(*parse)(struct arena *arena, const char *typed, const char *country,
                         const char **fault);
    size_t max_typed; /* 0: RECIPIENT_MAX_SIZE */

    /* Hides most of a recipient. If it is NULL, only phone numbers in it are hidden. */
    const char *(*mask)(struct arena *arena, const char *recipient);

    /* A campaign's list may have any of these above its recipients. It ends with NULL. */
    const char *const *column_headers;

    /* A table with the one setting that replaces `messages.concurrency`, or NULL. */
    const struct setting *concurrency;

    bool has_subject;
    bool needs_subject;
    bool has_html;
    bool has_payload;          /* JSON, which may stand in for a text, as the params may */
    bool has_vendor_templates; /* a vendor may keep the text, and take only its id */
    bool has_phone_numbers;    /* as its recipients */
    bool has_receivers;        /* each recipient is a server, with a health and a signing key */
    bool is_capped; /* `messages.caps` applies, as does the alert for a failing recipient */
    bool is_local;  /* to store a message is to deliver it, even in the quiet hours */
};

/* Both are indexed by enum channel_id. The channel at ANY_CHANNEL has each part of a template. */
extern const struct channel *const channels[CHANNEL_COUNT + 1];
extern const char *const channel_names[CHANNEL_COUNT];

/* Reads the field `channel`. */
enum channel_id channel_read(struct fields *fields, enum channel_id fallback);

#endif
