/* The tracking page, which a customer opens from a notice. It shows nothing of the recipient. */
#include <glib.h>

#include "base/os/zone.h"
#include "base/text/mask.h"
#include "core/site/html_page.h"
#include "features/tracking/parcels/store.h"
#include "features/tracking/routes/routes.h"

struct page_visit {
    int64_t parcel_id;
    enum language language;
};

struct tracking_page {
    struct html_page html;
    enum language language;
    enum language shop_language;
    const struct parcel *parcel;
    const char *timezone;
};

/* The bar under the status has these steps, on the way to the customer. */
static const enum parcel_status steps[] = {
    STATUS_PICKED_UP,
    STATUS_IN_TRANSIT,
    STATUS_OUT_FOR_DELIVERY,
    STATUS_DELIVERED,
};

static enum rc admit(struct request *request)
{
    const struct tracking *tracking = AS_FEATURE(tracking, request->op.context);
    struct page_visit *visit = NEW_INPUT(page_visit, request);
    bool is_chinese = html_page_prefers_chinese(request, tracking->language == LANGUAGE_ZH);

    visit->language = is_chinese ? LANGUAGE_ZH : LANGUAGE_EN;
    visit->parcel_id = parcel_read_page_link(tracking->site, request);
    if (request->op.err.rc != RC_OK)
        return request->op.err.rc;
    return site_admit_read(tracking->site, request);
}

/* The shop has named its codes in its own language only. */
static const char *name_of(const struct tracking_page *page, const struct meaning *meaning)
{
    if (page->language == page->shop_language)
        return meaning_name(meaning, page->language);
    return status_traits[meaning->status].title[page->language];
}

/* A status that the shop keeps from customers gives way to the latest that they may see. */
static struct meaning shown_meaning(const struct parcel *parcel)
{
    struct meaning shown = meaning_of_status(STATUS_PENDING);

    if (parcel->position.meaning.is_visible)
        return parcel->position.meaning;

    LIST_EACH (struct parcel_event, event, &parcel->events) {
        if (event->meaning.is_visible)
            shown = event->meaning;
    }
    return shown;
}

static void put_steps(const struct tracking_page *page, enum parcel_status status)
{
    if (status == STATUS_RETURNING || status == STATUS_RETURNED ||
        status_traits[status].category == CATEGORY_PROBLEM)
        return;

    buf_add_text(page->html.out, "<ol class=\"steps\" aria-hidden=\"true\">\n");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const struct status_traits *step = &status_traits[steps[i]];

        html_page_put(&page->html, "li", step->rank <= status_traits[status].rank ? "done" : NULL,
                      step->title[page->language]);
    }
    buf_add_text(page->html.out, "</ol>\n");
}

static void put_status(const struct tracking_page *page, const struct meaning *shown,
                       const char *carrier_name)
{
    struct buf *out = page->html.out;
    bool is_problem = status_traits[shown->status].category == CATEGORY_PROBLEM;

    buf_add_text(out, "<section>\n");
    html_page_put(&page->html, "h1", is_problem ? "problem" : NULL, name_of(page, shown));
    html_page_put(&page->html, "p", "dim",
                  arena_printf(out->arena, "%s · %s", carrier_name, page->parcel->number));
    put_steps(page, shown->status);
    buf_add_text(out, "</section>\n");
}

/* A time is the carrier's own, as it is on the carrier's site. */
static const char *time_of(const struct tracking_page *page, const struct parcel_event *event)
{
    struct buf text = buf_in(page->html.out->arena);
    int date_size = (int)strlen("2026-03-01");

    time_format(&text, event->at + zone_offset_ms(page->timezone, event->at));
    if (event->is_bare_date)
        return arena_printf(text.arena, "%.*s", date_size, buf_text(&text));
    return arena_printf(text.arena, "%.*s %.5s", date_size, buf_text(&text),
                        buf_text(&text) + date_size + 1);
}

