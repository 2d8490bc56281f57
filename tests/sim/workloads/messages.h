/* messages.h - what the stories of messages share with the vendors that send them. */
#ifndef SIM_WORKLOADS_MESSAGES_H
#define SIM_WORKLOADS_MESSAGES_H

#include "workloads/workload.h"

struct customer {
    const char *phone;
    bool has_opted_out; /* the server has confirmed it, and nobody has asked to lift it */
    bool is_unreachable;
};

struct sent_message {
    int64_t number;
    int64_t id;
    struct customer *customer;
    const char *kind;
    bool is_email;
    bool has_bad_content;
    enum fate fate;
    int64_t first_sent_at_ms;
    int64_t answered_at_ms;
    int64_t delay_ms;
    int64_t ttl_ms;
    bool is_retried_manually;
    bool is_over; /* the server has confirmed that it is cancelled or erased */

    /* The vendors set these. */
    int64_t starts;
    int64_t times_taken;
    bool is_delivery_confirmed;
};

struct sent_message *sent_message_numbered(int64_t number);

/* The vendors call this as bida begins to send the message. */
void sent_message_check_start(struct sent_message *message);

/* Adds some SMS vendors and a mail server to the settings and to the network. */
void vendors_configure(void);

/* Starts the stories in which a vendor runs out of credit, and a person pauses one. */
void vendors_start(void);

/* Returns the `providers` of a template. */
const char *vendors_template_ids(void);

/* codes.c signs customers in, through the same vendors. */
void codes_configure(void);
void codes_start(void);

/* If the text is a login code, its customer gets it and this returns true. */
bool codes_deliver(const char *text);

/* budget.c limits what promotions may cost. It adds to the settings of messages. */
void budget_configure(void);
bool budget_is_set(void);
void budget_check(const struct list *messages);

#endif
