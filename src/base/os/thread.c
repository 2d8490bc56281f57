#include "base/os/thread.h"

pthread_t thread_start(const char *name, void *(*run)(void *context), void *context)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, run, context) == 0);
    pthread_setname_np(thread, name);
    return thread;
}

void mailbox_deliver(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    struct letter *letter = mailbox->first;

    mailbox->first = NULL;
    mailbox->last_link = &mailbox->first;
    pthread_mutex_unlock(&mailbox->lock);

    while (letter != NULL) {
        struct letter *next = letter->next; /* the receiver may free the letter */

        mailbox->receive(letter->subject);
        letter = next;
    }
}

static void on_bell(uv_async_t *bell)
{
    mailbox_deliver(bell->data);
}

void mailbox_init(struct mailbox *mailbox, uv_loop_t *loop, void (*receive)(void *subject))
{
    REQUIRE(uv_async_init(loop, &mailbox->bell, on_bell) == 0);
    pthread_mutex_init(&mailbox->lock, NULL);
    mailbox->bell.data = mailbox;
    mailbox->first = NULL;
    mailbox->last_link = &mailbox->first;
    mailbox->receive = receive;
}

void mailbox_fini(struct mailbox *mailbox)
{
    /* The last poster may still be on its way out of mailbox_post. */
    pthread_mutex_lock(&mailbox->lock);
    pthread_mutex_unlock(&mailbox->lock);
    pthread_mutex_destroy(&mailbox->lock);
    uv_close((uv_handle_t *)&mailbox->bell, NULL);
}

void mailbox_post(struct mailbox *mailbox, struct letter *letter, void *subject)
{
    letter->next = NULL;
    letter->subject = subject;

    pthread_mutex_lock(&mailbox->lock);
    if (mailbox->first == NULL)
        uv_async_send(&mailbox->bell);
    *mailbox->last_link = letter;
    mailbox->last_link = &letter->next;
    pthread_mutex_unlock(&mailbox->lock);
}