/* A shorter number may be the code with which the customer picks the parcel up. */
#define PHONE_MIN_DIGITS 10

/* Hides phones, and whatever follows a label for the signer's name or the receiver's address. */
static const char *masked(struct arena *arena, const char *text)
{
    GRegex *personal =
        g_regex_new("(签收人|收件人|收货人|收件地址|收货地址)[:： ]+[^，,。；;】]+", 0, 0, NULL);
    char *replaced = g_regex_replace(personal, text, -1, 0, "\\1：***", 0, NULL);
    const char *result = mask_long_numbers(arena, replaced, PHONE_MIN_DIGITS);

    g_free(replaced);
    g_regex_unref(personal);
    return result;
}

static void put_event(const struct tracking_page *page, const struct parcel_event *event)
{
    struct buf *out = page->html.out;
    const char *when = time_of(page, event);

    if (*event->location != '\0')
        when = arena_printf(out->arena, "%s · %s", when, masked(out->arena, event->location));

    buf_add_text(out, "<li>\n");
    html_page_put(&page->html, "h2", NULL, name_of(page, &event->meaning));
    html_page_put(&page->html, "p", NULL, masked(out->arena, event->description));
    html_page_put(&page->html, "p", "dim", when);
    buf_add_text(out, "</li>\n");
}

static void put_events(const struct tracking_page *page)
{
    const struct list *events = &page->parcel->events;
    struct buf *out = page->html.out;
    size_t shown_count = 0;

    buf_add_text(out, "<section>\n<ol class=\"events\">\n");
    for (size_t i = events->count; i > 0; i--) {
        const struct parcel_event *event = events->items[i - 1];

        if (event->meaning.is_visible) {
            put_event(page, event);
            shown_count++;
        }
    }
    buf_add_text(out, "</ol>\n");

    if (shown_count == 0)
        html_page_put(&page->html, "p", "dim",
                      html_page_pick(&page->html, "暂无物流信息，请稍后再查看。",
                                     "The carrier has no news yet. Please look again later."));
    buf_add_text(out, "</section>\n");
}

static void run_page(struct txn *txn, struct op *op)
{
    const struct tracking *tracking = AS_FEATURE(tracking, op->context);
    const struct page_visit *visit = INPUT_OF(page_visit, op);
    struct list found = parcel_store_fetch(txn, DB_ARGS(db_int(visit->parcel_id)), DB_NO_LOCK);
    struct parcel *parcel = list_first(found);
    struct code_cache cache = code_cache_in(txn);

    if (parcel == NULL) {
        err_set(&op->err, RC_NOT_FOUND, "the parcel has been deleted");
        return;
    }
    parcels_read_event_logs(&cache, &found);
    events_sort(&parcel->events);

    const struct carrier *carrier = code_cache_carrier(&cache, parcel->tenant, parcel->carrier);
    struct meaning shown = shown_meaning(parcel);
    struct tracking_page page = {
        .language = visit->language,
        .shop_language = tracking->language,
        .parcel = parcel,
        .timezone = carrier != NULL ? carrier->timezone : CARRIER_DEFAULT_ZONE,
    };
    bool is_chinese = visit->language == LANGUAGE_ZH;

    page.html = html_page_begin(request_of(op), site_shop(tracking->site, parcel->tenant),
                                is_chinese, is_chinese ? "物流详情" : "Your parcel");
    put_status(&page, &shown, carrier != NULL ? carrier->name : parcel->carrier);
    put_events(&page);
    html_page_end(&page.html);
}

/* A chat app may add its own query to a link, so the route takes any. */
const struct route tracking_page_routes[] = {
    { "GET", "/t/{token}", FOR_ANYONE, .is_public = true, .admit = admit, .kind = OP_READ(run_page),
      .takes_raw_body = true, .write_problem = html_page_write_problem, .urgency = URGENCY_BULK },
    { 0 },
};
