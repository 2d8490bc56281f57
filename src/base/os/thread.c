#include "base/os/thread.h"

#include <sys/resource.h>
#include <unistd.h>

#define BACKGROUND_NICENESS 10

pthread_t thread_start(const char *name, void *(*run)(void *context), void *context)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, run, context) == 0);
    pthread_setname_np(thread, name);
    return thread;
}

void thread_lower_priority(void)
{
    /* On Linux, each thread has a niceness of its own. */
    setpriority(PRIO_PROCESS, (id_t)gettid(), BACKGROUND_NICENESS);
}

void mailbox_deliver(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    struct mailbox_item *item = mailbox->first;

    mailbox->first = NULL;
    mailbox->last_link = &mailbox->first;
    pthread_mutex_unlock(&mailbox->lock);

    while (item != NULL) {
        struct mailbox_item *next = item->next; /* the receiver may free the item */

        mailbox->receive(item->data);
        item = next;
    }
}

static void on_wakeup(uv_async_t *wakeup)
{
    mailbox_deliver(wakeup->data);
}

void mailbox_init(struct mailbox *mailbox, uv_loop_t *loop, void (*receive)(void *data))
{
    REQUIRE(uv_async_init(loop, &mailbox->wakeup, on_wakeup) == 0);
    pthread_mutex_init(&mailbox->lock, NULL);
    mailbox->wakeup.data = mailbox;
    mailbox->first = NULL;
    mailbox->last_link = &mailbox->first;
    mailbox->receive = receive;
}

void mailbox_fini(struct mailbox *mailbox)
{
    /* The last thread that posted may not have left mailbox_post yet. */
    pthread_mutex_lock(&mailbox->lock);
    pthread_mutex_unlock(&mailbox->lock);
    pthread_mutex_destroy(&mailbox->lock);
    uv_close((uv_handle_t *)&mailbox->wakeup, NULL);
}

void mailbox_post(struct mailbox *mailbox, struct mailbox_item *item, void *data)
{
    item->next = NULL;
    item->data = data;

    pthread_mutex_lock(&mailbox->lock);
    if (mailbox->first == NULL)
        uv_async_send(&mailbox->wakeup);
    *mailbox->last_link = item;
    mailbox->last_link = &item->next;
    pthread_mutex_unlock(&mailbox->lock);
}
