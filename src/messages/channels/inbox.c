/* The channel `inbox`, for messages that the shop's own site shows. A recipient is a user's id. */
#include "base/text/text.h"
#include "messages/channels/channel.h"

#define USER_MAX_SIZE 200

static const char *parse(struct arena *arena, const char *typed, const char *country,
                         const char **fault)
{
    (void)country;
    *fault = "must be a user's id of 1 to 200 bytes of UTF-8, without control characters";
    if (*typed == '\0' || strcmp(typed, text_printable(arena, typed, USER_MAX_SIZE)) != 0)
        return NULL;
    return typed;
}

const struct channel inbox_channel = {
    .queue = "@inbox",
    .title = "inbox messages",
    .max_text = MESSAGE_MAX_TEXT,
    .prefix = "inbox:",
    .parse = parse,
    .column_headers = (const char *const[]){ "user", "user id", "用户", "用户ID", NULL },
    .has_subject = true,
    .is_local = true,
};
