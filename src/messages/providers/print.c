/* The provider type `print`: writes each text to standard output, and sends nothing. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/json_write.h"
#include "messages/providers/provider.h"

static void send_text(struct attempt *attempt)
{
    const struct outgoing *outgoing = attempt->subject;
    struct verdict verdict = { .class = CLASS_NONE };
    struct buf quoted = buf_in(attempt->arena);

    /* Quoted, so that a text is one line and cannot steer the terminal. */
    json_put_text(&quoted, NULL, outgoing->text);

    /* This is the engine's thread, which must not wait for a pipe that nobody reads. */
    if (poll(&(struct pollfd){ .fd = STDOUT_FILENO, .events = POLLOUT }, 1, 0) == 0) {
        verdict = (struct verdict){ CLASS_RATE_LIMITED, "standard output is full", SECOND_MS };
    } else if (printf("SMS %" PRId64 " to %s: %s\n", outgoing->id, outgoing->to,
                      buf_text(&quoted)) < 0 ||
               fflush(stdout) != 0) {
        verdict.class = CLASS_TRANSIENT;
        verdict.error = arena_printf(attempt->arena, "standard output: %s", strerror(errno));
    }
    attempt_end(attempt, verdict);
}

const struct provider_type print_provider = { .name = "print", .send = send_text };
