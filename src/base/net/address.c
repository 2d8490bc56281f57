#include "base/net/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <strings.h>

#include "base/text/text.h"

#define MAX_PORT 65535
#define LOOPBACK_NETWORK 127

/* Copies the host of HOST, HOST:PORT or [HOST]:PORT. Returns the port's text, which may be empty,
 * or NULL if the whole is malformed. */
static const char *split_host(const char *text, char host[NI_MAXHOST])
{
    bool has_brackets = *text == '[';
    const char *start = has_brackets ? text + 1 : text;
    size_t size = strcspn(start, has_brackets ? "]" : ":");
    const char *rest = start + size;

    if (size >= NI_MAXHOST || (has_brackets && *rest++ != ']'))
        return NULL;
    memcpy(host, start, size);
    host[size] = '\0';
    return *rest == ':' ? rest + 1 : *rest == '\0' ? rest : NULL;
}

enum rc address_parse(const char *text, struct address *address, struct err *err)
{
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *found;
    char host[NI_MAXHOST];
    const char *port = split_host(text, host);
    int64_t number;

    if (port == NULL || !text_to_int(slice_of(port), &number) || number < 0 || number > MAX_PORT)
        return err_set(err, RC_INVALID, "must be HOST:PORT, such as 127.0.0.1:8740");

    /* Clients try IPv4 for "localhost" whether or not they try IPv6. */
    const char *name = *host == '\0'                    ? "0.0.0.0"
                       : strcmp(host, "localhost") == 0 ? "127.0.0.1"
                                                        : host;
    int result = getaddrinfo(name, port, &hints, &found);

    if (result != 0)
        return err_set(err, RC_INVALID, "has a host that cannot be resolved: %s",
                       gai_strerror(result));
    memcpy(&address->storage, found->ai_addr, found->ai_addrlen);
    address->size = found->ai_addrlen;
    freeaddrinfo(found);
    return RC_OK;
}

const char *address_text(struct arena *arena, const struct address *address)
{
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];

    REQUIRE(getnameinfo((const struct sockaddr *)&address->storage, address->size, host,
                        sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) == 0);
    return arena_printf(arena, strchr(host, ':') != NULL ? "[%s]:%s" : "%s:%s", host, port);
}

bool host_is_loopback(const char *host)
{
    char name[NI_MAXHOST];
    const char *port = split_host(host, name);
    unsigned char ipv4[sizeof(struct in_addr)];
    struct in6_addr ipv6;

    if (port == NULL || port[strspn(port, "0123456789")] != '\0')
        return false;
    if (inet_pton(AF_INET, name, ipv4) == 1)
        return ipv4[0] == LOOPBACK_NETWORK;
    if (inet_pton(AF_INET6, name, &ipv6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&ipv6);
    return strcasecmp(name, "localhost") == 0;
}

bool address_is_loopback(const struct address *address)
{
    struct arena *arena = arena_new();
    bool is_loopback = host_is_loopback(address_text(arena, address));

    arena_free(arena);
    return is_loopback;
}
