/* The channel `email`. A recipient is an address in lower case, with its domain in ASCII. */
#include <glib.h>
#include <idn2.h>

#include "base/text/text.h"
#include "messages/channels/recipient.h"

#define EMAIL_MAX_SIZE 254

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

/* SMTP needs punycode. A domain that is not valid stays as it is, and is refused later. */
static const char *ascii_domain(struct arena *arena, const char *domain)
{
    char *ascii = NULL;

    if (!g_str_is_ascii(domain) &&
        idn2_to_ascii_8z(domain, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) == IDN2_OK)
        domain = arena_strdup(arena, ascii);
    idn2_free(ascii);
    return domain;
}

const char *email_parse(struct arena *arena, const char *typed, const char **fault)
{
    const char *address = text_lower(arena, recipient_clean(arena, typed));
    int local_size = (int)strcspn(address, "@");

    if (address[local_size] == '@')
        address = arena_printf(arena, "%.*s@%s", local_size, address,
                               ascii_domain(arena, address + local_size + 1));

    *fault = "must be one e-mail address, in ASCII before the @, such as li@example.com";
    return email_is_valid(address) ? address : NULL;
}

const char *email_split_name(struct arena *arena, const char *typed, const char **name)
{
    const char *bracket = strrchr(typed, '<');

    *name = NULL;
    if (bracket == NULL)
        return typed;

    const char *before = arena_text(arena, text_trim(slice_between(typed, bracket)));

    /* That would be a list of addresses, which must not pass for a name. */
    if (strchr(before, '>') != NULL || (*before != '"' && strchr(before, '@') != NULL))
        return typed;
    if (*before != '\0')
        *name = text_replace(arena, before, "\"", "");
    return arena_text(arena, text_trim(slice_of(text_replace(arena, bracket + 1, ">", ""))));
}

static const char *parse(struct arena *arena, const char *typed, const char *country,
                         const char **fault)
{
    (void)country;
    return email_parse(arena, typed, fault);
}

static const char *mask(struct arena *arena, const char *address)
{
    return arena_printf(arena, "%c***%s", *address, strchr(address, '@'));
}

static const struct setting concurrency[] = {
    { "email_concurrency",
      "How many e-mails each tenant may have in flight. Each one uses a thread.",
      SETTING_INT(1, 256, 8) },
    { 0 },
};

static const char *const column_headers[] = {
    "email", "email address", "mail", "邮箱", "邮箱地址", "电子邮箱", "电子邮件", NULL,
};

const struct channel email_channel = {
    .queue = "@email",
    .title = "e-mails",
    .label = "E-mail",
    .max_text = MESSAGE_MAX_TEXT,
    .marker = "@",
    .parse = parse,
    .mask = mask,
    .column_headers = column_headers,
    .concurrency = concurrency,
    .has_subject = true,
    .needs_subject = true,
    .has_html = true,
    .has_attachments = true,
    .verifies = true,
};
