/* address_guard.h - which addresses may be dialled for a URL that came through the API. Without it,
 * whoever can name a webhook could reach the services behind the firewall. Any thread. */
#ifndef CORE_OUTBOUND_ADDRESS_GUARD_H
#define CORE_OUTBOUND_ADDRESS_GUARD_H

#include "base/json/setting.h"

struct guard {
    struct list allowed; /* networks that are let through although they are not public */
};

/* Reads a list of addresses and networks, such as 10.1.0.0/16. */
struct guard guard_read(struct fields *entry, const char *name);

#define SETTING_NETWORKS SETTING_OTHER("up to 64 addresses or networks", NULL)

/* Tells whether `address`, a numeric IPv4 or IPv6 address, is in the list. */
bool guard_has_address(const struct guard *guard, const char *address);

/* Tells whether it is in the list or is public. A text that is not an address is refused. */
bool guard_allows(const struct guard *guard, const char *address);

#endif
