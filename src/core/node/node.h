/* node.h - what one running server gives its features, and the row by which a feature plugs in.
 *
 * server/features.c lists the rows. The server calls each member of every row in turn, in the order
 * of that list, on the main thread unless the member says otherwise. */
#ifndef CORE_NODE_NODE_H
#define CORE_NODE_NODE_H

#include "base/os/stopper.h"
#include "core/api/metrics.h"
#include "core/api/router.h"
#include "core/engine/engine.h"
#include "db/migrations/restore_mark.h"

struct eraser;
struct audit_run;

#define SHORTEST_SAFE_SECRET 16

struct node {
    struct arena *arena;
    struct list features; /* of struct feature_state */

    /* These come from the settings. A feature that others use sets its pointer in `configure`. */
    struct access access;
    const struct list *_Atomic tenants; /* a reload replaces the list */
    const char *store_url;
    const char *daily_backup_folder; /* for a SQLite store that has no `backup`; may be NULL */
    struct list warnings; /* about settings that are valid, but may not be what was meant */
    struct list buffers;
    struct site *site;
    struct jobs *jobs;
    struct alerts *alerts;
    struct messages *messages;

    /* These are valid from `init` on. */
    bool is_paused; /* nothing is sent, leased or pruned */
    struct engine *engine;
    struct outbound *outbound;
    struct router router;
    struct submitter *submitter;
    struct stopper stopper; /* for the features' own threads */

    /* This is valid from `start` on. It is zeros unless the store has ever been restored. */
    struct restore_mark restore;
};

/* A feature keeps its progress here while it makes a restored store safe. */
struct restore_cursor {
    size_t index;
    int64_t after_id;
};

/* A buffer is a place that a source can feed, and that can be full. */
struct buffer {
    const char *tenant;
    const char *subject; /* as in a path: collectors/calls */
    const char *path;    /* where its items are posted */

    /* Returns RC_TOO_MANY if the buffer is full. It runs on an engine thread. */
    enum rc (*check_room)(struct txn *txn, const struct buffer *buffer, struct err *err);
};

/* Several features read these parts of the settings file. */
struct settings_file {
    struct fields root;
    struct fields audit;
};

/* Any function or list may be NULL. `self` is the feature's own struct. It starts as zeros, except
 * for its first member, a `const char *` that is set to the name. */
struct feature {
    const char *name;
    size_t size; /* of `self` */

    /* Appends the types of the events that it makes. */
    void (*list_event_types)(struct list *types);

    /* These rows are added to the top level of the settings file. */
    const struct setting *settings;

    /* Reads its settings. `bida check` and a reload call it too, so it starts nothing. */
    void (*configure)(void *self, struct node *node, struct settings_file *file);

    /* Adds its built-in queues, periodic jobs and observers. */
    void (*init)(void *self, struct node *node);

    /* Use ROUTE_TABLES for this. `self` is the context of the routes' operations. */
    const struct route *const *routes;

    /* Appends a struct hook for each URL at which a vendor pushes. A reload calls it again. */
    void (*add_hooks)(void *self, struct list *hooks);

    /* Writes its part of /metrics, on a reader thread. */
    void (*write_metrics)(void *self, struct txn *txn, struct buf *out);

    /* The list ends with an empty entry. */
    const struct eraser *erasers;

    /* Checks that its stored figures agree with their rows, on the auditor's thread. */
    void (*audit)(void *self, struct audit_run *run);

    /* Runs on an engine thread at the first start of a restored store, before any other work. It
     * stops whatever may have been done since the backup, and adds to the mark's counts what now
     * waits for a person. It does one slice, and returns true if there is more. The cursor starts
     * as zeros, and does so again after a crash, so it must skip what it has done. */
    bool (*secure_restored)(void *self, struct txn *txn, struct restore_cursor *cursor,
                            struct restore_mark *mark);

    /* Names the top-level settings that `reload` applies. The list ends with NULL. */
    const char *const *reloaded;

    /* `fresh` has only been configured, and stays in memory. `check_reload` may refuse it. */
    enum rc (*check_reload)(const void *self, const void *fresh, struct err *err);
    void (*reload)(void *self, const void *fresh);

    /* These start and join its threads, while the engine runs. `stop` may come without `start`. */
    void (*start)(void *self);
    void (*stop)(void *self);

    /* Frees what `init` has made, once the engine has stopped. */
    void (*fini)(void *self);
};

struct feature_state {
    const struct feature *feature;
    void *self;
};

#define ROUTE_TABLES(...) ((const struct route *const[]){ __VA_ARGS__, NULL })

/* Call these from `configure`. node_check_tenant warns if no token has the tenant. Its `what` and
 * `name` are as in "the queue" and "orders". */
void node_warn(struct node *node, const char *format, ...) PRINTF_LIKE(2);
void node_check_tenant(struct node *node, const char *tenant, const char *what, const char *name);

#endif
