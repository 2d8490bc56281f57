/* These routes let a customer stop promotions, as RFC 8058 describes. Scanners of links send a GET,
 * so that only shows a button. */
#include "base/json/write.h"
#include "base/text/text.h"
#include "core/jobs/events.h"
#include "core/site/html_page.h"
#include "messages/channels/recipient.h"
#include "messages/policy/suppressions.h"
#include "messages/policy/unsubscribe_link.h"
#include "messages/routes/routes.h"

/* It is stored, as the actor of an opt-out. */
#define BY_LINK "unsubscribe link"

struct unsubscription {
    struct unsubscribe_link link;
    bool is_chinese;
};

static enum rc admit(struct request *request)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    struct unsubscription *input = NEW_INPUT(unsubscription, request);

    input->is_chinese =
        html_page_prefers_chinese(request, text_is(messages->settings->default_country, "86"));
    return unsubscribe_link_read(messages->node->site, request, &input->link);
}

static struct html_page begin_page(struct request *request, const char *chinese_title,
                                   const char *english_title)
{
    const struct messages *messages = AS_FEATURE(messages, request->op.context);
    const struct unsubscription *input = INPUT_OF(unsubscription, &request->op);
    const char *title = input->is_chinese ? chinese_title : english_title;
    struct html_page page = html_page_begin(
        request, site_shop(messages->node->site, input->link.tenant), input->is_chinese, title);

    buf_add_text(page.out, "<section>\n");
    html_page_put(&page, "h1", NULL, title);
    html_page_put(&page, "p", "dim", recipient_shown(request->arena, input->link.recipient, true));
    return page;
}

static void show_button(struct request *request, struct fields *none)
{
    struct html_page page = begin_page(request, "退订推广信息", "Unsubscribe from promotions");

    (void)none;
    html_page_put(&page, "p", NULL,
                  html_page_pick(&page, "退订后，您仍会收到订单通知和验证码。",
                                 "You will still get notices about your orders, and login codes."));
    buf_add_text(page.out,
                 "<form method=\"post\">\n"
                 "<input type=\"hidden\" name=\"List-Unsubscribe\" value=\"One-Click\">\n");
    html_page_put(&page, "button", NULL, html_page_pick(&page, "确认退订", "Unsubscribe"));
    buf_add_text(page.out, "</form>\n</section>\n");
    html_page_end(&page);
}

static void make_event(struct jobs *jobs, struct txn *txn, const struct unsubscribe_link *link)
{
    struct list events = list_in(txn->arena);
    struct buf data = buf_in(txn->arena);

    json_begin_object(&data, NULL);
    json_put_text(&data, "channel", channel_names[recipient_channel(link->recipient)]);
    json_put_text(&data, "to", recipient_shown(txn->arena, link->recipient, false));
    json_put_time(&data, "at", txn->now_ms);
    json_end_object(&data);

    events_make(jobs, txn, &events,
                (struct event){ link->tenant, UNSUBSCRIBED_EVENT, NULL, buf_slice(&data),
                                link->recipient });
    jobs_save(jobs, txn, &events);
}

static bool has_used_link(struct txn *txn, const struct unsubscribe_link *link)
{
    const struct suppression *suppression =
        suppressions_find(txn, link->tenant, link->recipient, DB_LOCK);
    const struct suppression_cause *opt_out =
        suppression == NULL ? NULL : suppression_cause_of(suppression, SUPPRESSION_OPT_OUT);

    return opt_out != NULL && text_is(opt_out->actor, BY_LINK);
}

static void run_unsubscribe(struct txn *txn, struct op *op)
{
    const struct messages *messages = AS_FEATURE(messages, op->context);
    const struct unsubscribe_link *link = &INPUT_OF(unsubscription, op)->link;
    struct suppression_cause cause = { .kind = SUPPRESSION_OPT_OUT, .actor = BY_LINK };

    if (!has_used_link(txn, link)) {
        suppressions_add(txn, link->tenant, link->recipient, cause);
        make_event(messages->jobs, txn, link);
    }

    struct html_page page = begin_page(request_of(op), "已退订", "You are unsubscribed");

    html_page_put(&page, "p", NULL,
                  html_page_pick(&page, "我们不会再向您发送推广信息。",
                                 "We will send you no more promotions."));
    buf_add_text(page.out, "</section>\n");
    html_page_end(&page);
}

/* A mail provider may not try again, so overload never refuses its POST. */
const struct route unsubscribe_routes[] = {
    { "GET", "/u/{token}", FOR_ANYONE, .is_public = true, .admit = admit, .read = show_button,
      .takes_raw_body = true, .write_problem = html_page_write_problem },
    { "POST", "/u/{token}", FOR_ANYONE, .is_public = true, .admit = admit,
      .kind = OP_WRITE(run_unsubscribe), .takes_raw_body = true,
      .write_problem = html_page_write_problem, .urgency = URGENCY_VITAL },
    { 0 },
};
