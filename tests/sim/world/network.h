/* network.h - the servers that bida calls. It stands in for core/outbound/outbound.c, and loses,
 * delays and garbles transfers on the way. */
#ifndef SIM_WORLD_NETWORK_H
#define SIM_WORLD_NETWORK_H

#include "base/list.h"

/* An e-mail comes as a request too, with its text as the body. */
struct peer_request {
    const char *url;
    struct slice body;
};

struct peer_reply {
    int status;       /* 0: it never answers */
    const char *body; /* as for a client; may be NULL */
    int64_t retry_after_ms;
};

enum outage {
    OUTAGE_NONE,
    OUTAGE_REFUSING,
    OUTAGE_SILENT,
    OUTAGE_503,
    OUTAGE_500,
    OUTAGE_429,
    OUTAGE_COUNT,
};

struct peer {
    const char *host;

    /* May be NULL. It is called as bida begins a transfer, whether that will arrive or not. */
    void (*on_start)(struct peer *peer, const struct peer_request *request);

    /* It is called when the request arrives, even if bida has died or given up by then. */
    struct peer_reply (*handle)(struct peer *peer, const struct peer_request *request);

    enum outage outage;
    int64_t mishap_percent; /* of transfers, which are lost, late or garbled */
    int64_t open_count;     /* the transfers that bida is waiting for */
};

void network_add(struct peer *peer);
struct list network_peers(void);

#endif
