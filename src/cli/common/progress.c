#include "cli/common/progress.h"

#include <stdio.h>
#include <unistd.h>

#define FULL_BAR "########################"
#define CLEAR_LINE "\r\033[K"

bool progress_is_shown(void)
{
    return isatty(STDERR_FILENO) == 1;
}

void progress_draw(int64_t done, int64_t total, const char *note)
{
    int width = (int)strlen(FULL_BAR);
    int filled = (int)(done * width / max_i64(total, 1));

    if (progress_is_shown()) {
        fprintf(stderr, CLEAR_LINE "[%-*.*s] %" PRId64 "/%" PRId64 " %s", width, filled, FULL_BAR,
                done, total, note);
    }
}

void progress_clear(void)
{
    if (progress_is_shown())
        fputs(CLEAR_LINE, stderr);
}
