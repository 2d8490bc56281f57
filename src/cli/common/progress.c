#include <stdio.h>
#include <unistd.h>

#include "cli/common/output.h"

#define FULL_BAR "########################"
#define CLEAR_LINE "\r\033[K"

void progress_draw(int64_t done, int64_t total, const char *note)
{
    int width = (int)strlen(FULL_BAR);
    int filled = (int)(done * width / max_i64(total, 1));

    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, CLEAR_LINE "[%-*.*s] %" PRId64 "/%" PRId64 " %s", width, filled, FULL_BAR,
                done, total, note);
    }
}

void progress_clear(void)
{
    if (isatty(STDERR_FILENO))
        fputs(CLEAR_LINE, stderr);
}
