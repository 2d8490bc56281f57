/* A client that costs little beside the server that it measures, and the same for each protocol.
 *
 * Usage: load PROTOCOL PORT CONNECTIONS SECONDS LIMIT keep|reconnect REQUEST
 *
 * Each connection sends REQUEST to 127.0.0.1, waits for the reply, and sends it again. In REQUEST,
 * each "#" becomes a random digit, and each run of "~" a number that rises. It stops after SECONDS,
 * or after LIMIT operations, and prints its figures as JSON. Any refusal ends it with status 1. */
#include <arpa/inet.h>
#include <err.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define MAX_MESSAGE_SIZE 4096
#define MAX_CONNECTIONS 1024
#define MAX_TIMED_US 200000
#define WARM_UP_US 500000
#define US_PER_SECOND 1000000
#define NS_PER_US 1000
#define SILENCE_LIMIT_MS 10000

struct connection {
    int fd;
    int64_t started_at_us;
    size_t received;
    char reply[MAX_MESSAGE_SIZE];
};

enum progress {
    REPLY_IS_PARTIAL,
    OPERATION_GOES_ON,
    OPERATION_IS_DONE,
};

struct protocol {
    const char *name;
    enum progress (*read_reply)(const struct connection *connection);
};

struct run {
    const struct protocol *protocol;
    struct sockaddr_in address;
    bool reconnects;
    const char *request;
    int epoll_fd;
    int64_t measure_from_us;
    int64_t end_at_us;
    int64_t limit;

    uint64_t random;
    int64_t started_count;
    int64_t done_count;
    int64_t measured_count;
    int64_t last_done_at_us;
    int64_t counts_by_us[MAX_TIMED_US + 1];
};

static int64_t now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * US_PER_SECOND + now.tv_nsec / NS_PER_US;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void send_text(int fd, const char *text, size_t size)
{
    if (send(fd, text, size, MSG_NOSIGNAL) != (ssize_t)size)
        err(1, "send");
}

static enum progress done_if(const struct connection *connection, bool is_success)
{
    if (!is_success)
        errx(1, "refused: %s", connection->reply);
    return OPERATION_IS_DONE;
}

static enum progress read_http(const struct connection *connection)
{
    const char *head_end = strstr(connection->reply, "\r\n\r\n");
    const char *length = strstr(connection->reply, "Content-Length: ");

    if (head_end == NULL || length == NULL)
        return REPLY_IS_PARTIAL;

    size_t head_size = (size_t)(head_end - connection->reply) + strlen("\r\n\r\n");

    if (connection->received < head_size + strtoul(strchr(length, ' '), NULL, 10))
        return REPLY_IS_PARTIAL;
    return done_if(connection, starts_with(connection->reply, "HTTP/1.1 2"));
}

static enum progress read_redis(const struct connection *connection)
{
    if (strchr(connection->reply, '\n') == NULL)
        return REPLY_IS_PARTIAL;
    return done_if(connection, starts_with(connection->reply, ":"));
}

/* A job that has been reserved is deleted, and the two count as one operation. */
static enum progress read_beanstalk(const struct connection *connection)
{
    const char *reply = connection->reply;
    const char *line_end = strchr(reply, '\n');
    char command[64];

    if (line_end == NULL)
        return REPLY_IS_PARTIAL;
    if (!starts_with(reply, "RESERVED "))
        return done_if(connection, starts_with(reply, "INSERTED") || starts_with(reply, "DELETED"));
    if (strchr(line_end + 1, '\n') == NULL)
        return REPLY_IS_PARTIAL;

    unsigned long long id = strtoull(strchr(reply, ' '), NULL, 10);

    send_text(connection->fd, command,
              (size_t)snprintf(command, sizeof command, "delete %llu\r\n", id));
    return OPERATION_GOES_ON;
}

static const struct protocol protocols[] = {
    { "http", read_http },
    { "redis", read_redis },
    { "beanstalk", read_beanstalk },
};

/* This is Marsaglia's xorshift. */
static char random_digit(struct run *run)
{
    run->random ^= run->random << 13;
    run->random ^= run->random >> 7;
    run->random ^= run->random << 17;
    return (char)('0' + run->random % 10);
}

static void send_request(struct run *run, int fd)
{
    char text[MAX_MESSAGE_SIZE];
    size_t size = strlen(run->request);

    memcpy(text, run->request, size + 1);
    for (char *mark = text; (mark = strchr(mark, '#')) != NULL;)
        *mark = random_digit(run);
    for (char *mark; (mark = strrchr(text, '~')) != NULL;) {
        for (int64_t rest = run->started_count; mark >= text && *mark == '~'; rest /= 10)
            *mark-- = (char)('0' + rest % 10);
    }
    send_text(fd, text, size);
}

