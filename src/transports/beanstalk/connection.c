#include <netdb.h>

#include "transports/beanstalk/internal.h"

/* After this long in silence, the kernel asks whether the peer is still there. */
#define KEEPALIVE_SECONDS 60

/* The bodies that take more than one read to arrive may use this much memory in all. */
#define BODY_BUDGET (64 * JOB_MAX_PAYLOAD)

struct connection {
    union stream_socket socket;
    struct listener *listener;
    GList link;
    struct session session;
    struct parser parser;

    GString *input;
    size_t parsed_size;
    size_t body_bytes; /* its part of the listener's */
    GString *output;
    GString *sending; /* what the socket did not take at once, or NULL */
    uv_write_t write;

    struct command_op *cmd; /* the command that the engine has, or NULL */
    struct mailbox_item answer;

    bool is_reading;
    bool has_read_all;   /* the peer has closed its half; its commands are still answered */
    bool is_finished;    /* no more commands are run */
    bool was_cut_off;    /* by bida, while the peer may still be at work */
    bool is_worker_busy; /* it is counted in the listener's busy_count */
    bool is_closed;
};

static void advance(struct connection *connection);

static void count_as_busy(struct connection *connection, bool is_busy)
{
    if (is_busy != connection->is_worker_busy)
        connection->listener->busy_count += is_busy ? 1 : -1;
    connection->is_worker_busy = is_busy;
}

/* Once these two handles are closed, the listener's loop has nothing left to do. */
static void end_loop_if_stopped(struct listener *listener)
{
    if (listener->is_stopping && g_queue_is_empty(&listener->connections)) {
        uv_close((uv_handle_t *)&listener->grace_timer, NULL);
        mailbox_fini(&listener->answers);
    }
}

static void free_connection(struct connection *connection)
{
    struct listener *listener = connection->listener;

    count_as_busy(connection, false);
    listener->body_bytes -= connection->body_bytes;
    session_fini(&connection->session);
    g_string_free(connection->input, true);
    g_string_free(connection->output, true);
    g_queue_unlink(&listener->connections, &connection->link);
    g_free(connection);

    end_loop_if_stopped(listener);
}

/* This runs on an engine thread. */
static void post_answer(struct op *op)
{
    struct connection *connection = op->owner;

    mailbox_post(&connection->listener->answers, &connection->answer, connection);
}

static struct engine *prepare_op(struct connection *connection, struct command_op *cmd)
{
    cmd->has_hung_up = connection->has_read_all;
    cmd->op.owner = connection;
    cmd->op.done = post_answer;
    connection->cmd = cmd;
    return connection->listener->shared.jobs->engine;
}

/* The socket must be closed, with no operation at the engine. If the store fails to release the
 * jobs, they come back when their time is up. */
static void release_and_free(struct connection *connection)
{
    struct command_op *cmd = session_disconnect(&connection->session);

    if (cmd == NULL) {
        free_connection(connection);
        return;
    }
    cmd->was_cut_off = connection->was_cut_off;
    engine_submit(prepare_op(connection, cmd), &cmd->op);
}

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;

    connection->is_closed = true;
    if (connection->cmd == NULL)
        release_and_free(connection);
}

static void end_wait(struct connection *connection)
{
    struct command_op *cmd = connection->cmd;

    if (cmd != NULL && cmd->watched.count > 0) {
        cmd->has_hung_up = true;
        engine_wake(connection->listener->shared.jobs->engine, &cmd->op);
    }
}

static void close_now(struct connection *connection)
{
    connection->is_finished = true;
    end_wait(connection);
    if (!uv_is_closing(&connection->socket.handle))
        uv_close(&connection->socket.handle, on_closed);
}

/* Empties a buffer, and gives back the memory that a large job has taken. */
static void reset(GString **buffer)
{
    if ((*buffer)->allocated_len <= 2 * READ_SIZE) {
        g_string_truncate(*buffer, 0);
        return;
    }
    g_string_free(*buffer, true);
    *buffer = g_string_new(NULL);
}

static void on_sent(uv_write_t *write, int status)
{
    struct connection *connection = write->handle->data;

    g_string_free(connection->sending, true);
    connection->sending = NULL;
    if (status < 0)
        close_now(connection);
    else
        advance(connection);
}

