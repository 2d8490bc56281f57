#include "base/calendar.h"
#include "base/text/text.h"
#include "features/tracking/updates/updates.h"
#include "messages/intake/intake.h"
#include "messages/records/fallbacks.h"
#include "messages/templates/store.h"

/* This is what a notice says, whoever gets it. */
struct status_change {
    const struct parcel *parcel;
    enum language language;
    enum parcel_status status;
    const char *status_name;
    const char *carrier_name;
    const char *location; /* these two may be empty */
    const char *tracking_url;
    const char *page_url; /* may be NULL */
};

static struct status_change status_change_of(const struct parcel_update *update,
                                             const struct parcel *parcel,
                                             const struct carrier *carrier)
{
    enum language language = update->tracking->language;
    const struct position *position = &parcel->position;

    return (struct status_change){
        .parcel = parcel,
        .language = language,
        .status = position->meaning.status,
        .status_name = meaning_name(&position->meaning, language),
        .carrier_name = carrier != NULL ? carrier->name : parcel->carrier,
        .location = position->cause != NULL ? position->cause->location : "",
        .tracking_url =
            text_or(carrier_tracking_url(update->txn->arena, carrier, parcel->number), ""),
        .page_url = parcel_page_url(update->tracking->site, update->txn->arena, parcel->id),
    };
}

/* The subscriber's own parameters come first, and override the parcel's. */
static const char *params_of(struct arena *arena, const struct status_change *change,
                             const struct subscriber *subscriber)
{
    const struct parcel *parcel = change->parcel;
    struct list params = params_list(arena, subscriber->params);
    const struct text_pair given[] = {
        { "number", parcel->number },
        { "carrier", change->carrier_name },
        { "status", status_names[change->status] },
        { "status_name", change->status_name },
        { "location", change->location },
        { "reference", text_or(parcel->reference, "") },
        { "tracking_url", change->tracking_url },
        { "page_url", change->page_url },
        { "page_token", change->page_url == NULL ? NULL : strrchr(change->page_url, '/') + 1 },
    };

    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i].value != NULL && params_find(&params, slice_of(given[i].name)) == NULL)
            list_append(&params, &given[i]);
    }
    return params_json(arena, &params);
}

static const char *default_subject(struct arena *arena, const struct status_change *change)
{
    const char *number = change->parcel->number;

    if (change->language == LANGUAGE_ZH)
        return arena_printf(arena, "您的包裹 %s：%s", number, change->status_name);
    return arena_printf(arena, "Your parcel %s: %s", number, change->status_name);
}

static const char *default_text(struct arena *arena, const struct status_change *change)
{
    bool is_chinese = change->language == LANGUAGE_ZH;
    const char *url = text_or(change->page_url, change->tracking_url);
    struct buf text = buf_in(arena);

    buf_printf(&text, is_chinese ? "您的包裹 %s（%s）：%s" : "Your parcel %s (%s): %s",
               change->parcel->number, change->carrier_name, change->status_name);
    if (*change->location != '\0')
        buf_printf(&text, is_chinese ? "，%s" : ", %s", change->location);
    buf_add_text(&text, is_chinese ? "。" : ".");
    if (*url != '\0')
        buf_printf(&text, " %s", url);
    return buf_text(&text);
}

/* Returns the subscriber's template, or else the status's if it has content for the channel. */
static const char *choose_template(struct txn *txn, struct map *templates,
                                   const struct status_change *change,
                                   const struct subscriber *subscriber)
{
    if (subscriber->template_name != NULL)
        return subscriber->template_name;

    const char *name = arena_printf(txn->arena, "parcel.%s", status_names[change->status]);
    const struct template *template =
        template_store_find_cached(txn, templates, change->parcel->tenant, name);

    if (template == NULL || template->is_promotion)
        return NULL;
    if (template->body != NULL)
        return name;
    if (channels[subscriber->channel]->has_vendor_templates && template->providers != NULL)
        return name;
    return channels[subscriber->channel]->has_html && template->html != NULL ? name : NULL;
}

static struct content content_of(struct txn *txn, struct map *templates,
                                 const struct status_change *change,
                                 const struct subscriber *subscriber)
{
    struct content content = { .template_name =
                                   choose_template(txn, templates, change, subscriber) };
    const struct template *template =
        template_store_find_cached(txn, templates, change->parcel->tenant, content.template_name);

    if (content.template_name != NULL || channels[subscriber->channel]->has_payload)
        content.params = params_of(txn->arena, change, subscriber);
    if (content.template_name == NULL)
        content.text = default_text(txn->arena, change);
    if (channels[subscriber->channel]->has_subject &&
        (template == NULL || template->subject == NULL))
        content.subject = default_subject(txn->arena, change);
    return content;
}

/* Nobody could correct a value that comes from a carrier, so one that is too long is cut. */
static const char *extras_of(struct arena *arena, const struct status_change *change,
                             const struct subscriber *subscriber)
{
    struct extras extras = extras_parse(arena, NULL);

    extras.cuts_values = channels[subscriber->channel]->has_typed_values;
    if (channels[subscriber->channel]->has_link)
        extras.link = text_or(subscriber->link, change->page_url);
    return extras_write(&extras);
}

/* Returns the fallback as a subscriber of its own, with what it leaves out taken from the first. */
static struct subscriber inheriting(const struct subscriber *fallback,
                                    const struct subscriber *first)
{
    struct subscriber whole = *fallback;

    whole.statuses = first->statuses;
    whole.template_name = text_or(fallback->template_name, first->template_name);
    whole.params = text_or(fallback->params, first->params);
    return whole;
}

