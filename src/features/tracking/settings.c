#include "features/tracking/tracking.h"

#define DEFAULT_SILENCE_MS (3 * DAY_MS)
#define DEFAULT_LONG_SILENCE_MS (7 * DAY_MS)
#define MAX_RETENTION_MS (100 * YEAR_MS)

static const struct setting section_settings[] = {
    { "language", "The language of status names and of the default notices.",
      SETTING_CHOICE(language_names, LANGUAGE_ZH) },
    { "retention", "How long a parcel is kept after its last event has arrived.",
      SETTING_DURATION(1, MAX_RETENTION_MS, 180 * DAY_MS), .null_is_unlimited = true },
    { "notify_within", "The greatest age of an event for which bida still sends a notice.",
      SETTING_DURATION(1, MAX_RETENTION_MS, 3 * DAY_MS), .null_is_unlimited = true },
    { "silent_after",
      "How long a parcel may have no event before bida raises an alert. The default is 3d, and 7d "
      "in customs or when ready for pickup.",
      SETTING_OTHER("a duration or null, or one for each status", NULL) },
    { "pushes", "The carriers and aggregators that push events to bida.",
      SETTING_LIST(feed_settings) },
    { 0 },
};

const struct setting tracking_settings[] = {
    { "tracking", "The settings of parcel tracking.", SETTING_SECTION(section_settings) },
    { 0 },
};

static int64_t read_limit(struct fields *section, const char *name, int64_t default_ms)
{
    return fields_duration(section, name, 1, MAX_RETENTION_MS,
                           fields_is_null(section, name) ? UNLIMITED : default_ms);
}

static int64_t default_silence_ms(enum parcel_status status)
{
    /* In these statuses a parcel waits for an official or a customer. */
    bool is_slow = status == STATUS_CUSTOMS || status == STATUS_READY_FOR_PICKUP;

    return is_slow ? DEFAULT_LONG_SILENCE_MS : DEFAULT_SILENCE_MS;
}

/* The setting is one duration for all statuses, or an object with `default` and any of them. */
static void read_silence(int64_t *after_ms, struct fields *section)
{
    bool is_by_status =
        json_kind(fields_raw(section, "silent_after", SIZE_MAX)) == JSON_KIND_OBJECT;
    struct fields statuses;

    if (is_by_status)
        fields_open_child(&statuses, section, "silent_after");

    int64_t all_ms =
        is_by_status ? read_limit(&statuses, "default", 0) : read_limit(section, "silent_after", 0);

    for (enum parcel_status status = STATUS_PENDING; status < STATUS_COUNT; status++) {
        after_ms[status] = all_ms != 0 ? all_ms : default_silence_ms(status);
        if (status_is_ending(status))
            after_ms[status] = UNLIMITED;
        else if (is_by_status)
            after_ms[status] = read_limit(&statuses, status_names[status], after_ms[status]);
    }
    if (is_by_status)
        fields_close(&statuses);
}

static void read_feed(struct fields *entry, void *context)
{
    struct tracking *tracking = AS_FEATURE(tracking, context);
    const struct feed *feed = feed_read(entry, tracking->site->url);

    if (feed == NULL)
        return;

    bool is_taken = message_settings_provider(tracking->messages->settings, feed->name) != NULL;

    LIST_EACH (struct feed, other, &tracking->feeds)
        is_taken |= strcmp(other->name, feed->name) == 0;
    if (is_taken)
        fields_refuse(entry, "name", "is already used by a provider or another push");
    list_append(&tracking->feeds, feed);
}

void tracking_configure(void *self, struct node *node, struct settings_file *file)
{
    struct tracking *tracking = AS_FEATURE(tracking, self);
    struct fields section;

    tracking->messages = node->messages;
    tracking->site = node->site;
    tracking->feeds = list_in(file->root.arena);

    fields_open_child(&section, &file->root, "tracking");
    tracking->language = setting_int(&section, "language");
    tracking->limits.retention_ms = setting_int(&section, "retention");
    tracking->notify_within_ms = setting_int(&section, "notify_within");
    read_silence(tracking->limits.silent_after_ms, &section);
    fields_each(&section, "pushes", read_feed, tracking);
    if (fields_close(&section) != RC_OK)
        return;

    LIST_EACH (struct feed, feed, &tracking->feeds) {
        node_check_tenant(node, feed->tenant, "the push", feed->name);
        if (strlen(feed->secret) < SHORTEST_SAFE_SECRET)
            node_warn(node, "the secret of the push %s is short enough to guess", feed->name);
    }
}
