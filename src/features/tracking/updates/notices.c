#include "features/tracking/updates/notices.h"

#include "features/tracking/parcels/subscribers.h"
#include "messages/intake/intake.h"
#include "messages/templates/store.h"

/* What a notice says, whoever gets it. */
struct news {
    const struct parcel *parcel;
    enum language language;
    enum parcel_status status;
    const char *status_name;
    const char *carrier_name;
    const char *location; /* these two may be empty */
    const char *page;
};

static struct news news_of(const struct tracking *tracking, struct arena *arena,
                           const struct parcel *parcel, const struct carrier *carrier)
{
    const struct position *position = &parcel->position;
    const char *page = carrier_page(arena, carrier, parcel->number);

    return (struct news){
        .parcel = parcel,
        .language = tracking->settings->language,
        .status = position->meaning.status,
        .status_name = meaning_name(&position->meaning, tracking->settings->language),
        .carrier_name = carrier != NULL ? carrier->name : parcel->carrier,
        .location = position->cause != NULL ? position->cause->location : "",
        .page = page != NULL ? page : "",
    };
}

/* The subscriber's own come first, and win. */
static const char *params_of(struct arena *arena, const struct news *news,
                             const struct subscriber *subscriber)
{
    const struct parcel *parcel = news->parcel;
    struct list params = params_list(arena, subscriber->params);
    const struct text_pair given[] = {
        { "number", parcel->number },
        { "carrier", news->carrier_name },
        { "status", status_names[news->status] },
        { "status_name", news->status_name },
        { "location", news->location },
        { "reference", parcel->reference != NULL ? parcel->reference : "" },
        { "tracking_url", news->page },
    };

    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (params_find(&params, slice_of(given[i].name)) == NULL)
            list_append(&params, &given[i]);
    }
    return params_json(arena, &params);
}

static const char *usual_subject(struct arena *arena, const struct news *news)
{
    const char *number = news->parcel->number;

    if (news->language == LANGUAGE_ZH)
        return arena_printf(arena, "您的包裹 %s：%s", number, news->status_name);
    return arena_printf(arena, "Your parcel %s: %s", number, news->status_name);
}

static const char *usual_text(struct arena *arena, const struct news *news)
{
    bool is_chinese = news->language == LANGUAGE_ZH;
    struct buf text = buf_in(arena);

    buf_printf(&text, is_chinese ? "您的包裹 %s（%s）：%s" : "Your parcel %s (%s): %s",
               news->parcel->number, news->carrier_name, news->status_name);
    if (*news->location != '\0')
        buf_printf(&text, is_chinese ? "，%s" : ", %s", news->location);
    buf_add_text(&text, is_chinese ? "。" : ".");
    if (*news->page != '\0')
        buf_printf(&text, " %s", news->page);
    return buf_text(&text);
}

/* The subscriber's own; or else the one for the status, if it has words for the channel. */
static const char *choose_template(struct txn *txn, struct map *templates, const struct news *news,
                                   const struct subscriber *subscriber)
{
    if (subscriber->template_name != NULL)
        return subscriber->template_name;

    const char *name = arena_printf(txn->arena, "parcel.%s", status_names[news->status]);
    const struct template *template =
        template_store_recall(txn, templates, news->parcel->tenant, name);

    if (template == NULL)
        return NULL;
    if (template->body != NULL)
        return name;
    if (channels[subscriber->channel]->has_vendor_templates && template->providers != NULL)
        return name;
    return channels[subscriber->channel]->has_html && template->html != NULL ? name : NULL;
}

static struct wording word(struct txn *txn, struct map *templates, const struct news *news,
                           const struct subscriber *subscriber)
{
    struct wording wording = { .template_name = choose_template(txn, templates, news, subscriber) };
    const struct template *template =
        template_store_recall(txn, templates, news->parcel->tenant, wording.template_name);

    if (wording.template_name != NULL || channels[subscriber->channel]->has_payload)
        wording.params = params_of(txn->arena, news, subscriber);
    if (wording.template_name == NULL)
        wording.text = usual_text(txn->arena, news);
    if (channels[subscriber->channel]->has_subject &&
        (template == NULL || template->subject == NULL))
        wording.subject = usual_subject(txn->arena, news);
    return wording;
}

struct message notice_address(struct arena *arena, const struct parcel *parcel,
                              const struct subscriber *subscriber)
{
    return (struct message){
        .tenant = parcel->tenant,
        .channel = subscriber->channel,
        .kind = KIND_NOTICE,
        .recipient = subscriber->recipient,
        .reference = parcel->reference != NULL ? parcel->reference : parcel->number,
        .topic = arena_printf(arena, "parcels/%s/%s", parcel->carrier, parcel->number),
    };
}

void notices_draft(const struct tracking *tracking, struct txn *txn, const struct parcel *parcel,
                   const struct carrier *carrier, struct map *templates, struct list *drafts)
{
    struct list subscribers = subscribers_parse(txn->arena, parcel->subscribers);
    struct news news = news_of(tracking, txn->arena, parcel, carrier);
    const struct kind_defaults *defaults = &kind_defaults[KIND_NOTICE];

    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (!subscriber_wants(subscriber, news.status))
            continue;

        struct message_draft *asked = arena_zalloc(txn->arena, sizeof *asked);

        asked->message = notice_address(txn->arena, parcel, subscriber);
        asked->wording = word(txn, templates, &news, subscriber);
        asked->draft.creation.id = txn_new_id(txn);
        asked->draft.priority = defaults->priority;
        asked->draft.ttl_ms = defaults->ttl_ms;
        asked->draft.flags = defaults->job_flags;
        list_append(drafts, asked);
    }
}

void notices_store(const struct tracking *tracking, struct txn *txn, const struct list *drafts)
{
    if (drafts->count == 0)
        return;

    struct intake intake = intake_open(tracking->messages, txn, drafts);

    intake_add_regardless(&intake, drafts);
    intake_close(&intake);
}

/* One status that can be sent is enough: the templates for the others may still be on their way. */
static enum rc check_one(const struct tracking *tracking, struct txn *txn, struct map *templates,
                         struct parcel parcel, const struct subscriber *subscriber, struct err *err)
{
    for (enum parcel_status status = STATUS_PENDING; status < STATUS_COUNT; status++) {
        if (!subscriber_wants(subscriber, status))
            continue;
        parcel.position = (struct position){ .meaning = meaning_of_status(status) };

        struct news news = news_of(tracking, txn->arena, &parcel, NULL);
        struct wording wording = word(txn, templates, &news, subscriber);
        struct message message = notice_address(txn->arena, &parcel, subscriber);
        struct slice html = NO_SLICE;

        err_clear(err);
        if (wording_apply(tracking->messages, txn, templates, &wording, &message, &html, err) ==
            RC_OK)
            break;
    }
    return err->rc;
}

enum rc notices_check(const struct tracking *tracking, struct txn *txn, const struct parcel *parcel,
                      const struct list *subscribers, struct map *templates, struct err *err)
{
    for (size_t i = 0; i < subscribers->count; i++) {
        if (check_one(tracking, txn, templates, *parcel, subscribers->items[i], err) != RC_OK)
            return err_at(err, "/notify/%zu%s", i, arena_strdup(txn->arena, err->field));
    }
    return RC_OK;
}
