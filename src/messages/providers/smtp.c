/* The provider type `smtp`: e-mail, through a server that relays it. */
#include <glib.h>
#include <strings.h>
#include <unistd.h>

#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/outbound/mail.h"
#include "messages/channels/recipient.h"
#include "messages/providers/vendor.h"

#define SMTP_LOGIN_NEEDED 530
#define SMTP_LOGIN_FAILED 535
#define SMTP_TOO_LARGE 552

struct relay {
    const char *url;
    struct mail defaults;
    struct named_address from;
    struct named_address reply_to; /* Its address may be NULL. */
};

static const struct setting settings[] = {
    { "url", "The mail server, as smtp://host:587, or as smtps://host:465 for TLS from the start.",
      SETTING_PROVIDER_TEXT(NULL) },
    { "starttls",
      "Whether smtp:// must switch to TLS. It must by default, unless the host is this machine.",
      SETTING_BOOL(NO_DEFAULT) },
    { "username", "The user name for the mail server.", SETTING_PROVIDER_TEXT(NULL) },
    { "password", "The password for the mail server.", SETTING_PROVIDER_TEXT(NULL) },
    { "ca_file", "The PEM file of a private CA to trust.", SETTING_PROVIDER_TEXT(NULL) },
    { "from", "The sender of each e-mail, as shop@example.com or Shop <shop@example.com>.",
      SETTING_TEXT(MESSAGE_MAX_SUBJECT, NULL) },
    { "reply_to", "The address to which replies go.", SETTING_TEXT(MESSAGE_MAX_SUBJECT, NULL) },
    { 0 },
};

/* Reads "shop@example.com" or "The Shop <shop@example.com>". */
static struct named_address read_mailbox(struct fields *entry, enum address_field field)
{
    const char *name = address_field_names[field];
    const char *typed = setting_text(entry, name);
    struct named_address named = { .field = field };

    if (typed == NULL)
        return named;

    named.address = email_split_name(entry->arena, typed, &named.name);
    if (!email_is_valid(named.address))
        fields_refuse(entry, name, "must be like shop@example.com or The Shop <shop@example.com>");
    return named;
}

static bool is_this_machine(const char *host)
{
    return text_is(host, "localhost") || text_is(host, "127.0.0.1") || text_is(host, "[::1]");
}

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    struct relay *relay = arena_zalloc(entry->arena, sizeof *relay);
    struct mail *defaults = &relay->defaults;
    struct url url = { 0 };

    relay->url = vendor_read_secret(entry, "url", provider);
    if (*relay->url != '\0' && (!outbound_parse_url(entry->arena, relay->url, &url) ||
                                !text_matches_any("smtp smtps", url.scheme)))
        fields_refuse(entry, "url", "must be like smtp://host:587 or smtps://host:465");
    defaults->requires_tls = setting_int_or(entry, "starttls", !is_this_machine(url.host));

    if (fields_has(entry, "username") || fields_has(entry, "password")) {
        defaults->username = vendor_read_required(entry, "username");
        defaults->password = vendor_read_secret(entry, "password", provider);
    }
    defaults->ca_file = setting_text(entry, "ca_file");
    if (defaults->ca_file != NULL && access(defaults->ca_file, R_OK) != 0)
        fields_refuse(entry, "ca_file", "names a file that cannot be read");

    relay->from = read_mailbox(entry, ADDRESS_FROM);
    relay->reply_to = read_mailbox(entry, ADDRESS_REPLY_TO);
    defaults->sender = relay->from.address;
    fields_require(entry, "from");
    return relay;
}

/* Tenants may share a relay, and none may write in the name of another's domain. Most relays would
 * refuse that too, in a way that looks like a fault of the whole account. */
static const char *extras_fault(struct arena *arena, const struct provider *provider,
                                const struct extras *extras)
{
    const struct relay *relay = provider->details;
    const char *domain = strchr(relay->from.address, '@');
    const char *sender = extras_sender(extras);

    if (sender == NULL || strcasecmp(strchr(sender, '@'), domain) == 0)
        return NULL;
    return arena_printf(arena, "needs a \"from\" that ends in %s", domain);
}

