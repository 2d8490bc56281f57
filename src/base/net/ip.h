/* ip.h - a customer's IP address. Pure; any thread. */
#ifndef BASE_NET_IP_H
#define BASE_NET_IP_H

#include <netinet/in.h>

#include "base/arena.h"

#define IP_RULE "must be one IPv4 or IPv6 address, without a port"

struct ip {
    int family;
    unsigned char bytes[sizeof(struct in6_addr)];
};

/* An IPv4 address that is written as IPv6 (::ffff:192.0.2.1) is the IPv4 one. */
MUST_USE bool ip_parse(const char *text, struct ip *ip);

/* One spelling for each address. */
const char *ip_text(struct arena *arena, const struct ip *ip);

/* What stays the same for one customer: an IPv6 host picks the lower 64 bits as it likes. */
struct slice ip_network(const struct ip *ip);

#endif
