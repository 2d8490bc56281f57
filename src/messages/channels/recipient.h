/* recipient.h - one spelling for whoever gets a message, on any channel. Pure; any thread.
 *
 * It is a phone number as E.164, an e-mail address in lower case, a URL, "inbox:" and a user's id,
 * or "wechat:" and an openid. No two channels share a spelling, so it can name a recipient by
 * itself. */
#ifndef MESSAGES_CHANNELS_RECIPIENT_H
#define MESSAGES_CHANNELS_RECIPIENT_H

#include "messages/channels/channel.h"

#define RECIPIENT_MAX_SIZE 500

/* `country` is as for phone_normalize. Returns NULL and sets `*fault` if it is not valid. */
const char *recipient_parse(struct arena *arena, enum channel_id id, const char *typed,
                            const char *country, const char **fault);

/* Does the same where no channel is named, as in a path. The spelling tells the channel. */
const char *recipient_guess(struct arena *arena, const char *typed, const char *country,
                            const char **fault);

enum channel_id recipient_channel(const char *recipient);

static inline const struct channel *channel_of_recipient(const char *recipient)
{
    return channels[recipient_channel(recipient)];
}

/* Returns the spellings under which the store may have the recipient, the normal one first. A store
 * of format 1 may have a phone number with its trunk prefix. */
struct list recipient_spellings(struct arena *arena, const char *recipient);

/* Returns it as the API shows it. Masking hides part of a number or address, and a URL's path. */
const char *recipient_shown(struct arena *arena, const char *recipient, bool is_masked);

/* Removes the invisible characters, and the spaces at both ends. */
const char *recipient_clean(struct arena *arena, const char *typed);

/* Returns whether SMTP takes the address as it is, in any letter case. */
bool email_is_valid(const char *address);

/* This is recipient_parse for an e-mail address. */
const char *email_parse(struct arena *arena, const char *typed, const char **fault);

/* Returns the address in "Li <li@example.com>", unchecked. Without a name, `*name` is NULL. */
const char *email_split_name(struct arena *arena, const char *typed, const char **name);

#endif