static void add_address(struct buf *value, const struct named_address *named)
{
    if (value->size > 0)
        buf_add_text(value, ",\r\n ");
    if (named->name == NULL || *named->name == '\0')
        buf_add_text(value, named->address);
    else
        buf_printf(value, "%s\r\n <%s>", mail_encode_header(value->arena, named->name),
                   named->address);
}

/* The header has the message's own addresses of that field, or else `usual`, which may be NULL. */
static void add_address_header(struct transfer *transfer, const char *header,
                               const struct list *addresses, enum address_field field,
                               const struct named_address *usual)
{
    struct buf value = buf_in(addresses->arena);

    LIST_EACH (struct named_address, named, addresses) {
        if (named->field == field)
            add_address(&value, named);
    }
    if (value.size == 0 && usual != NULL && usual->address != NULL)
        add_address(&value, usual);
    if (value.size > 0)
        vendor_add_header(transfer, header, buf_text(&value));
}

static void add_address_headers(const struct outgoing *outgoing, struct transfer *transfer)
{
    const struct relay *relay = outgoing->provider->details;
    struct named_address to = { ADDRESS_OTHER_TO, outgoing->to, outgoing->extras.to_name };
    struct list all = list_of(outgoing->arena, &to);

    LIST_EACH (struct named_address, named, &outgoing->extras.addresses)
        list_append(&all, named);

    add_address_header(transfer, "From", &all, ADDRESS_FROM, &relay->from);
    add_address_header(transfer, "To", &all, ADDRESS_OTHER_TO, NULL);
    add_address_header(transfer, "Cc", &all, ADDRESS_CC, NULL);
    add_address_header(transfer, "Reply-To", &all, ADDRESS_REPLY_TO, &relay->reply_to);
}

/* In "Name <address>", the address must stay readable. */
static const char *encode_own_header(struct arena *arena, const char *value)
{
    if (g_str_is_ascii(value))
        return value;

    struct named_address named = { 0 };
    struct buf encoded = buf_in(arena);

    named.address = email_split_name(arena, value, &named.name);
    if (!email_is_valid(named.address))
        return mail_encode_header(arena, value);
    add_address(&encoded, &named);
    return buf_text(&encoded);
}

static void add_other_headers(const struct outgoing *outgoing, struct transfer *transfer)
{
    struct arena *arena = outgoing->arena;
    const char *url = outgoing->unsubscribe_url;

    LIST_EACH (struct text_pair, header, &outgoing->extras.headers) {
        const char *value = text_printable(arena, header->value, SIZE_MAX);

        if (url == NULL || !text_starts_with(text_lower(arena, header->name), "list-unsubscribe"))
            vendor_add_header(transfer, header->name, encode_own_header(arena, value));
    }
    if (url != NULL) {
        vendor_add_header(transfer, "List-Unsubscribe", arena_printf(arena, "<%s>", url));
        vendor_add_header(transfer, "List-Unsubscribe-Post", "List-Unsubscribe=One-Click");
    }
}

static struct list attachments_of(const struct outgoing *outgoing)
{
    struct list attachments = list_in(outgoing->arena);

    LIST_EACH (struct attachment, source, &outgoing->extras.attachments) {
        struct mail_attachment *attachment = arena_alloc(outgoing->arena, sizeof *attachment);

        *attachment = (struct mail_attachment){
            .filename = source->filename,
            .content_type = source->content_type,
            .content_id = source->content_id,
            .size = source->size,
            .reader = { .engine = outgoing->engine, .id = source->file_id },
        };
        list_append(&attachments, attachment);
    }
    return attachments;
}

