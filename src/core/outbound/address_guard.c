#include "core/outbound/address_guard.h"

#include "base/net/ip.h"
#include "base/text/text.h"

#define MAX_NETWORKS 64
#define ADDRESS_BITS 128
#define IPV4_SIZE 4
#define IPV4_OFFSET 12 /* an IPv4 address is held as ::ffff:a.b.c.d */
#define SIX_TO_FOUR_OFFSET 2

struct network {
    unsigned char bytes[ADDRESS_BITS / 8];
    int64_t bits;
};

/* Of IPv6, only 2000::/3 is public at all. */
static const char *const not_public[] = {
    "0.0.0.0/8",      /* this host */
    "10.0.0.0/8",     /* private */
    "100.64.0.0/10",  /* carriers' NAT, and some clouds' own services */
    "127.0.0.0/8",    /* loopback */
    "169.254.0.0/16", /* link-local */
    "172.16.0.0/12",  /* private */
    "192.0.0.0/24",   /* protocol assignments */
    "192.168.0.0/16", /* private */
    "198.18.0.0/15",  /* benchmarking */
    "224.0.0.0/3",    /* multicast, reserved and broadcast */
    "2001::/32",      /* Teredo, which hides an IPv4 address */
};

static struct network from_ipv4(const unsigned char *ipv4)
{
    struct network address = { .bytes = { [10] = 0xff, [11] = 0xff }, .bits = ADDRESS_BITS };

    memcpy(address.bytes + IPV4_OFFSET, ipv4, IPV4_SIZE);
    return address;
}

static bool parse(const char *text, struct network *network)
{
    char address[INET6_ADDRSTRLEN] = "";
    struct ip ip;
    size_t size = strcspn(text, "/");
    int64_t bits = 0;

    if (size >= sizeof address)
        return false;
    memcpy(address, text, size);

    if (!ip_parse(address, &ip))
        return false;

    *network = (struct network){ .bits = ADDRESS_BITS };
    memcpy(network->bytes, ip.bytes, sizeof ip.bytes);
    if (ip.family == AF_INET)
        *network = from_ipv4(ip.bytes);
    if (text[size] == '\0')
        return true;
    if (!text_to_int(slice_of(text + size + 1), &bits) || bits < 0 || bits > ADDRESS_BITS)
        return false;
    network->bits = bits + (strchr(address, ':') == NULL ? IPV4_OFFSET * 8 : 0);
    return network->bits <= ADDRESS_BITS;
}

static bool contains(const struct network *network, const struct network *address)
{
    for (int64_t bit = 0; bit < network->bits; bit++) {
        if (((network->bytes[bit / 8] ^ address->bytes[bit / 8]) & 0x80 >> bit % 8) != 0)
            return false;
    }
    return true;
}

static bool is_in(const char *constant, const struct network *address)
{
    struct network network;

    REQUIRE(parse(constant, &network));
    return contains(&network, address);
}

/* A NAT64 or 6to4 address leads to the IPv4 address that it contains. */
static struct network unwrap(struct network address)
{
    if (is_in("64:ff9b::/96", &address))
        return from_ipv4(address.bytes + IPV4_OFFSET);
    if (is_in("2002::/16", &address))
        return from_ipv4(address.bytes + SIX_TO_FOUR_OFFSET);
    return address;
}

static bool is_listed(const struct guard *guard, const struct network *address)
{
    LIST_EACH (struct network, network, &guard->allowed) {
        if (contains(network, address))
            return true;
    }
    return false;
}

bool guard_has_address(const struct guard *guard, const char *address)
{
    struct network peer;

    return parse(address, &peer) && is_listed(guard, &peer);
}

bool guard_allows(const struct guard *guard, const char *address)
{
    struct network target;

    if (!parse(address, &target))
        return false;
    target = unwrap(target);

    if (is_listed(guard, &target))
        return true;
    for (size_t i = 0; i < COUNT_OF(not_public); i++) {
        if (is_in(not_public[i], &target))
            return false;
    }
    return is_in("0.0.0.0/0", &target) || is_in("2000::/3", &target);
}

struct guard guard_read(struct fields *entry, const char *name)
{
    struct list texts = fields_texts(entry, name, MAX_NETWORKS);
    struct guard guard = { list_in(entry->arena) };

    LIST_EACH (const char, text, &texts) {
        struct network *network = arena_zalloc(entry->arena, sizeof *network);

        if (!parse(text, network)) {
            fields_refuse(entry, name,
                          "has \"%.60s\", which is not an address such as 127.0.0.1 or a network "
                          "such as 10.1.0.0/16",
                          text);
        }
        list_append(&guard.allowed, network);
    }
    return guard;
}
