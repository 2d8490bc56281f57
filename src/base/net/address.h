/* address.h - parses an address and listens on it, and recognises loopback. Any thread. */
#ifndef BASE_NET_ADDRESS_H
#define BASE_NET_ADDRESS_H

#include <sys/socket.h>

#include "base/arena.h"
#include "base/error.h"

struct address {
    struct sockaddr_storage storage;
    socklen_t size;
};

/* Reads HOST:PORT, [IPv6]:PORT, or :PORT for every address. A name is looked up. */
MUST_USE enum rc address_parse(const char *text, struct address *address, struct err *err);

const char *address_text(struct arena *arena, const struct address *address);
bool address_is_loopback(const struct address *address);

/* Returns true if a Host header is localhost or a loopback address, with any port. */
bool host_is_loopback(const char *host);

#endif