static void compose(const struct outgoing *outgoing, int64_t now_ms, struct transfer *transfer)
{
    const struct relay *relay = outgoing->provider->details;
    struct arena *arena = outgoing->arena;
    struct mail *mail = arena_alloc(arena, sizeof *mail);

    *mail = relay->defaults;
    mail->recipient = outgoing->to;
    mail->copies = outgoing->copies;
    mail->text = outgoing->text;
    mail->html = outgoing->html;
    mail->attachments = attachments_of(outgoing);
    transfer->mail = mail;
    transfer->url = relay->url;

    add_address_headers(outgoing, transfer);
    vendor_add_header(transfer, "Subject", mail_encode_header(arena, outgoing->subject));
    vendor_add_header(transfer, "Date", vendor_time(arena, "%a, %d %b %Y %H:%M:%S +0000", now_ms));

    /* It is the same at every attempt, so a mailbox can drop a second copy. */
    vendor_add_header(transfer, "Message-ID",
                      arena_printf(arena, "<bida.%" PRId64 "%s>", outgoing->id,
                                   strchr(relay->from.address, '@')));
    add_other_headers(outgoing, transfer);
}

/* In the tables that follow, the first row that fits decides. */

/* These may come at any step, as many servers delay their refusal of a sender. QQ Mail throttles
 * with 550. */
static const struct code_class account_refusals[] = {
    { "*frequency?limited* *too?many?attempts*", CLASS_RATE_LIMITED },
    { "*5.4.5* *sending?quota* *sending?limit* *relay?quota*", CLASS_BALANCE },
    { "*helo[!a-z]* *ehlo[!a-z]* *sender?address* *sender?verif* *sender*not?verif* "
      "*domain*not?verif* *verified?sender* *sendasdenied* *ses:sendrawemail* "
      "*auth*required* *[!n]authenticate*",
      CLASS_AUTH },
    { 0 },
};

/* A recipient is blamed, and suppressed, only if the server says so clearly. */
static const struct code_class recipient_refusals[] = {
    { "*5.7.* *5.2.2* *relay*", CLASS_PERMANENT },
    { "*5.1.[1236]* *5.2.1* *user?unknown* *unknown?user* *no?such?user* *user?not?found* "
      "*mailbox?not?found* *not?exist* *non-existent?account* *invalid?recipient*",
      CLASS_INVALID_RECIPIENT },
    { 0 },
};

/* Each is about one address, though it may speak of a login or a limit. */
#define ABOUT_THE_RECIPIENT "*recipient?address?rejected* *5.7.13[3-6]* *this?group*"

/* These name the recipient, yet nearly always mean that the relay does not know the sender. */
#define NO_RELAYING "*relay*denied* *relay*not?permitted* *unable?to?relay* *client?host*"

static const struct code_class data_refusals[] = {
    { "*5.1.1* *non-existent?account* *user?unknown* *no?such?user* *mailbox?not?found*",
      CLASS_INVALID_RECIPIENT },
    { "*spam* *virus* *malware* *content* *attachment* *5.3.4* *5.6.* *too?large* *too?big* *size*",
      CLASS_CONTENT },
    { 0 },
};

/* This judges a 4xx, or any refusal that comes before the sender is named. */
static struct verdict judge_deferral(const struct mail *mail)
{
    bool is_about_mail = mail->step != MAIL_STEP_GREETING;

    return (struct verdict){
        .class = CLASS_TRANSIENT,
        .blame = is_about_mail ? BLAME_DEFERRAL : BLAME_UNREACHABLE,
    };
}

static struct verdict judge_data(const struct outgoing *outgoing, const char *reason,
                                 const char *lower)
{
    enum error_class class = verdict_class_of_code(data_refusals, lower, CLASS_NONE);

    if (class != CLASS_NONE)
        return (struct verdict){ .class = class };
    return (struct verdict){ .class = CLASS_CONTENT,
                             .blame = vendor_blame_for_unknown(outgoing, reason) };
}

