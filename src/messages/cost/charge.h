/* charge.h - what sending a text costs, and whom. */
#ifndef MESSAGES_COST_CHARGE_H
#define MESSAGES_COST_CHARGE_H

#include "messages/records/message.h"

struct usage {
    int64_t count;
    int64_t segments;
    int64_t millifen;
};

/* This is what one attempt adds to the usage. Its strings are borrowed. */
struct charge {
    const char *tenant;
    int64_t day;
    enum message_kind kind;
    const char *provider;
    const char *template_name; /* It may be NULL. */
    int64_t batch_id;
    struct usage usage;
};

#endif
