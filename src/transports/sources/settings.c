#include "core/jobs/settings.h"
#include "base/clock.h"
#include "base/text/text.h"
#include "core/outbound/outbound.h"
#include "transports/sources/source.h"

#define MOST_KEY_FIELDS 16

static const struct source_type *const types[] = { &amqp_source, &redis_source, &outbox_source };

static struct setting_variant type_at(size_t index)
{
    return (struct setting_variant){ types[index]->name, types[index]->settings };
}

static const struct setting entry_settings[] = {
    { "type", "The kind of system that the source reads.",
      SETTING_VARIANT(type_at, COUNT_OF(types)) },
    { "name",
      "The name under which bida remembers the source's position and keys. The default is its "
      "queue, its Redis key, or outbox.",
      SETTING_TEXT(SOURCE_MAX_NAME, NULL) },
    { "tenant", "The tenant for which the source's items are posted.", SETTING_TENANT },
    { "into", "The target of the items: collectors/NAME, queues/NAME or messages.",
      SETTING_TEXT(KIB, NULL) },
    { "fields",
      "The fields of each job or message. Each is a JSON pointer into the item, or a constant.",
      SETTING_OTHER("names and values", NULL) },
    { "key", "The fields that identify an item. They become its idempotency key.",
      SETTING_OTHER("a list of fields", NULL) },
    { "backlog",
      "The source pauses while this many jobs or messages are waiting. A source that feeds a "
      "collector uses the collector's backlog instead.",
      SETTING_INT(1, 1000000000, 1000000) },
    { "poll", "How long a Redis or outbox source waits after it has found nothing.",
      SETTING_DURATION(1, FOREIGN_IDLE_S *SECOND_MS, 200) },
    { 0 },
};

const struct setting source_settings[] = {
    { "sources", "The RabbitMQ queues, Redis keys and outbox tables from which bida takes work.",
      SETTING_LIST(entry_settings) },
    { 0 },
};

struct source_reader {
    const struct list *buffers;
    struct list all;
};

static void read_into(struct fields *entry, struct source *source, const struct list *buffers)
{
    struct arena *arena = entry->arena;
    const char *into = setting_text(entry, "into");

    source->into = into;
    if (into == NULL) {
        fields_require(entry, "into");
    } else if (text_starts_with(into, "collectors/")) {
        source->target = INTO_COLLECTOR;
        LIST_EACH (struct buffer, buffer, buffers) {
            if (text_is(buffer->tenant, source->caller.tenant) && text_is(buffer->subject, into))
                source->buffer = buffer;
        }
        if (source->buffer == NULL)
            fields_refuse(entry, "into", "names a collector that the tenant does not have");
        else
            source->path = source->buffer->path;
    } else if (text_starts_with(into, "queues/")) {
        source->target = INTO_QUEUE;
        source->queue = into + strlen("queues/");
        source->path =
            arena_printf(arena, "/v1/queues/%s/jobs", outbound_escape(arena, source->queue));
        queue_check_name(entry, "into", source->queue);
    } else if (strcmp(into, "messages") == 0) {
        source->target = INTO_MESSAGES;
        source->path = "/v1/messages";
    } else {
        fields_refuse(entry, "into", "must be collectors/NAME, queues/NAME or messages");
    }
}

static void read_target(struct fields *entry, struct source *source, const struct list *buffers)
{
    struct list key = fields_texts(entry, "key", MOST_KEY_FIELDS);

    LIST_EACH (const char, field, &key)
        list_append(&source->key, json_pointer_of(entry->arena, field));
    read_into(entry, source, buffers);
    if (source->target != INTO_COLLECTOR) {
        source->fields = fields_pairs(entry, "fields", FIELDS_MAX - 1);
        source->backlog = setting_int(entry, "backlog");
    }
}

static void read_name(struct fields *entry, struct source *source, const struct list *earlier)
{
    const char *name = setting_text(entry, "name");

    if (name != NULL || source->name == NULL)
        source->name = name != NULL ? name : source->type->name;
    if (!text_is_name(source->name, SOURCE_MAX_NAME, "-_.:"))
        fields_refuse(entry, "name", "must be given, in ASCII letters, digits and - _ . :");
    else if (sources_find(earlier, source->caller.tenant, source->name) != NULL)
        fields_refuse(entry, "name", "must be unique; another source is already called %s",
                      source->name);
    source->caller.name = arena_printf(entry->arena, "sources/%s", source->name);
}

static void read_source(struct fields *entry, void *context)
{
    struct source_reader *reader = context;
    struct source *source = arena_zalloc(entry->arena, sizeof *source);

    source->type = types[setting_choose_variant(entry, "type")];
    source->caller = (struct caller){ .tenant = access_read_tenant(entry), .role = ROLE_APP };
    source->earlier = reader->all.count == 0 ? NULL : list_at(&reader->all, reader->all.count - 1);
    source->key = list_in(entry->arena);
    source->fields = list_in(entry->arena);
    source->details = source->type->read_settings(entry, source);
    if (source->type->has_durable_tokens)
        source->poll_ms = setting_int(entry, "poll");
    if (!source->type->has_requests)
        read_target(entry, source, reader->buffers);
    read_name(entry, source, &reader->all);

    /* Two sources that read one outbox would both apply every row. */
    LIST_EACH (struct source, other, &reader->all) {
        if (fields_ok(entry) && source->type == &outbox_source && other->type == &outbox_source &&
            strcmp(other->details, source->details) == 0)
            fields_refuse(entry, "url", "is already used by another outbox");
    }
    list_append(&reader->all, source);
}

struct list sources_read_settings(struct fields *root, const struct list *buffers)
{
    struct source_reader reader = { buffers, list_in(root->arena) };

    fields_each(root, "sources", read_source, &reader);
    return reader.all;
}

const struct source *sources_find(const struct list *all, const char *tenant, const char *name)
{
    LIST_EACH (struct source, source, all) {
        if (strcmp(source->name, name) == 0 && strcmp(source->caller.tenant, tenant) == 0)
            return source;
    }
    return NULL;
}
