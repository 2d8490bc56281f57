/* The channel `sms`. A recipient is a phone number, as E.164. */
#include "messages/channels/channel.h"
#include "messages/channels/phone.h"

static const char *parse(struct arena *arena, const char *typed, const char *country,
                         const char **fault)
{
    if (strchr(typed, '@') == NULL)
        return phone_normalize(arena, typed, country, fault);
    *fault = "must be a phone number; to send an e-mail, set \"channel\" to email";
    return NULL;
}

static const char *const column_headers[] = {
    "phone",     "phone number", "phone no",   "mobile", "mobile number",
    "mobile no", "mobile phone", "cell phone", "tel",    "telephone",
    "手机",      "手机号",       "手机号码",   "电话",   "电话号码",
    "联系电话",  "手機",         "手機號碼",   "電話",   NULL,
};

const struct channel sms_channel = {
    .queue = "@sms",
    .title = "SMS messages",
    .label = "SMS",
    .max_text = 8 * KIB,
    .parse = parse,
    .max_typed = PHONE_MAX_TYPED_SIZE,
    .column_headers = column_headers,
    .has_vendor_templates = true,
    .has_phone_numbers = true,
    .is_capped = true,
    .has_segments = true,
    .verifies = true,
};
