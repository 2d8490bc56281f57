/* A preloaded library that adds 2 ms to each sync, as a cloud volume does. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const struct timespec delay = { .tv_nsec = 2000000 };

int fsync(int fd)
{
    nanosleep(&delay, NULL);
    return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    nanosleep(&delay, NULL);
    return (int)syscall(SYS_fdatasync, fildes);
}
