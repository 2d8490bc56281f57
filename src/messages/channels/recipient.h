/* recipient.h - one spelling for whoever gets a message, on any channel. Pure; any thread.
 *
 * It is a phone number as E.164, an e-mail address in lower case, a URL, or "inbox:" and a user's
 * id. No two channels share a spelling, so it can name a recipient by itself. */
#ifndef MESSAGES_CHANNELS_RECIPIENT_H
#define MESSAGES_CHANNELS_RECIPIENT_H

#include "messages/channels/channel.h"

#define RECIPIENT_MAX_SIZE 500

/* `country` is as for phone_normalize. Returns NULL and sets `*fault` if it is not valid. */
const char *recipient_parse(struct arena *arena, enum channel_id channel, const char *typed,
                            const char *country, const char **fault);

/* The same where no channel is named, as in a path: the spelling tells. */
const char *recipient_guess(struct arena *arena, const char *typed, const char *country,
                            const char **fault);

enum channel_id recipient_channel(const char *recipient);

static inline const struct channel *channel_of_recipient(const char *recipient)
{
    return channels[recipient_channel(recipient)];
}

/* The spellings under which a store may have the recipient, the right one first. One of format 1
 * may have a phone number with the prefix that is dialled only inside its country. */
struct list recipient_spellings(struct arena *arena, const char *recipient);

/* As the API shows it. Masked, it has no whole number or address, and of a URL only the host. */
const char *recipient_shown(struct arena *arena, const char *recipient, bool is_masked);

/* What a person sees of what they typed: it has no invisible characters, and no spaces around it.
 */
const char *recipient_clean(struct arena *arena, const char *typed);

/* Whether it is an address that SMTP takes as it stands, in any letter case. */
bool email_is_valid(const char *address);

#endif
