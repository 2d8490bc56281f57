/* Preloaded into a node, this stands for a name server that never answers about SILENT_NAME. */
#include <dlfcn.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#define SILENT_NAME "silent.invalid"

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **);

    while (name != NULL && strcmp(name, SILENT_NAME) == 0)
        pause();
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real(name, service, hints, found);
}
