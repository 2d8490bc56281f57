#include "base/net/ip.h"

#include <arpa/inet.h>

#define IPV4_SIZE sizeof(struct in_addr)
#define IPV6_NETWORK_SIZE 8

bool ip_parse(const char *text, struct ip *ip)
{
    struct in6_addr long_form;

    *ip = (struct ip){ .family = AF_INET };
    if (inet_pton(AF_INET, text, ip->bytes) == 1)
        return true;
    if (inet_pton(AF_INET6, text, &long_form) != 1)
        return false;

    if (IN6_IS_ADDR_V4MAPPED(&long_form)) {
        memcpy(ip->bytes, long_form.s6_addr + sizeof long_form - IPV4_SIZE, IPV4_SIZE);
    } else {
        ip->family = AF_INET6;
        memcpy(ip->bytes, &long_form, sizeof long_form);
    }
    return true;
}

const char *ip_text(struct arena *arena, const struct ip *ip)
{
    return inet_ntop(ip->family, ip->bytes, arena_alloc(arena, INET6_ADDRSTRLEN), INET6_ADDRSTRLEN);
}

struct slice ip_network(const struct ip *ip)
{
    size_t size = ip->family == AF_INET ? IPV4_SIZE : IPV6_NETWORK_SIZE;

    return (struct slice){ (const char *)ip->bytes, size };
}