static const char *fallbacks_of(struct parcel_update *update, const struct status_change *change,
                                const struct subscriber *first)
{
    struct txn *txn = update->txn;
    struct list fallbacks = list_in(txn->arena);

    LIST_EACH (struct subscriber, entry, &first->fallbacks) {
        struct subscriber whole = inheriting(entry, first);
        struct fallback *fallback = arena_alloc(txn->arena, sizeof *fallback);

        *fallback = (struct fallback){
            .recipient = whole.recipient,
            .after_ms = whole.fallback_after_ms,
            .content = content_of(txn, &update->templates, change, &whole),
            .extras = extras_of(txn->arena, change, &whole),
        };
        list_append(&fallbacks, fallback);
    }
    return fallbacks_write(&fallbacks);
}

struct message notice_address(struct arena *arena, const struct parcel *parcel,
                              const struct subscriber *subscriber)
{
    return (struct message){
        .tenant = parcel->tenant,
        .channel = subscriber->channel,
        .kind = KIND_NOTICE,
        .recipient = subscriber->recipient,
        .reference = text_or(parcel->reference, parcel->number),
        .topic = arena_printf(arena, "parcels/%s/%s", parcel->carrier, parcel->number),
    };
}

/* Carriers repeat old events, and a restored store has forgotten which of them it has told of. */
static bool may_have_been_told(const struct parcel_update *update, const struct parcel *parcel)
{
    int64_t lost_until = update->tracking->messages->node->restore.lost_until;

    return parcel->position.cause != NULL && parcel->position.cause->at < lost_until &&
           calendar_date_of(parcel->created_at) < lost_until;
}

void notices_draft(struct parcel_update *update, const struct parcel *parcel)
{
    struct txn *txn = update->txn;
    const struct carrier *carrier =
        code_cache_carrier(&update->cache, parcel->tenant, parcel->carrier);
    struct list subscribers = subscribers_parse(txn->arena, parcel->subscribers);
    struct status_change change = status_change_of(update, parcel, carrier);
    const struct kind_defaults *defaults = &kind_defaults[KIND_NOTICE];

    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (!subscriber_wants(subscriber, change.status))
            continue;

        struct message_draft *notice = arena_zalloc(txn->arena, sizeof *notice);

        notice->message = notice_address(txn->arena, parcel, subscriber);
        notice->message.extras = extras_of(txn->arena, &change, subscriber);
        notice->message.fallbacks = fallbacks_of(update, &change, subscriber);
        notice->content = content_of(txn, &update->templates, &change, subscriber);
        notice->draft.creation.id = txn_new_id(txn);
        notice->draft.priority = defaults->priority;
        notice->draft.ttl_ms = defaults->ttl_ms;
        notice->draft.flags = defaults->job_flags;
        list_append(&update->notices, notice);
        if (may_have_been_told(update, parcel))
            list_append(&update->doubtful, notice);
    }
}

void notices_store(const struct parcel_update *update)
{
    if (update->notices.count == 0)
        return;

    struct intake intake = intake_open(update->tracking->messages, update->txn, &update->notices);

    intake_add_or_hold(&intake, &update->notices);
    intake_close(&intake);

    struct db_args ids = db_args_in(update->txn->arena, update->doubtful.count);

    LIST_EACH (struct message_draft, notice, &update->doubtful)
        db_args_add(&ids, db_int(notice->draft.creation.id));
    messages_stop_as_restored(update->tracking->messages, update->txn, ids);
}

/* One status that can be sent is enough: the templates for the others may still be on their way. */
static enum rc check_one(struct parcel_update *update, struct parcel parcel,
                         const struct subscriber *subscriber, struct err *err)
{
    const struct messages *messages = update->tracking->messages;
    struct map *templates = &update->templates;
    struct txn *txn = update->txn;

    for (enum parcel_status status = STATUS_PENDING; status < STATUS_COUNT; status++) {
        if (!subscriber_wants(subscriber, status))
            continue;
        parcel.position = (struct position){ .meaning = meaning_of_status(status) };

        struct status_change change = status_change_of(update, &parcel, NULL);
        struct content content = content_of(txn, templates, &change, subscriber);
        struct message message = notice_address(txn->arena, &parcel, subscriber);
        struct slice html = NO_SLICE;

        message.extras = extras_of(txn->arena, &change, subscriber);
        err_clear(err);
        if (content_apply(messages, txn, templates, &content, &message, &html, err) == RC_OK)
            break;
    }
    return err->rc;
}

static enum rc check_fallbacks(struct parcel_update *update, const struct parcel *parcel,
                               const struct subscriber *first, struct err *err)
{
    for (size_t i = 0; i < first->fallbacks.count; i++) {
        struct subscriber whole = inheriting(first->fallbacks.items[i], first);

        if (check_one(update, *parcel, &whole, err) != RC_OK)
            return err_at(err, "/fallback/%zu%s", i, arena_strdup(update->txn->arena, err->field));
    }
    return RC_OK;
}

enum rc notices_check(struct parcel_update *update, const struct parcel *parcel,
                      const struct list *subscribers, struct err *err)
{
    for (size_t i = 0; i < subscribers->count; i++) {
        if (check_one(update, *parcel, subscribers->items[i], err) != RC_OK ||
            check_fallbacks(update, parcel, subscribers->items[i], err) != RC_OK)
            return err_at(err, "/notify/%zu%s", i, arena_strdup(update->txn->arena, err->field));
    }
    return RC_OK;
}