static void open_socket(const struct run *run, struct connection *connection)
{
    struct epoll_event event = { .events = EPOLLIN, .data.ptr = connection };
    int on = 1;

    connection->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connection->fd < 0 ||
        setsockopt(connection->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        connect(connection->fd, (const struct sockaddr *)&run->address, sizeof run->address) != 0 ||
        epoll_ctl(run->epoll_fd, EPOLL_CTL_ADD, connection->fd, &event) != 0)
        err(1, "connect");
}

static void start_operation(struct run *run, struct connection *connection, int64_t at_us)
{
    if (at_us >= run->end_at_us || run->started_count == run->limit)
        return;
    if (connection->fd < 0)
        open_socket(run, connection);
    run->started_count++;
    connection->started_at_us = at_us;
    send_request(run, connection->fd);
}

static void end_operation(struct run *run, struct connection *connection)
{
    int64_t at_us = now_us();
    int64_t took_us = at_us - connection->started_at_us;

    run->done_count++;
    if (at_us >= run->measure_from_us && at_us < run->end_at_us) {
        run->measured_count++;
        run->counts_by_us[took_us < MAX_TIMED_US ? took_us : MAX_TIMED_US]++;
        run->last_done_at_us = at_us;
    }
    if (run->reconnects) {
        close(connection->fd);
        connection->fd = -1;
    }
    start_operation(run, connection, at_us);
}

static void receive(struct run *run, struct connection *connection)
{
    size_t room = sizeof connection->reply - connection->received - 1;
    ssize_t size = recv(connection->fd, connection->reply + connection->received, room, 0);

    if (size <= 0)
        errx(1, "the connection ended, or a reply is too long");
    connection->received += (size_t)size;
    connection->reply[connection->received] = '\0';

    enum progress progress = run->protocol->read_reply(connection);

    if (progress != REPLY_IS_PARTIAL)
        connection->received = 0;
    if (progress == OPERATION_IS_DONE)
        end_operation(run, connection);
}

static void drive(struct run *run, size_t connection_count)
{
    static struct connection connections[MAX_CONNECTIONS];
    static struct epoll_event events[MAX_CONNECTIONS];

    for (size_t i = 0; i < connection_count; i++)
        open_socket(run, &connections[i]);
    for (size_t i = 0; i < connection_count; i++)
        start_operation(run, &connections[i], now_us());

    while (run->done_count < run->started_count) {
        int count = epoll_wait(run->epoll_fd, events, MAX_CONNECTIONS, SILENCE_LIMIT_MS);

        if (count <= 0)
            errx(1, "the server is not answering");
        for (int i = 0; i < count; i++)
            receive(run, events[i].data.ptr);
    }
}

static int64_t percentile_us(const struct run *run, int percent)
{
    int64_t wanted = run->measured_count * percent / 100;
    int64_t us = 0;

    for (int64_t seen = run->counts_by_us[0]; seen < wanted; seen += run->counts_by_us[us])
        us++;
    return us;
}

static void print_figures(const struct run *run)
{
    double seconds = (double)(run->last_done_at_us - run->measure_from_us) / US_PER_SECOND;

    if (run->measured_count == 0)
        errx(1, "nothing was done in the time that is measured");
    printf("{\"rate\":%.0f,\"count\":%" PRId64 ",\"p50\":%" PRId64 ",\"p99\":%" PRId64 "}\n",
           (double)run->measured_count / seconds, run->done_count, percentile_us(run, 50),
           percentile_us(run, 99));
}

static const struct protocol *protocol_named(const char *name)
{
    for (size_t i = 0; i < sizeof protocols / sizeof *protocols; i++) {
        if (strcmp(protocols[i].name, name) == 0)
            return &protocols[i];
    }
    errx(2, "the protocols are http, redis and beanstalk");
}

int main(int argc, char **argv)
{
    static struct run run;

    if (argc != 8)
        errx(2, "usage: load PROTOCOL PORT CONNECTIONS SECONDS LIMIT keep|reconnect REQUEST");

    size_t connection_count = strtoul(argv[3], NULL, 10);

    run.protocol = protocol_named(argv[1]);
    run.address.sin_family = AF_INET;
    run.address.sin_port = htons((uint16_t)strtoul(argv[2], NULL, 10));
    run.address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    run.limit = strtoll(argv[5], NULL, 10);
    run.reconnects = strcmp(argv[6], "reconnect") == 0;
    run.request = argv[7];
    if (connection_count > MAX_CONNECTIONS || strlen(run.request) >= MAX_MESSAGE_SIZE)
        errx(2, "there are too many connections, or the request is too long");

    /* With a LIMIT of 0 there is none. A run that has one is measured whole. */
    run.measure_from_us = now_us() + (run.limit == 0 ? WARM_UP_US : 0);
    run.end_at_us = run.measure_from_us + (int64_t)(strtod(argv[4], NULL) * US_PER_SECOND);
    run.limit = run.limit == 0 ? INT64_MAX : run.limit;
    run.random = (uint64_t)run.end_at_us;
    run.epoll_fd = epoll_create1(0);

    drive(&run, connection_count);
    print_figures(&run);
    return 0;
}
