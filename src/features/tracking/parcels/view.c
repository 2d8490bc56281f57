#include "features/tracking/parcels/parcel.h"

#include "base/json/write.h"
#include "base/text/mask.h"
#include "base/text/text.h"

/* An empty text becomes null. A description often has the courier's or the receiver's phone. */
static void put_free_text(struct buf *out, const char *name, const char *text, bool is_masked)
{
    if (text == NULL || *text == '\0')
        json_put_text(out, name, NULL);
    else
        json_put_text(out, name, mask_if(out->arena, text, is_masked));
}

void meaning_view_put(struct buf *out, const struct meaning *meaning, enum language language)
{
    json_put_text(out, "status", status_names[meaning->status]);
    json_put_text(out, "name", meaning_name(meaning, language));
    json_put_bool(out, "visible", meaning->is_visible);
}

static void put_identity(struct buf *out, const struct parcel *parcel, bool is_masked)
{
    json_put_text(out, "carrier", parcel->carrier);
    json_put_text(out, "number", parcel->number);
    put_free_text(out, "reference", parcel->reference, is_masked);
}

void change_view_put(struct buf *out, const struct parcel *parcel, const struct position *before,
                     enum language language)
{
    const struct position *after = &parcel->position;
    const struct parcel_event *cause = after->cause;

    json_begin_object(out, NULL);
    put_identity(out, parcel, false);
    json_put_text(out, "old_status", status_names[before->meaning.status]);
    json_put_text(out, "old_name", meaning_name(&before->meaning, language));
    meaning_view_put(out, &after->meaning, language);
    json_put_bool(out, "changed", position_has_changed(before, after));
    json_put_int(out, "leg", after->leg);
    json_put_date(out, "at", cause != NULL ? cause->at : 0);
    put_free_text(out, "location", cause != NULL ? cause->location : NULL, false);
    json_end_object(out);
}

static void put_event_log(struct buf *out, const struct parcel *parcel, struct parcel_view view)
{
    json_begin_array(out, "events");
    LIST_EACH (struct parcel_event, event, &parcel->events) {
        json_begin_object(out, NULL);
        json_put_date(out, "at", event->at);
        put_free_text(out, "code", event->code, false);
        json_put_text(out, "map", text_or(event->coded_by, parcel->carrier));
        meaning_view_put(out, &event->meaning, view.language);
        put_free_text(out, "location", event->location, view.is_masked);
        put_free_text(out, "description", event->description, view.is_masked);
        json_put_date(out, "received_at", event->received_at);
        json_end_object(out);
    }
    json_end_array(out);
}

static const char *subscription_state(const struct parcel *parcel, const struct job *job)
{
    if (parcel->subscription_id == 0)
        return "stopped";
    if (job == NULL || job->state == JOB_SUCCEEDED)
        return "subscribed";
    return job_state_is_final(job->state) ? "failed" : "subscribing";
}

static void put_subscription(struct buf *out, const struct parcel *parcel, struct parcel_view view)
{
    const struct job *job = view.subscription;

    if (parcel->via == NULL) {
        json_put_raw(out, "subscription", NO_SLICE);
        return;
    }
    json_begin_object(out, "subscription");
    json_put_text(out, "state", subscription_state(parcel, job));
    put_free_text(out, "error", job != NULL && job->state != JOB_SUCCEEDED ? job->error : NULL,
                  view.is_masked);
    json_end_object(out);
}

void parcel_view_put(struct buf *out, const struct parcel *parcel, struct parcel_view view)
{
    json_begin_object(out, NULL);
    put_identity(out, parcel, view.is_masked);
    meaning_view_put(out, &parcel->position.meaning, view.language);
    json_put_int(out, "leg", parcel->position.leg);
    json_put_text(out, "tracking_url",
                  carrier_tracking_url(out->arena, view.carrier, parcel->number));
    json_put_text(out, "page_url", parcel_page_url(view.site, out->arena, parcel->id));
    json_put_bool(out, "silent", parcel->is_silent);
    json_put_date(out, "last_seen_at", parcel->seen_at);
    json_put_time(out, "created_at", parcel->created_at);
    json_put_time(out, "registered_at", parcel->registered_at);
    json_put_text(out, "via", parcel->via);

    if (view.has_details) {
        struct list subscribers = subscribers_parse(out->arena, parcel->subscribers);

        put_subscription(out, parcel, view);
        subscribers_put(out, &subscribers, view.is_masked);
        put_event_log(out, parcel, view);
    }
    json_end_object(out);
}
