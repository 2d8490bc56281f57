/* The source `redis` reads a list, or a sorted set whose scores are due times.
 *
 * Its items have no ids, so a script first moves a batch to a list of bida's own, under a random
 * ack token. That list is deleted once the batch is stored. Until then each fetch returns it. */
#include <glib.h>
#include <hiredis/hiredis.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/text/text.h"
#include "transports/sources/source.h"

#define DEFAULT_PORT 6379
#define CONNECT_TIMEOUT_S 3
#define TIMEOUT_S 10
#define KEY_MAX_SIZE 500

/* KEYS are the source and the batch, whose first entry is its ack token. ARGV are left, right or
 * zset; a new ack token; the time in milliseconds; and the limits on items and on bytes.
 *
 * A score over 10^11 would be the year 5138 in seconds, so it is taken as milliseconds. Each item
 * is copied before it is removed, because Redis does not undo a script that fails. */
static const char fetch_script[] =
    "local function peek()\n"
    "  if ARGV[1] ~= 'zset' then\n"
    "    return redis.call('LINDEX', KEYS[1], ARGV[1] == 'left' and 0 or -1)\n"
    "  end\n"
    "  return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[3] / 1000, 'LIMIT', 0, 1)[1]\n"
    "    or redis.call('ZRANGEBYSCORE', KEYS[1], 1e11, ARGV[3], 'LIMIT', 0, 1)[1]\n"
    "end\n"
    "local count, bytes = 0, 0\n"
    "local item = redis.call('EXISTS', KEYS[2]) == 0 and peek()\n"
    "if item then\n"
    "  redis.call('DEL', KEYS[2]) -- after any write, a Redis that is full lets the script finish\n"
    "  redis.call('RPUSH', KEYS[2], ARGV[2])\n"
    "end\n"
    "while item do\n"
    "  redis.call('RPUSH', KEYS[2], item)\n"
    "  if ARGV[1] == 'zset' then redis.call('ZREM', KEYS[1], item)\n"
    "  else redis.call(ARGV[1] == 'left' and 'LPOP' or 'RPOP', KEYS[1]) end\n"
    "  count, bytes = count + 1, bytes + #item\n"
    "  item = count < tonumber(ARGV[4]) and bytes < tonumber(ARGV[5]) and peek()\n"
    "end\n"
    "return redis.call('LRANGE', KEYS[2], 0, -1)";

static const char ack_script[] =
    "if redis.call('LINDEX', KEYS[1], 0) == ARGV[1] then redis.call('DEL', KEYS[1]) end";

struct redis_settings {
    const char *host;
    int port;
    const char *user; /* these two may be NULL */
    const char *password;
    int64_t database;
    const char *key;
    const char *from; /* left, right or zset */
};

struct connection {
    const struct redis_settings *settings;
    redisContext *redis;
    char *batch_key; /* has the source's name, so two sources of one list do not share a batch */
};

static const char *unless_empty(struct arena *arena, const char *text)
{
    return text == NULL || *text == '\0' ? NULL : arena_strdup(arena, text);
}

static bool parse_url(struct arena *arena, const char *url, struct redis_settings *settings)
{
    GUri *uri = g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD, NULL);

    if (uri == NULL)
        return false;

    const char *database = g_uri_get_path(uri) + strspn(g_uri_get_path(uri), "/");

    settings->host = unless_empty(arena, g_uri_get_host(uri));
    settings->port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : DEFAULT_PORT;
    settings->user = unless_empty(arena, g_uri_get_user(uri));
    settings->password = unless_empty(arena, g_uri_get_password(uri));

    bool is_valid = text_is(g_uri_get_scheme(uri), "redis") && settings->host != NULL &&
                    g_uri_get_query(uri) == NULL &&
                    (settings->user == NULL || settings->password != NULL) &&
                    (*database == '\0' || text_to_int(slice_of(database), &settings->database));

    g_uri_unref(uri);
    return is_valid;
}

static const char *const ends[] = { "left", "right" };

static const struct setting redis_settings[] = {
    { "url", "The Redis server, as in redis://:password@host:6379/0.", SETTING_TEXT(KIB, NULL) },
    { "list", "The key of the Redis list that bida reads.", SETTING_TEXT(KEY_MAX_SIZE, NULL) },
    { "from", "The end of the list from which bida takes items.", SETTING_CHOICE(ends, 0) },
    { "zset",
      "A sorted set to read instead of a list. A member is taken once its score, in Unix seconds "
      "or milliseconds, has passed.",
      SETTING_TEXT(KEY_MAX_SIZE, NULL) },
    { 0 },
};

