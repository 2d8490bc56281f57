/* The source `amqp` reads a queue at RabbitMQ. A batch is acked once it is stored. The broker
 * delivers again whatever has not been acked when the connection ends. */
#include <amqp.h>
#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#include <openssl/ssl.h>
#include <stdlib.h>

#include "transports/sources/internal.h"

#define CHANNEL 1
#define CONSUMER_TAG "bida"
#define TIMEOUT_S 5
#define FIRST_WAIT_US 200000 /* how long a stop may have to wait */

/* Once messages are arriving, a short wait for more of them saves a commit. */
#define LATER_WAIT_US 1000

static enum rc fail_with_status(int status, struct err *err)
{
    return err_set(err, RC_UNAVAILABLE, "RabbitMQ: %s", amqp_error_string2(status));
}

static enum rc fail_with_method(amqp_method_t method, struct err *err)
{
    amqp_bytes_t text = amqp_cstring_bytes("it has stopped delivering; was the queue deleted?");

    if (method.id == AMQP_CONNECTION_CLOSE_METHOD)
        text = ((const amqp_connection_close_t *)method.decoded)->reply_text;
    else if (method.id == AMQP_CHANNEL_CLOSE_METHOD)
        text = ((const amqp_channel_close_t *)method.decoded)->reply_text;
    return err_set(err, RC_UNAVAILABLE, "RabbitMQ: %.*s", (int)text.len, (const char *)text.bytes);
}

static enum rc check(amqp_rpc_reply_t reply, struct err *err)
{
    if (reply.reply_type == AMQP_RESPONSE_NORMAL)
        return RC_OK;
    if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION)
        return fail_with_method(reply.reply, err);
    return fail_with_status(reply.library_error, err);
}

static enum rc check_last(amqp_connection_state_t connection, struct err *err)
{
    return check(amqp_get_rpc_reply(connection), err);
}

static enum rc set_up_tls(amqp_socket_t *socket, const struct amqp_settings *settings,
                          struct err *err)
{
    amqp_ssl_socket_set_verify_peer(socket, 1);
    amqp_ssl_socket_set_verify_hostname(socket, 1);
    if (settings->ca == NULL)
        SSL_CTX_set_default_verify_paths(amqp_ssl_socket_get_context(socket));
    else if (amqp_ssl_socket_set_cacert(socket, settings->ca) != AMQP_STATUS_OK)
        return err_set(err, RC_UNAVAILABLE, "%s is not a certificate that can be read",
                       settings->ca);

    if (settings->cert != NULL &&
        amqp_ssl_socket_set_key(socket, settings->cert, settings->key) != AMQP_STATUS_OK)
        return err_set(err, RC_UNAVAILABLE, "%s and its key cannot be read", settings->cert);
    return RC_OK;
}

static enum rc open_socket(amqp_connection_state_t connection, const struct amqp_settings *settings,
                           struct err *err)
{
    amqp_socket_t *socket =
        settings->has_tls ? amqp_ssl_socket_new(connection) : amqp_tcp_socket_new(connection);
    struct timeval timeout = { .tv_sec = TIMEOUT_S };

    REQUIRE(socket != NULL);
    if (settings->has_tls && set_up_tls(socket, settings, err) != RC_OK)
        return err->rc;

    int status = amqp_socket_open_noblock(socket, settings->host, (int)settings->port, &timeout);

    if (status != AMQP_STATUS_OK) {
        return err_set(err, RC_UNAVAILABLE, "cannot connect to RabbitMQ at %s:%" PRId64 ": %s",
                       settings->host, settings->port, amqp_error_string2(status));
    }
    amqp_set_handshake_timeout(connection, &timeout);
    amqp_set_rpc_timeout(connection, &timeout);
    return RC_OK;
}

static enum rc log_in(amqp_connection_state_t connection, const struct amqp_settings *settings,
                      struct err *err)
{
    /* Without this, the broker says nothing when the queue is deleted. */
    amqp_table_entry_t capability = { amqp_cstring_bytes("consumer_cancel_notify"),
                                      { AMQP_FIELD_KIND_BOOLEAN, { .boolean = 1 } } };
    amqp_table_entry_t entry = { amqp_cstring_bytes("capabilities"),
                                 { AMQP_FIELD_KIND_TABLE, { .table = { 1, &capability } } } };
    amqp_table_t properties = { 1, &entry };