static void send_output(struct connection *connection)
{
    GString *output = connection->output;
    uv_buf_t bytes = { output->str, output->len };

    if (output->len == 0 || connection->sending != NULL)
        return;

    int result = uv_try_write(&connection->socket.stream, &bytes, 1);
    size_t sent = result < 0 ? 0 : (size_t)result;

    if (sent == output->len) {
        reset(&connection->output);
        return;
    }

    /* If uv_try_write met an error, uv_write reports it too. */
    bytes = (uv_buf_t){ output->str + sent, output->len - sent };
    if (uv_write(&connection->write, &connection->socket.stream, &bytes, 1, on_sent) != 0) {
        close_now(connection);
        return;
    }
    connection->sending = output;
    connection->output = g_string_new(NULL);
}

static void take_reply(struct connection *connection, struct command_op *cmd)
{
    g_string_append_len(connection->output, cmd->op.reply.data, (gssize)cmd->op.reply.size);
    arena_free(cmd->arena);
    connection->listener->body_bytes -= connection->body_bytes;
    connection->body_bytes = 0;
}

static void cut_off(struct connection *connection)
{
    if (!connection->is_finished && !connection->has_read_all)
        connection->was_cut_off = true;
    connection->is_finished = true;
}

static void finish_op(struct connection *connection)
{
    struct command_op *cmd = connection->cmd;

    connection->cmd = NULL;
    session_finish(&connection->session, cmd);

    /* If the outcome is unknown, no reply would be true. A closed connection says just that. */
    bool is_in_doubt = cmd->op.err.rc == RC_OUTCOME_UNKNOWN;
    /* A stop has ended a `reserve`, whose client does not expect TIMED_OUT. */
    bool was_cut_short = cmd->was_stopped && cmd->command.verb == VERB_RESERVE;

    if (is_in_doubt || was_cut_short) {
        cmd->op.reply.size = 0;
        cut_off(connection);
    }
    count_as_busy(connection, reservations_count(&connection->session.reservations) > 0);
    take_reply(connection, cmd);
}

static void run_command(struct connection *connection, const struct command *command)
{
    if (command->refusal == NULL && command->verb == VERB_QUIT) {
        connection->is_finished = true;
        return;
    }

    struct command_op *cmd = session_begin(&connection->session, command);

    if (cmd->op.kind == NULL)
        take_reply(connection, cmd);
    else if (engine_try_submit(prepare_op(connection, cmd), &cmd->op) != RC_OK)
        finish_op(connection);
}

static bool is_idle(const struct connection *connection)
{
    return connection->cmd == NULL && connection->sending == NULL;
}

/* Returns false if there is no room for the body that has begun to arrive. */
static bool make_room(struct connection *connection)
{
    size_t size = connection->parser.awaited_size;

    if (connection->body_bytes > 0)
        return true;
    if (connection->listener->body_bytes + size > BODY_BUDGET)
        return false;
    connection->body_bytes = size;
    connection->listener->body_bytes += size;
    return true;
}

/* Returns false if no whole command has arrived. */
static bool run_next(struct connection *connection)
{
    GString *input = connection->input;
    struct slice rest =
        slice_between(input->str + connection->parsed_size, input->str + input->len);
    struct command command;
    bool has_command = parser_next(&connection->parser, &rest, &command);

    if (!has_command && !make_room(connection)) {
        parser_refuse_body(&connection->parser, &rest, "OUT_OF_MEMORY");
        has_command = parser_next(&connection->parser, &rest, &command);
    }
    connection->parsed_size = input->len - rest.size;
    if (has_command)
        run_command(connection, &command);
    if (rest.size == 0) {
        connection->parsed_size = 0;
        reset(&connection->input);
    }
    return has_command;
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    struct connection *connection = handle->data;

    (void)suggested;
    *buffer = (uv_buf_t){ connection->listener->read_buffer, READ_SIZE };
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct connection *connection = stream->data;

    if (size == UV_EOF) {
        connection->has_read_all = true;
        end_wait(connection);
    } else if (size < 0) {
        close_now(connection);
    } else {
        g_string_erase(connection->input, 0, (gssize)connection->parsed_size);
        g_string_append_len(connection->input, buffer->base, size);
        connection->parsed_size = 0;
    }
    advance(connection);
}