static struct verdict judge_recipient(const struct outgoing *outgoing, const char *reason,
                                      const char *lower)
{
    struct verdict verdict = {
        .class = verdict_class_of_code(recipient_refusals, lower, CLASS_PERMANENT),
    };

    if (text_matches_any(NO_RELAYING, lower))
        verdict.blame = BLAME_ODD_REFUSAL;
    else if (verdict.class == CLASS_PERMANENT)
        verdict.blame = vendor_blame_for_unknown(outgoing, reason);
    return verdict;
}

static struct verdict judge_refusal(const struct outgoing *outgoing,
                                    const struct transfer *transfer, const char *reason)
{
    struct arena *arena = outgoing->arena;
    const struct mail *mail = transfer->mail;
    const char *lower = text_lower(arena, text_replace(arena, reason, outgoing->to, ""));
    enum error_class of_account = verdict_class_of_code(account_refusals, lower, CLASS_NONE);
    int code = transfer->status;

    if (code < SMTP_FIRST_PERMANENT)
        return judge_deferral(mail);
    if (mail->step == MAIL_STEP_RECIPIENT && code != SMTP_LOGIN_NEEDED &&
        text_matches_any(ABOUT_THE_RECIPIENT, lower))
        return judge_recipient(outgoing, reason, lower);
    if (of_account == CLASS_RATE_LIMITED)
        return (struct verdict){ .class = of_account, .blame = BLAME_ACCOUNT };
    if (code == SMTP_LOGIN_NEEDED || code == SMTP_LOGIN_FAILED || mail->is_login_denied)
        return (struct verdict){ .class = CLASS_AUTH };
    if (mail->step == MAIL_STEP_GREETING)
        return judge_deferral(mail);
    if (of_account != CLASS_NONE)
        return (struct verdict){ .class = of_account };
    if (mail->step == MAIL_STEP_RECIPIENT)
        return judge_recipient(outgoing, reason, lower);
    if (code == SMTP_TOO_LARGE)
        return (struct verdict){ .class = CLASS_CONTENT };
    if (mail->step == MAIL_STEP_SENDER)
        return (struct verdict){ .class = CLASS_AUTH };
    return judge_data(outgoing, reason, lower);
}

static struct verdict judge(struct outgoing *outgoing, const struct transfer *transfer)
{
    struct arena *arena = outgoing->arena;

    outgoing->refused_copies = transfer->mail->refused_copies;
    if (transfer->mail->has_unreadable_attachment)
        return (struct verdict){ .class = CLASS_TRANSIENT,
                                 .error = "an attachment could not be read from the store" };
    if (transfer->status == SMTP_OK)
        return (struct verdict){ .class = CLASS_NONE };
    if (transfer->status == 0 && transfer->mail->is_login_denied)
        return (struct verdict){ .class = CLASS_AUTH, .error = transfer->failure };
    if (transfer->status == 0)
        return verdict_from_status(transfer);

    const char *reason =
        arena_text(arena, (struct slice){ transfer->reply.data, transfer->reply.size });
    struct verdict verdict = judge_refusal(outgoing, transfer, reason);

    /* The error is logged, and may become a provider's, which every tenant sees. */
    const char *masked =
        text_replace(arena, reason, outgoing->to, recipient_shown(arena, outgoing->to, true));

    if (outgoing->copies.count > 0)
        masked = mask_contacts(arena, masked);

    /* After the whole e-mail, a server does not say which of its addresses it means. */
    if (outgoing->copies.count > 0 && transfer->mail->step == MAIL_STEP_DATA &&
        verdict.class == CLASS_INVALID_RECIPIENT)
        verdict.class = CLASS_PERMANENT;

    verdict.error = arena_printf(arena, "SMTP %s", vendor_redact(outgoing, masked));
    return verdict;
}

const struct provider_type smtp_provider = {
    .name = "smtp",
    .channel = CHANNEL_EMAIL,
    .has_account = true,
    .extras_fault = extras_fault,
    .settings = settings,
    .read_settings = read_settings,
    .compose = compose,
    .judge = judge,
};