    if (check(amqp_login_with_properties(connection, settings->vhost, AMQP_DEFAULT_MAX_CHANNELS,
                                         AMQP_DEFAULT_FRAME_SIZE, (int)settings->heartbeat_s,
                                         &properties, AMQP_SASL_METHOD_PLAIN, settings->login,
                                         settings->password),
              err) != RC_OK)
        return err->rc;
    amqp_channel_open(connection, CHANNEL);
    return check_last(connection, err);
}

/* Call this after a passive declaration. The broker says "no" by closing the channel, so this opens
 * it again. */
static enum rc check_existence(amqp_connection_state_t connection, bool *exists, struct err *err)
{
    amqp_rpc_reply_t reply = amqp_get_rpc_reply(connection);
    amqp_channel_close_ok_t closed = { 0 };

    *exists = reply.reply_type != AMQP_RESPONSE_SERVER_EXCEPTION ||
              reply.reply.id != AMQP_CHANNEL_CLOSE_METHOD ||
              ((const amqp_channel_close_t *)reply.reply.decoded)->reply_code != AMQP_NOT_FOUND;
    if (*exists)
        return check(reply, err);

    amqp_send_method(connection, CHANNEL, AMQP_CHANNEL_CLOSE_OK_METHOD, &closed);
    amqp_channel_open(connection, CHANNEL);
    return check_last(connection, err);
}

/* These two use an existing queue or exchange as it is. A different declaration would fail. */
static enum rc declare_queue(amqp_connection_state_t connection, amqp_bytes_t name, struct err *err)
{
    bool exists;

    amqp_queue_declare(connection, CHANNEL, name, /* passive */ true, false, false, false,
                       amqp_empty_table);
    if (check_existence(connection, &exists, err) != RC_OK || exists)
        return err->rc;
    amqp_queue_declare(connection, CHANNEL, name, false, /* durable */ true, false, false,
                       amqp_empty_table);
    return check_last(connection, err);
}

static enum rc declare_exchange(amqp_connection_state_t connection,
                                const struct amqp_settings *settings, struct err *err)
{
    amqp_bytes_t name = amqp_cstring_bytes(settings->exchange);
    amqp_bytes_t type = amqp_cstring_bytes(settings->exchange_type);
    bool exists;

    amqp_exchange_declare(connection, CHANNEL, name, type, /* passive */ true, false, false, false,
                          amqp_empty_table);
    if (check_existence(connection, &exists, err) != RC_OK || exists)
        return err->rc;
    amqp_exchange_declare(connection, CHANNEL, name, type, false, /* durable */ true, false, false,
                          amqp_empty_table);
    return check_last(connection, err);
}

static enum rc declare(amqp_connection_state_t connection, const struct amqp_settings *settings,
                       struct err *err)
{
    amqp_bytes_t queue = amqp_cstring_bytes(settings->queue);

    if (declare_queue(connection, queue, err) != RC_OK || settings->exchange == NULL ||
        declare_exchange(connection, settings, err) != RC_OK)
        return err->rc;

    LIST_EACH (const char, key, &settings->routing_keys) {
        amqp_queue_bind(connection, CHANNEL, queue, amqp_cstring_bytes(settings->exchange),
                        amqp_cstring_bytes(key), amqp_empty_table);
        if (check_last(connection, err) != RC_OK)
            return err->rc;
    }
    return RC_OK;
}

static enum rc subscribe(amqp_connection_state_t connection, const struct amqp_settings *settings,
                         struct err *err)
{
    if (settings->declares && declare(connection, settings, err) != RC_OK)
        return err->rc;
    amqp_basic_qos(connection, CHANNEL, 0, (uint16_t)settings->prefetch, false);
    if (check_last(connection, err) != RC_OK)
        return err->rc;
    amqp_basic_consume(connection, CHANNEL, amqp_cstring_bytes(settings->queue),
                       amqp_cstring_bytes(CONSUMER_TAG), false,
                       /* no_ack */ false, false, amqp_empty_table);
    return check_last(connection, err);
}

static void *open_connection(const struct source *source, struct err *err)
{
    const struct amqp_settings *settings = source->details;
    amqp_connection_state_t connection = amqp_new_connection();

    REQUIRE(connection != NULL);
    err_clear(err);
    if (open_socket(connection, settings, err) == RC_OK &&
        log_in(connection, settings, err) == RC_OK && subscribe(connection, settings, err) == RC_OK)
        return connection;
    amqp_destroy_connection(connection);
    return NULL;
}

