#include "base/text/text.h"
#include "features/tracking/updates/updates.h"
#include "messages/intake/intake.h"
#include "messages/templates/store.h"

/* What a notice says, whoever gets it. */
struct status_change {
    const struct parcel *parcel;
    enum language language;
    enum parcel_status status;
    const char *status_name;
    const char *carrier_name;
    const char *location; /* these two may be empty */
    const char *page;
};

static struct status_change status_change_of(const struct parcel_update *parcel_update,
                                             const struct parcel *parcel,
                                             const struct carrier *carrier)
{
    enum language language = parcel_update->tracking->settings->language;
    const struct position *position = &parcel->position;

    return (struct status_change){
        .parcel = parcel,
        .language = language,
        .status = position->meaning.status,
        .status_name = meaning_name(&position->meaning, language),
        .carrier_name = carrier != NULL ? carrier->name : parcel->carrier,
        .location = position->cause != NULL ? position->cause->location : "",
        .page = text_or(carrier_page(parcel_update->txn->arena, carrier, parcel->number), ""),
    };
}

/* The subscriber's own come first, and win. */
static const char *params_of(struct arena *arena, const struct status_change *status_change,
                             const struct subscriber *subscriber)
{
    const struct parcel *parcel = status_change->parcel;
    struct list params = params_list(arena, subscriber->params);
    const struct text_pair given[] = {
        { "number", parcel->number },
        { "carrier", status_change->carrier_name },
        { "status", status_names[status_change->status] },
        { "status_name", status_change->status_name },
        { "location", status_change->location },
        { "reference", text_or(parcel->reference, "") },
        { "tracking_url", status_change->page },
    };

    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (params_find(&params, slice_of(given[i].name)) == NULL)
            list_append(&params, &given[i]);
    }
    return params_json(arena, &params);
}

static const char *usual_subject(struct arena *arena, const struct status_change *status_change)
{
    const char *number = status_change->parcel->number;

    if (status_change->language == LANGUAGE_ZH)
        return arena_printf(arena, "您的包裹 %s：%s", number, status_change->status_name);
    return arena_printf(arena, "Your parcel %s: %s", number, status_change->status_name);
}

static const char *usual_text(struct arena *arena, const struct status_change *status_change)
{
    bool is_chinese = status_change->language == LANGUAGE_ZH;
    struct buf text = buf_in(arena);

    buf_printf(&text, is_chinese ? "您的包裹 %s（%s）：%s" : "Your parcel %s (%s): %s",
               status_change->parcel->number, status_change->carrier_name,
               status_change->status_name);
    if (*status_change->location != '\0')
        buf_printf(&text, is_chinese ? "，%s" : ", %s", status_change->location);
    buf_add_text(&text, is_chinese ? "。" : ".");
    if (*status_change->page != '\0')
        buf_printf(&text, " %s", status_change->page);
    return buf_text(&text);
}

/* The subscriber's own; or else the one for the status, if it has words for the channel. */
static const char *choose_template(struct txn *txn, struct map *templates,
                                   const struct status_change *status_change,
                                   const struct subscriber *subscriber)
{
    if (subscriber->template_name != NULL)
        return subscriber->template_name;

    const char *name = arena_printf(txn->arena, "parcel.%s", status_names[status_change->status]);
    const struct template *template =
        template_store_recall(txn, templates, status_change->parcel->tenant, name);

    if (template == NULL)
        return NULL;
    if (template->body != NULL)
        return name;
    if (channels[subscriber->channel]->has_vendor_templates && template->providers != NULL)
        return name;
    return channels[subscriber->channel]->has_html && template->html != NULL ? name : NULL;
}

static struct content word(struct txn *txn, struct map *templates,
                           const struct status_change *status_change,
                           const struct subscriber *subscriber)
{
    struct content content = { .template_name =
                                   choose_template(txn, templates, status_change, subscriber) };
    const struct template *template =
        template_store_recall(txn, templates, status_change->parcel->tenant, content.template_name);

    if (content.template_name != NULL || channels[subscriber->channel]->has_payload)
        content.params = params_of(txn->arena, status_change, subscriber);
    if (content.template_name == NULL)
        content.text = usual_text(txn->arena, status_change);
    if (channels[subscriber->channel]->has_subject &&
        (template == NULL || template->subject == NULL))
        content.subject = usual_subject(txn->arena, status_change);
    return content;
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

void notices_draft(struct parcel_update *parcel_update, const struct parcel *parcel)
{
    struct txn *txn = parcel_update->txn;
    const struct carrier *carrier =
        code_cache_carrier(&parcel_update->code_cache, parcel->tenant, parcel->carrier);
    struct list subscribers = subscribers_parse(txn->arena, parcel->subscribers);
    struct status_change status_change = status_change_of(parcel_update, parcel, carrier);
    const struct kind_defaults *defaults = &kind_defaults[KIND_NOTICE];

    LIST_EACH (struct subscriber, subscriber, &subscribers) {
        if (!subscriber_wants(subscriber, status_change.status))
            continue;

        struct message_draft *asked = arena_zalloc(txn->arena, sizeof *asked);

        asked->message = notice_address(txn->arena, parcel, subscriber);
        asked->content = word(txn, &parcel_update->templates, &status_change, subscriber);
        asked->draft.creation.id = txn_new_id(txn);
        asked->draft.priority = defaults->priority;
        asked->draft.ttl_ms = defaults->ttl_ms;
        asked->draft.flags = defaults->job_flags;
        list_append(&parcel_update->notices, asked);
    }
}

void notices_store(const struct parcel_update *parcel_update)
{
    if (parcel_update->notices.count == 0)
        return;

    struct intake intake =
        intake_open(parcel_update->tracking->messages, parcel_update->txn, &parcel_update->notices);

    intake_add_regardless(&intake, &parcel_update->notices);
    intake_close(&intake);
}

/* One status that can be sent is enough: the templates for the others may still be on their way. */
static enum rc check_one(struct parcel_update *parcel_update, struct parcel parcel,
                         const struct subscriber *subscriber, struct err *err)
{
    const struct messages *messages = parcel_update->tracking->messages;
    struct map *templates = &parcel_update->templates;
    struct txn *txn = parcel_update->txn;

    for (enum parcel_status status = STATUS_PENDING; status < STATUS_COUNT; status++) {
        if (!subscriber_wants(subscriber, status))
            continue;
        parcel.position = (struct position){ .meaning = meaning_of_status(status) };

        struct status_change status_change = status_change_of(parcel_update, &parcel, NULL);
        struct content content = word(txn, templates, &status_change, subscriber);
        struct message message = notice_address(txn->arena, &parcel, subscriber);
        struct slice html = NO_SLICE;

        err_clear(err);
        if (content_apply(messages, txn, templates, &content, &message, &html, err) == RC_OK)
            break;
    }
    return err->rc;
}

enum rc notices_check(struct parcel_update *parcel_update, const struct parcel *parcel,
                      const struct list *subscribers, struct err *err)
{
    for (size_t i = 0; i < subscribers->count; i++) {
        if (check_one(parcel_update, *parcel, subscribers->items[i], err) != RC_OK)
            return err_at(err, "/notify/%zu%s", i,
                          arena_strdup(parcel_update->txn->arena, err->field));
    }
    return RC_OK;
}