/* Reading goes on during an operation, to notice a hang-up, until READ_SIZE bytes are waiting. */
static void update_reading(struct connection *connection)
{
    bool has_room = connection->input->len - connection->parsed_size < READ_SIZE;
    bool should_read = !connection->has_read_all && (is_idle(connection) || has_room);

    if (should_read && !connection->is_reading)
        uv_read_start(&connection->socket.stream, on_alloc, on_read);
    if (!should_read && connection->is_reading)
        uv_read_stop(&connection->socket.stream);
    connection->is_reading = should_read;
}

/* Runs commands and sends replies until it would have to wait. Every event ends here. */
static void advance(struct connection *connection)
{
    while (is_idle(connection) && !connection->is_finished) {
        if (connection->listener->is_stopping) {
            cut_off(connection);
        } else if (!run_next(connection)) {
            connection->is_finished = connection->has_read_all;
            break;
        }
        if (connection->output->len >= READ_SIZE)
            send_output(connection);
    }
    if (!uv_is_closing(&connection->socket.handle))
        send_output(connection);

    if (connection->is_finished && is_idle(connection))
        close_now(connection);
    if (!uv_is_closing(&connection->socket.handle))
        update_reading(connection);
}

void connection_answered(void *subject)
{
    struct connection *connection = subject;

    if (connection->cmd->op.kind == &disconnect_kind) {
        arena_free(connection->cmd->arena);
        free_connection(connection);
        return;
    }

    finish_op(connection);
    if (connection->is_closed)
        release_and_free(connection);
    else
        advance(connection);
}

static void name_peer(struct connection *connection)
{
    struct session *session = &connection->session;
    struct sockaddr_storage address;
    struct sockaddr *raw = (struct sockaddr *)&address;
    int size = sizeof address;
    char port[sizeof "65535"] = "";

    if (connection->socket.handle.type == UV_TCP &&
        uv_tcp_getpeername(&connection->socket.tcp, raw, &size) == 0)
        getnameinfo(raw, (socklen_t)size, session->peer_host, sizeof session->peer_host, port,
                    sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    g_snprintf(session->peer_name, sizeof session->peer_name, "beanstalk%s%s",
               *port == '\0' ? "" : " ", port);
}

static bool is_allowed_peer(const struct connection *connection)
{
    const struct guard *peers = &connection->listener->settings->peers;

    return peers->allowed.count == 0 || guard_has_address(peers, connection->session.peer_host);
}

/* To keep the log short, only the 1st, 2nd, 4th, 8th refusal and so on are logged. */
static void refuse(struct connection *connection, const char *why)
{
    int64_t count = ++connection->listener->refused_count;

    if ((count & (count - 1)) == 0)
        log_line(LOG_WARN, "a beanstalk connection was refused, as %s total=%" PRId64, why, count);
    close_now(connection);
}

void connection_accept(uv_stream_t *socket, int status)
{
    if (status != 0)
        return;

    struct listener *listener = socket->data;
    struct connection *connection = g_new0(struct connection, 1);
    bool is_tcp = socket->type == UV_TCP;

    connection->listener = listener;
    connection->input = g_string_new(NULL);
    connection->output = g_string_new(NULL);
    connection->link.data = connection;
    session_init(&connection->session, &listener->shared);
    g_queue_push_tail_link(&listener->connections, &connection->link);

    if (is_tcp) {
        uv_tcp_init(socket->loop, &connection->socket.tcp);
        uv_tcp_nodelay(&connection->socket.tcp, true);
    } else {
        uv_pipe_init(socket->loop, &connection->socket.pipe, false);
    }
    connection->socket.handle.data = connection;

    if (uv_accept(socket, &connection->socket.stream) != 0) {
        close_now(connection);
        return;
    }

    name_peer(connection);
    if (!is_allowed_peer(connection)) {
        refuse(connection, "its address is not in \"allow\"");
    } else if (listener->connections.length > listener->settings->max_connections) {
        refuse(connection, "limits/connections is reached");
    } else {
        if (is_tcp)
            uv_tcp_keepalive(&connection->socket.tcp, true, KEEPALIVE_SECONDS);
        advance(connection);
    }
}

void connections_close(struct listener *listener, bool is_forced)
{
    /* No connection is freed before the loop's next iteration, so the list does not change. */
    for (GList *link = listener->connections.head; link != NULL; link = link->next) {
        if (is_forced) {
            cut_off(link->data);
            close_now(link->data);
        } else {
            advance(link->data);
        }
    }
    end_loop_if_stopped(listener);
}
