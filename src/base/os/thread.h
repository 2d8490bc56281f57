/* thread.h - starts threads, and passes work from them to an event loop through a mailbox. Any
 * thread may start a thread or post. The other functions are for the loop's own thread. */
#ifndef BASE_OS_THREAD_H
#define BASE_OS_THREAD_H

#include <pthread.h>
#include <uv.h>

#include "base/base.h"

/* Starts a thread, or aborts. `name` shows in top and perf, and has at most 15 bytes. */
pthread_t thread_start(const char *name, void *(*run)(void *context), void *context);

/* Makes the calling thread give way to those that serve requests. */
void thread_lower_priority(void);

/* Embed an item in each object that is posted. */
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

/* It may also be called before the loop runs. `receive` is called on the loop, in posting order. */
void mailbox_init(struct mailbox *mailbox, uv_loop_t *loop, void (*receive)(void *data));

/* Receives all that has been posted so far, without waiting for the loop. */
void mailbox_deliver(struct mailbox *mailbox);

/* Call it when no thread will post again. The loop must then run once more. */
void mailbox_fini(struct mailbox *mailbox);

/* `item` must live until `data` is received. */
void mailbox_post(struct mailbox *mailbox, struct mailbox_item *item, void *data);

#endif
