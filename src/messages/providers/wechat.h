/* wechat.h - what wechat.c and wechat_events.c share. Private to providers/; any thread. */
#ifndef MESSAGES_PROVIDERS_WECHAT_H
#define MESSAGES_PROVIDERS_WECHAT_H

#include "messages/providers/vendor.h"

struct wechat_account {
    struct endpoint endpoint;
    const char *app_id;
    const char *app_secret;
    const char *mini_app_id;   /* An official account may have it. */
    const char *program_state; /* A mini program has it. */
    const char *token;         /* It is NULL if the provider takes no events. */
    struct slice aes_key;      /* It is absent if they are not encrypted. */
};

extern const struct receipt_format wechat_template_receipts;
extern const struct receipt_format wechat_subscribe_receipts;

void wechat_read_push(struct provider_push *push, struct request *request);

/* Returns the signature of an event. `encrypted` is "" for one in plain text. */
const char *wechat_sign(struct arena *arena, const char *token, const char *timestamp,
                        const char *nonce, const char *encrypted);

/* Returns the event in the text of `Encrypt`, or absent if the key or the AppID does not fit. */
struct slice wechat_decrypt(struct arena *arena, const struct wechat_account *account,
                            const char *encrypted);

#endif
