/* thread.h - starting threads, and a mailbox through which they hand work to an event loop. */
#ifndef BASE_OS_THREAD_H
#define BASE_OS_THREAD_H

#include <pthread.h>
#include <uv.h>

#include "base/base.h"

/* Starts a thread, or aborts. `name` shows in top and perf, and has at most 15 bytes. */
pthread_t thread_start(const char *name, void *(*run)(void *context), void *context);

/* Embed one in whatever is posted. */
struct mailbox_item {
    struct mailbox_item *next;
    void *data;
};

struct mailbox {
    uv_async_t wakeup;
    pthread_mutex_t lock;
    struct mailbox_item *first;
    struct mailbox_item **last_link;
    void (*receive)(void *data);
};

/* Only on the loop's thread, or before the loop runs. `receive` is called there, in order. */
void mailbox_init(struct mailbox *mailbox, uv_loop_t *loop, void (*receive)(void *data));

/* Only on the loop's thread. Receives what has been posted now, without waiting for the loop. */
void mailbox_deliver(struct mailbox *mailbox);

/* Only on the loop's thread, once nobody will post. The loop must run once more. */
void mailbox_fini(struct mailbox *mailbox);

/* Any thread. `letter` must live until `subject` is received. */
void mailbox_post(struct mailbox *mailbox, struct mailbox_item *item, void *data);

#endif
