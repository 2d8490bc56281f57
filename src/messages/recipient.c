#include "messages/recipient.h"

#include <ctype.h>
#include <glib.h>
#include <idn2.h>

#include "base/mask.h"
#include "base/text.h"
#include "messages/phone.h"

#define INBOX_PREFIX "inbox:"
#define EMAIL_MAX_SIZE 254
#define USER_MAX_SIZE 200

static bool has_stray_dot(const char *part)
{
    return *part == '.' || part[strlen(part) - 1] == '.' || strstr(part, "..") != NULL;
}

bool email_is_valid(const char *address)
{
    char local[EMAIL_MAX_SIZE + 1] = "";
    const char *at = strchr(address, '@');

    if (at == NULL || strlen(address) > EMAIL_MAX_SIZE)
        return false;
    memcpy(local, address, (size_t)(at - address));
    return text_is_name(local, EMAIL_MAX_SIZE, ".!#$%&'*+-/=?^_`{|}~") && !has_stray_dot(local) &&
           text_is_name(at + 1, EMAIL_MAX_SIZE, ".-") && !has_stray_dot(at + 1);
}

/* In punycode, as SMTP needs it. One that is no name stays as it is, and is refused later. */
static const char *ascii_domain(struct arena *arena, const char *domain)
{
    char *ascii = NULL;

    if (!g_str_is_ascii(domain) &&
        idn2_to_ascii_8z(domain, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) == IDN2_OK)
        domain = arena_strdup(arena, ascii);
    idn2_free(ascii);
    return domain;
}

static const char *as_seen(struct arena *arena, const char *typed)
{
    return arena_text(arena, text_trim(slice_of(text_visible(arena, typed))));
}

static const char *parse_email(struct arena *arena, const char *typed, const char **fault)
{
    const char *address = text_lower(arena, as_seen(arena, typed));
    int local_size = (int)strcspn(address, "@");

    if (address[local_size] == '@')
        address = arena_printf(arena, "%.*s@%s", local_size, address,
                               ascii_domain(arena, address + local_size + 1));

    *fault = "must be one e-mail address, in ASCII before the @, such as li@example.com";
    return email_is_valid(address) ? address : NULL;
}

static const char *parse_url(struct arena *arena, const char *typed, const char **fault)
{
    typed = as_seen(arena, typed);
    *fault = "must be a URL of up to 500 bytes that starts with http:// or https://";
    if (strlen(typed) > RECIPIENT_MAX_SIZE || !outbound_is_http_url(arena, typed))
        return NULL;
    return typed;
}

static const char *parse_user(struct arena *arena, const char *typed, const char **fault)
{
    if (text_starts_with(typed, INBOX_PREFIX))
        typed += strlen(INBOX_PREFIX);
    *fault = "must be a user's id of 1 to 200 bytes of UTF-8, without control characters";
    if (*typed == '\0' || strcmp(typed, text_printable(arena, typed, USER_MAX_SIZE)) != 0)
        return NULL;
    return arena_printf(arena, INBOX_PREFIX "%s", typed);
}

const char *recipient_parse(struct arena *arena, enum channel channel, const char *typed,
                            const char *country, const char **fault)
{
    switch (channel) {
    case CHANNEL_EMAIL:
        return parse_email(arena, typed, fault);
    case CHANNEL_WEBHOOK:
        return parse_url(arena, typed, fault);
    case CHANNEL_INBOX:
        return parse_user(arena, typed, fault);
    default:
        if (strchr(typed, '@') == NULL)
            return phone_normalize(arena, typed, country, fault);
        *fault = "must be a phone number; to send an e-mail, set \"channel\" to email";
        return NULL;
    }
}

enum channel recipient_channel(const char *recipient)
{
    if (text_starts_with(recipient, INBOX_PREFIX))
        return CHANNEL_INBOX;
    if (strstr(recipient, "://") != NULL)
        return CHANNEL_WEBHOOK;
    return strchr(recipient, '@') != NULL ? CHANNEL_EMAIL : CHANNEL_SMS;
}

struct list recipient_spellings(struct arena *arena, const char *recipient)
{
    return recipient_channel(recipient) == CHANNEL_SMS ? phone_stored_spellings(arena, recipient)
                                                       : list_of(arena, recipient);
}

const char *recipient_guess(struct arena *arena, const char *typed, const char *country,
                            const char **fault)
{
    enum channel channel = recipient_channel(typed);

    if (!text_is_utf8(slice_of(typed))) {
        *fault = "must be UTF-8";
        return NULL;
    }
    if (channel == CHANNEL_SMS && isalpha((unsigned char)*typed)) {
        *fault = "must be a phone number, an e-mail address, a URL, or inbox: and a user's id";
        return NULL;
    }
    return recipient_parse(arena, channel, typed, country, fault);
}

const char *recipient_shown(struct arena *arena, const char *recipient, bool is_masked)
{
    enum channel channel = recipient_channel(recipient);
    struct url url;

    if (channel == CHANNEL_INBOX)
        recipient += strlen(INBOX_PREFIX);
    if (!is_masked)
        return recipient;

    if (channel == CHANNEL_WEBHOOK && outbound_parse_url(arena, recipient, &url))
        return arena_printf(arena, "%s://%s/***", url.scheme, url.authority);
    if (channel == CHANNEL_EMAIL)
        return arena_printf(arena, "%c***%s", *recipient, strchr(recipient, '@'));
    return mask_phones(arena, recipient);
}
