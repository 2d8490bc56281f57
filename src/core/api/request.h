/* request.h - a call to the API, independent of the transport that brought it, and the routes that
 * turn calls into operations. A request belongs to one thread at a time. */
#ifndef CORE_API_REQUEST_H
#define CORE_API_REQUEST_H

#include "core/api/access.h"
#include "core/engine/op.h"

#define REQUEST_MAX_PARAMS 3
#define REQUEST_MAX_ITEMS 10000

/* A reply that lists records stops taking more once it has this many bytes. */
#define REPLY_SOFT_LIMIT (8 * MIB)

/* A request's slow work runs on the threads of one of these. */
enum request_pool {
    POOL_SHEETS,
    POOL_PASSWORDS,
    POOL_SHARES,
    POOL_REPLIES, /* only for `write_reply` */
    POOL_COUNT,
};

struct request {
    struct op op; /* first, for request_of */
    struct arena *arena;

    /* The transport sets these. */
    const char *method;
    const char *path;   /* still percent-encoded */
    struct slice query; /* as a JSON object of texts, or absent */
    struct slice body;
    const char *idempotency_key;
    const char *if_match; /* see precondition.h */
    const char *if_none_match;
    const struct caller *caller;
    bool is_encrypted; /* it came over TLS */
    void *connection;
    const char *(*header)(const struct request *request, const char *name); /* may be NULL */
    const char *(*peer_host)(const struct request *request);                /* may be NULL */

    /* The router sets these. */
    const struct route *route;
    const char *params[REQUEST_MAX_PARAMS]; /* the path's {parts}, decoded */
    const char *allowed_methods;            /* set with RC_WRONG_METHOD */
    void (*work)(struct request *request);  /* the route's, unless its `read` clears it */

    /* The route's `read` may set this if the reply takes much CPU to write. It is called after the
     * operation has succeeded, and always on the same thread. */
    void (*write_reply)(struct request *request);

    /* Only submitter.c uses these. */
    void (*answer)(struct op *op); /* the transport's `done` */
    struct submitter *submitter;
    const struct op_kind *confirmed_kind;
    const char *confirmed_reply; /* This is the reply of a route that needs no operation. */
    struct request *next_waiting;

    /* The route says which buffer it fills, if any. A source checks that buffer for room itself,
     * because it cannot undo what the other requests in its commit have written. */
    const struct buffer *buffer;
    bool may_overfill;

    size_t max_body; /* The route's `admit` may set a lower limit than the usual one. */

    /* The route sets these for a reply that is not JSON. */
    const char *reply_type;
    const struct text_pair *reply_headers; /* ends with an empty entry; may be NULL */
    int reply_fd;                          /* a file to send in place of op.reply, or -1 */
};

/* A table of routes ends with an empty entry. */
struct route {
    const char *method;
    const char *path;
    enum permission needs;

    /* A source, such as an outbox, may make this request. That suits a request which takes a single
     * commit, and whose answer nobody needs to see. */
    bool allows_sources;

    /* Customers or vendors use it, so `public_listen` serves it too. It needs no token. */
    bool is_public;

    /* A route that needs no token may refuse by the path here, before the body is read. */
    enum rc (*admit)(struct request *request);

    /* Checks the input and sets op.input, on the transport's thread. `fields` are those of the
     * query for a GET, and otherwise of the body. Faults go to fields->err, which is op.err. It is
     * NULL if the route takes no input. */
    void (*read)(struct request *request, struct fields *fields);

    /* Does slow work between `read` and `kind`, on a thread of `pool`. It may use request_call, but
     * not the request's `header` or `peer_host`. It is usually NULL. A source calls it directly,
     * with no `submitter`, and it then cannot use request_call either. */
    void (*work)(struct request *request);
    enum request_pool pool;

    /* This is NULL if `read` or `work` writes the reply itself. */
    const struct op_kind *kind;

    /* The body is one item or a list of them. `read` gets no fields, and calls request_items. */
    bool takes_items;

    /* The body and the query are in someone else's format. `read` gets no fields. */
    bool takes_raw_body;

    /* The body is a file, up to `limits.file`. `read` gets the fields of the query. */
    bool takes_file;

    /* Writes op.err into the reply, on the transport's thread. If it is NULL, an error is JSON. */
    void (*write_problem)(struct request *request);

    /* A byte of the body that is not UTF-8 becomes "?", so that a worker's report is not lost. */
    bool repairs_utf8;

    const char *content_type; /* of the reply; NULL for JSON */

    /* The operation gets this, unless `read` lowers it. A list is bulk, unless this is vital. */
    enum urgency urgency;
};

/* Returns an empty request, in an arena of its own. */
struct request *request_new(void);
void request_free(struct request *request);

/* Call it only for an operation that a route has made. */
static inline struct request *request_of(struct op *op)
{
    return (struct request *)op;
}

/* The request closes `fd`, unless the transport takes it. */
void request_reply_with_file(struct request *request, int fd);

/* Allocates op.input, zeroed. INPUT_OF gives it back. */
#define NEW_INPUT(tag, request) \
    ((struct tag *)request_new_input((request), sizeof(struct tag), #tag))
void *request_new_input(struct request *request, size_t size, const char *type);

/* Parses an id as users write it. Returns 0, which no record has, if the text is not an id. */
int64_t request_parse_id(const char *text);

/* Refuses the part of the path that the route calls {name}. */
void request_refuse_param(struct request *request, const char *name, const char *fault);

bool request_has_list(const struct request *request);

/* Reads one item. `json` is the whole item. */
typedef void item_reader(void *context, struct request *request, struct fields *item,
                         struct slice json);

/* Calls `read` with op.input and each item of the body, until there is a fault. It also sets the
 * operation's weight. */
void request_items(struct request *request, item_reader *read);

/* Does the same for the list in the body's field `name`, if it has one. */
void request_inner_items(struct request *request, struct fields *body, const char *name,
                         item_reader *read, void *context);

/* Lets the operation wait for this long from now. */
void request_allow_wait(struct request *request, int64_t wait_ms);

/* These open and close the reply: {"items": [...]} for a list, and nothing for one item. */
void request_begin_items(struct request *request);
void request_end_items(struct request *request);

#endif