static const void *read_settings(struct fields *entry, struct source *source)
{
    struct redis_settings *settings = arena_zalloc(entry->arena, sizeof *settings);
    const char *url = setting_text(entry, "url");
    const char *list = setting_text(entry, "list");
    const char *zset = setting_text(entry, "zset");

    if (url != NULL && !parse_url(entry->arena, url, settings))
        fields_refuse(
            entry, "url",
            "must look like redis://:password@host:6379/0, with the password percent-encoded");
    if (list != NULL && zset != NULL)
        fields_refuse(entry, "zset", "cannot be given together with \"list\"");
    fields_require(entry, "url");
    if (zset == NULL)
        fields_require(entry, "list");

    settings->from = zset != NULL ? "zset" : ends[setting_int(entry, "from")];
    settings->key = zset != NULL ? zset : list;
    source->name = settings->key;
    return settings;
}

/* Frees the reply, unless it is good and `kept` is not NULL. */
static enum rc check(const struct connection *connection, redisReply *reply, redisReply **kept,
                     struct err *err)
{
    if (reply == NULL)
        return err_set(err, RC_UNAVAILABLE, "Redis: %s", connection->redis->errstr);

    enum rc rc = reply->type == REDIS_REPLY_ERROR
                     ? err_set(err, RC_UNAVAILABLE, "Redis: %s", reply->str)
                     : RC_OK;

    if (rc == RC_OK && kept != NULL)
        *kept = reply;
    else
        freeReplyObject(reply);
    return rc;
}

static void close_connection(void *context)
{
    struct connection *connection = context;

    redisFree(connection->redis);
    g_free(connection->batch_key);
    g_free(connection);
}

static enum rc log_in(const struct connection *connection, struct err *err)
{
    const struct redis_settings *settings = connection->settings;
    redisContext *redis = connection->redis;
    enum rc rc = RC_OK;

    if (redis->err != 0 ||
        redisSetTimeout(redis, (struct timeval){ .tv_sec = TIMEOUT_S }) != REDIS_OK)
        return check(connection, NULL, NULL, err);
    if (settings->user != NULL)
        rc =
            check(connection, redisCommand(redis, "AUTH %s %s", settings->user, settings->password),
                  NULL, err);
    else if (settings->password != NULL)
        rc = check(connection, redisCommand(redis, "AUTH %s", settings->password), NULL, err);
    if (rc == RC_OK && settings->database != 0)
        rc = check(connection, redisCommand(redis, "SELECT %lld", (long long)settings->database),
                   NULL, err);
    return rc;
}

static void *open_connection(const struct source *source, struct err *err)
{
    const struct redis_settings *settings = source->details;
    struct connection *connection = g_new0(struct connection, 1);

    connection->settings = settings;
    connection->batch_key =
        g_strdup_printf("%s:bida:%s:%s", settings->key, source->caller.tenant, source->name);
    connection->redis = redisConnectWithTimeout(settings->host, settings->port,
                                                (struct timeval){ .tv_sec = CONNECT_TIMEOUT_S });
    REQUIRE(connection->redis != NULL);
    if (log_in(connection, err) == RC_OK)
        return connection;
    close_connection(connection);
    return NULL;
}

static enum rc fetch(void *context, struct source_batch *batch, struct err *err)
{
    const struct connection *connection = context;
    const struct redis_settings *settings = connection->settings;
    struct arena *arena = batch->items.arena;
    redisReply *reply = redisCommand(
        connection->redis, "EVAL %s 2 %s %s %s %s %lld %d %d", fetch_script, settings->key,
        connection->batch_key, settings->from, arena_printf(arena, "%016" PRIx64, crypto_random()),
        (long long)clock_wall_ms(), SOURCE_BATCH_MAX_ITEMS, (int)SOURCE_BATCH_MAX_BYTES);

    if (check(connection, reply, &reply, err) != RC_OK)
        return err->rc;
    for (size_t i = 0; reply->type == REDIS_REPLY_ARRAY && i < reply->elements; i++) {
        struct slice entry = { reply->element[i]->str, reply->element[i]->len };

        if (i == 0)
            batch->ack_token = text_excerpt(arena, entry, KEY_MAX_SIZE);
        else
            source_batch_add(batch, entry);
    }
    freeReplyObject(reply);
    return RC_OK;
}

static enum rc ack(void *context, const char *ack_token, struct err *err)
{
    const struct connection *connection = context;

    return check(connection,
                 redisCommand(connection->redis, "EVAL %s 1 %s %s", ack_script,
                              connection->batch_key, ack_token),
                 NULL, err);
}

const struct source_type redis_source = {
    .name = "redis",
    .settings = redis_settings,
    .read_settings = read_settings,
    .has_durable_tokens = true,
    .takes_plain_text = true,
    .open = open_connection,
    .close = close_connection,
    .fetch = fetch,
    .ack = ack,
};
