/* The provider type `print`: writes each message to standard output, and sends nothing. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json/write.h"
#include "base/text/text.h"
#include "messages/providers/provider.h"
#include "messages/templates/params.h"

/* An e-mail is cut short, so that it fits in the room that a writable pipe is sure to have. */
#define MAIL_EXCERPT_SIZE (PIPE_BUF / 4)

static const struct setting settings[] = {
    { "channel", "The channel whose messages are printed.",
      SETTING_OTHER("a channel's name", "sms") },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct provider *provider)
{
    const char *names[CHANNEL_COUNT];

    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++)
        names[id] = channels[id]->label != NULL ? channel_names[id] : NULL;
    provider->channels =
        1U << fields_choice(entry, "channel", names, CHANNEL_COUNT, DEFAULT_CHANNEL);
    return NULL;
}

/* The text is quoted, so that it takes one line and cannot control the terminal. */
static const char *line_of(const struct outgoing *outgoing)
{
    const char *text = outgoing->text == NULL ? outgoing->html : outgoing->text;
    struct buf quoted = buf_in(outgoing->arena);

    if (text == NULL)
        text = params_json(outgoing->arena, &outgoing->params);
    if (outgoing->subject != NULL) {
        text = arena_printf(outgoing->arena, "%s: %s", outgoing->subject, text);
        text = text_excerpt(outgoing->arena, slice_of(text), MAIL_EXCERPT_SIZE);
    }
    json_put_text(&quoted, NULL, text);
    return arena_printf(outgoing->arena, "%s %" PRId64 " to %s: %s",
                        channels[outgoing->channel]->label, outgoing->id, outgoing->to,
                        buf_text(&quoted));
}

static struct verdict print(struct outgoing *outgoing, const struct transfer *unused)
{
    struct verdict verdict = { .class = CLASS_NONE };

    (void)unused;

    /* This is the engine's thread, which must not wait for a pipe that nobody reads. */
    if (poll(&(struct pollfd){ .fd = STDOUT_FILENO, .events = POLLOUT }, 1, 0) == 0) {
        verdict.class = CLASS_RATE_LIMITED;
        verdict.error = "standard output is full";
        verdict.retry_after_ms = SECOND_MS;
    } else if (puts(line_of(outgoing)) < 0 || fflush(stdout) != 0) {
        verdict.class = CLASS_TRANSIENT;
        verdict.error = arena_printf(outgoing->arena, "standard output: %s", strerror(errno));
    }
    return verdict;
}

const struct provider_type print_provider = {
    .name = "print",
    .only_prints = true,
    .settings = settings,
    .read_settings = read_settings,
    .judge = print,
};
