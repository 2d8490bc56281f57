/* roster.h - which provider gets each message, in one turn of a lane. Engine threads only. */
#ifndef MESSAGES_ROSTER_H
#define MESSAGES_ROSTER_H

#include "messages/messages.h"

struct roster {
    struct txn *txn;
    struct list seats;
};

/* `providers` are those of one tenant and channel, in the order of the settings. */
struct roster roster_open(struct txn *txn, const struct list *providers);

enum choice_kind {
    CHOICE_SEND,
    CHOICE_KEEP_PLACE, /* no message can go for `wait_ms`, or it is held to a rate */
    CHOICE_STEP_ASIDE, /* this one cannot go, but those behind it may */
    CHOICE_NOBODY,     /* no provider can carry it as it is worded */
};

struct choice {
    enum choice_kind kind;
    int64_t wait_ms;

    /* To send. */
    const struct provider *provider;
    int64_t epoch;
    bool has_fallback; /* if this attempt fails, a provider that is up has yet to be tried */
    int64_t fallbacks; /* as in a verdict */
    bool is_probing_pause;
};

/* The message's job has just been started. `template` is the message's, or NULL. */
struct choice roster_choose(struct roster *roster, const struct message *message,
                            const struct template *template);

/* Stores the probes and the rates that the choices have spent. */
void roster_close(struct roster *roster);

#endif
