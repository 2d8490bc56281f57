/* The source `redis`: a list, or a sorted set that is scored by due time.
 *
 * Its items have no ids, so a script first moves a haul to a list of bida's own, under a random
 * receipt. That list is deleted once the haul is stored, and until then each look gives it again.
 */
#include "transports/sources/source.h"

#include <glib.h>
#include <hiredis/hiredis.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/text/text.h"

#define DEFAULT_PORT 6379
#define CONNECT_TIMEOUT_S 3
#define TIMEOUT_S 10
#define KEY_MAX_SIZE 500

/* KEYS: the source, and the haul, whose first entry is its receipt.
 * ARGV: left, right or zset; a new receipt; the time in milliseconds; most items; most bytes.
 * A score of over 10^11 would be the year 5138 in seconds, so it is taken as milliseconds. Each
 * item is copied before it is removed, as a script that fails is not undone. */
static const char take_script[] =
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

static const char release_script[] =
    "if redis.call('LINDEX', KEYS[1], 0) == ARGV[1] then redis.call('DEL', KEYS[1]) end";

struct redis_settings {
    const char *host;
    int port;
    const char *user; /* these two may be NULL */
    const char *password;
    int64_t database;
    const char *key;
    const char *order; /* left, right or zset */
};

struct link {
    const struct redis_settings *settings;
    redisContext *redis;
    char *source_batch_key; /* with the source's name, or two sources of one list would both take
                               each haul */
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
    { "url", "The server, as redis://:password@host:6379/0.", SETTING_TEXT(KIB, NULL) },
    { "list", "The list to take from.", SETTING_TEXT(KEY_MAX_SIZE, NULL) },
    { "from", "The end of it that is read.", SETTING_CHOICE(ends, 0) },
    { "zset", "Or a sorted set, whose members are taken once their score has passed.",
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

    settings->order = zset != NULL ? "zset" : ends[setting_int(entry, "from")];
    settings->key = zset != NULL ? zset : list;
    source->name = settings->key;
    return settings;
}

/* Frees the reply, unless it is good and `kept` is not NULL. */
static enum rc check(const struct link *link, redisReply *reply, redisReply **kept, struct err *err)
{
    if (reply == NULL)
        return err_set(err, RC_UNAVAILABLE, "Redis: %s", link->redis->errstr);

    enum rc rc = reply->type == REDIS_REPLY_ERROR
                     ? err_set(err, RC_UNAVAILABLE, "Redis: %s", reply->str)
                     : RC_OK;

    if (rc == RC_OK && kept != NULL)
        *kept = reply;
    else
        freeReplyObject(reply);
    return rc;
}

static void close_link(void *context)
{
    struct link *link = context;

    redisFree(link->redis);
    g_free(link->source_batch_key);
    g_free(link);
}

static enum rc log_in(const struct link *link, struct err *err)
{
    const struct redis_settings *settings = link->settings;
    redisContext *redis = link->redis;
    enum rc rc = RC_OK;

    if (redis->err != 0 ||
        redisSetTimeout(redis, (struct timeval){ .tv_sec = TIMEOUT_S }) != REDIS_OK)
        return check(link, NULL, NULL, err);
    if (settings->user != NULL)
        rc = check(link, redisCommand(redis, "AUTH %s %s", settings->user, settings->password),
                   NULL, err);
    else if (settings->password != NULL)
        rc = check(link, redisCommand(redis, "AUTH %s", settings->password), NULL, err);
    if (rc == RC_OK && settings->database != 0)
        rc = check(link, redisCommand(redis, "SELECT %lld", (long long)settings->database), NULL,
                   err);
    return rc;
}

static void *open_link(const struct source *source, struct err *err)
{
    const struct redis_settings *settings = source->details;
    struct link *link = g_new0(struct link, 1);

    link->settings = settings;
    link->source_batch_key =
        g_strdup_printf("%s:bida:%s:%s", settings->key, source->caller.tenant, source->name);
    link->redis = redisConnectWithTimeout(settings->host, settings->port,
                                          (struct timeval){ .tv_sec = CONNECT_TIMEOUT_S });
    REQUIRE(link->redis != NULL);
    if (log_in(link, err) == RC_OK)
        return link;
    close_link(link);
    return NULL;
}

static enum rc take(void *context, struct source_batch *source_batch, struct err *err)
{
    const struct link *link = context;
    const struct redis_settings *settings = link->settings;
    struct arena *arena = source_batch->finds.arena;
    redisReply *reply = redisCommand(link->redis, "EVAL %s 2 %s %s %s %s %lld %d %d", take_script,
                                     settings->key, link->source_batch_key, settings->order,
                                     arena_printf(arena, "%016" PRIx64, crypto_random()),
                                     (long long)clock_wall_ms(), SOURCE_BATCH_MAX_ITEMS,
                                     (int)SOURCE_BATCH_MAX_BYTES);

    if (check(link, reply, &reply, err) != RC_OK)
        return err->rc;
    for (size_t i = 0; reply->type == REDIS_REPLY_ARRAY && i < reply->elements; i++) {
        struct slice entry = { reply->element[i]->str, reply->element[i]->len };

        if (i == 0)
            source_batch->receipt = text_excerpt(arena, entry, KEY_MAX_SIZE);
        else
            source_batch_add(source_batch, entry);
    }
    freeReplyObject(reply);
    return RC_OK;
}

static enum rc release(void *context, const char *receipt, struct err *err)
{
    const struct link *link = context;

    return check(link,
                 redisCommand(link->redis, "EVAL %s 1 %s %s", release_script,
                              link->source_batch_key, receipt),
                 NULL, err);
}

const struct source_type redis_source = {
    .name = "redis",
    .settings = redis_settings,
    .read_settings = read_settings,
    .has_lasting_receipts = true,
    .takes_plain_text = true,
    .open = open_link,
    .close = close_link,
    .take = take,
    .release = release,
};
