/* ip.h - a customer's IP address. Any thread. */
#ifndef BASE_NET_IP_H
#define BASE_NET_IP_H

#include <netinet/in.h>

#include "base/arena.h"

#define IP_RULE "must be one IPv4 or IPv6 address, without a port"

struct ip {
    int family;
    unsigned char bytes[sizeof(struct in6_addr)];
};

/* An IPv4 address that is written as IPv6 (::ffff:192.0.2.1) is read as IPv4. */
MUST_USE bool ip_parse(const char *text, struct ip *ip);

/* Returns the canonical form, so that each address has only one spelling. */
const char *ip_text(struct arena *arena, const struct ip *ip);

/* Returns the part that identifies a customer. An IPv6 host may change its lower 64 bits. */
struct slice ip_network(const struct ip *ip);

#endif
