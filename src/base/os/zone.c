/* The C library has one zone for a whole process, so this uses GLib. */
#include "base/os/zone.h"

#include <glib.h>
#include <pthread.h>

#include "base/clock.h"
#include "base/text/text.h"

#define ZONE_MAX_SIZE 64

/* GLib would also accept a path, and POSIX's "UTC+8", which means eight hours behind UTC. */
static bool is_zone_name(const char *zone)
{
    bool is_offset = *zone == '+' || *zone == '-';
    bool is_place = *zone != '/' && strchr(zone, '/') != NULL;

    return text_is_name(zone, ZONE_MAX_SIZE, "+-:/_") &&
           (is_offset || is_place || strcmp(zone, "UTC") == 0);
}

/* GLib reads a zone's file again unless the zone is in use, so the zones are kept. */
static GTimeZone *find_zone(const char *zone)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GData *kept;

    pthread_mutex_lock(&lock);

    GTimeZone *found = g_datalist_get_data(&kept, zone);

    if (found == NULL && (found = g_time_zone_new_identifier(zone)) != NULL)
        g_datalist_set_data(&kept, zone, found);
    pthread_mutex_unlock(&lock);
    return found;
}

const char *zone_read(struct fields *fields, const char *name)
{
    const char *zone = fields_text(fields, name, ZONE_MAX_SIZE);

    if (zone == NULL)
        return NULL;

    GTimeZone *found = is_zone_name(zone) ? g_time_zone_new_identifier(zone) : NULL;

    if (found == NULL)
        fields_refuse(fields, name, "must be a time zone such as Asia/Shanghai, UTC or +08:00");
    else
        g_time_zone_unref(found);
    return zone;
}

int64_t zone_offset_ms(const char *zone, int64_t at_ms)
{
    GTimeZone *found = find_zone(zone);

    if (found == NULL)
        return 0; /* the zone database was removed while bida was running */

    int interval = g_time_zone_find_interval(found, G_TIME_TYPE_UNIVERSAL, at_ms / SECOND_MS);

    return g_time_zone_get_offset(found, interval) * SECOND_MS;
}

int64_t zone_to_utc(const char *zone, int64_t local_ms)
{
    GTimeZone *found = find_zone(zone);
    gint64 local = local_ms / SECOND_MS;

    if (found == NULL)
        return local_ms;

    int interval = g_time_zone_adjust_time(found, G_TIME_TYPE_DAYLIGHT, &local);
    int64_t utc = local - g_time_zone_get_offset(found, interval);

    return utc * SECOND_MS + local_ms % SECOND_MS;
}
