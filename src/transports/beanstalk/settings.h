/* settings.h - what the settings say about beanstalk listeners. Constant once read, so any thread.
 */
#ifndef BEANSTALK_SETTINGS_H
#define BEANSTALK_SETTINGS_H

#include "base/net/address.h"
#include "core/outbound/address_guard.h"

struct beanstalk_settings {
    const char *tenant;
    const char *socket_path; /* NULL for TCP */
    struct address address;
    struct guard peers; /* if it lists none, only loopback is served */
    size_t max_connections;
};

/* Reads `beanstalk`, which is one listener or a list of them. */
struct list beanstalk_read_settings(struct fields *root, size_t max_connections);

extern const struct setting beanstalk_settings[];

#endif