/* Closing the channel first makes sure that the broker has acted on the last ack. */
static void close_connection(void *connection)
{
    amqp_set_rpc_timeout(connection, &(struct timeval){ .tv_sec = 1 });
    if (amqp_channel_close(connection, CHANNEL, AMQP_REPLY_SUCCESS).reply_type ==
        AMQP_RESPONSE_NORMAL)
        amqp_connection_close(connection, AMQP_REPLY_SUCCESS);
    amqp_destroy_connection(connection);
}

/* Something other than a delivery has come. It can only be the end of the subscription. */
static enum rc read_cancellation(amqp_connection_state_t connection, struct err *err)
{
    amqp_frame_t frame;
    int status = amqp_simple_wait_frame(connection, &frame);

    if (status != AMQP_STATUS_OK || frame.frame_type != AMQP_FRAME_METHOD)
        return fail_with_status(status != AMQP_STATUS_OK ? status : AMQP_STATUS_UNEXPECTED_STATE,
                                err);
    return fail_with_method(frame.payload.method, err);
}

static void add_message(struct source_batch *batch, const amqp_envelope_t *envelope)
{
    const amqp_message_t *message = &envelope->message;
    const amqp_basic_properties_t *properties = &message->properties;
    struct source_item *item =
        source_batch_add(batch, (struct slice){ message->body.bytes, message->body.len });

    item->is_redelivered = envelope->redelivered;
    if ((properties->_flags & AMQP_BASIC_MESSAGE_ID_FLAG) != 0)
        item->id = arena_copy(batch->items.arena, (struct slice){ properties->message_id.bytes,
                                                                  properties->message_id.len });
}

static enum rc fetch(void *connection, struct source_batch *batch, struct err *err)
{
    uint64_t last_tag = 0;

    for (size_t bytes = 0;
         batch->items.count < SOURCE_BATCH_MAX_ITEMS && bytes < SOURCE_BATCH_MAX_BYTES;) {
        struct timeval wait = { .tv_usec = last_tag == 0 ? FIRST_WAIT_US : LATER_WAIT_US };
        amqp_envelope_t envelope;

        amqp_maybe_release_buffers(connection);

        amqp_rpc_reply_t reply = amqp_consume_message(connection, &envelope, &wait, 0);
        int status = reply.reply_type == AMQP_RESPONSE_LIBRARY_EXCEPTION ? reply.library_error
                                                                         : AMQP_STATUS_OK;

        if (status == AMQP_STATUS_TIMEOUT)
            break;
        if (status == AMQP_STATUS_UNEXPECTED_STATE)
            return read_cancellation(connection, err);
        if (check(reply, err) != RC_OK)
            return err->rc;

        add_message(batch, &envelope);
        bytes += envelope.message.body.len;
        last_tag = envelope.delivery_tag;
        amqp_destroy_envelope(&envelope);
    }
    if (last_tag != 0)
        batch->ack_token = arena_printf(batch->items.arena, "%" PRIu64, last_tag);
    return RC_OK;
}

/* It asks for no reply, because all earlier deliveries would be kept in memory until that came. */
static enum rc stop_consuming(void *connection, struct err *err)
{
    amqp_basic_cancel_t cancel = { amqp_cstring_bytes(CONSUMER_TAG), .nowait = true };
    int status = amqp_send_method(connection, CHANNEL, AMQP_BASIC_CANCEL_METHOD, &cancel);

    return status == AMQP_STATUS_OK ? RC_OK : fail_with_status(status, err);
}

static enum rc ack(void *connection, const char *ack_token, struct err *err)
{
    int status = amqp_basic_ack(connection, CHANNEL, strtoull(ack_token, NULL, 10),
                                /* and all before */ true);

    return status == AMQP_STATUS_OK ? RC_OK : fail_with_status(status, err);
}

const struct source_type amqp_source = {
    .name = "amqp",
    .settings = amqp_settings,
    .read_settings = amqp_settings_read,
    .open = open_connection,
    .close = close_connection,
    .fetch = fetch,
    .pause = stop_consuming,
    .ack = ack,
};
