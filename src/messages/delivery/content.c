#include "messages/delivery/content.h"

#include <glib.h>

#include "base/text/text.h"
#include "core/jobs/store/job_store.h"
#include "messages/policy/unsubscribe_link.h"
#include "messages/templates/store.h"
#include "messages/templates/typed_values.h"

/* An edit can commit after a post and yet have an earlier time, since a transaction is dated when
 * it begins, by its own connection's clock. Rendering a message again for nothing does no harm. */
#define CLOCK_MARGIN_MS MINUTE_MS

#define LINK_FAULT \
    "has {{unsubscribe_url}}, which needs the kind \"promotion\" and the setting \"public_url\""

struct content content_read(struct fields *item)
{
    struct content content;

    content.text = fields_text(item, "text", MESSAGE_MAX_TEXT);
    content.html = slice_of(fields_text(item, "html", MESSAGE_MAX_HTML));
    content.subject = fields_text(item, "subject", MESSAGE_MAX_SUBJECT);
    content.template_name = fields_text(item, "template", TEMPLATE_NAME_MAX_SIZE);
    content.params = params_read(item, "params");
    content.payload = fields_raw(item, "payload", MESSAGE_MAX_PAYLOAD);
    if (json_kind(content.payload) == JSON_KIND_NULL)
        content.payload = NO_SLICE;

    if (content.template_name != NULL && (content.text != NULL || content.html.data != NULL))
        fields_refuse(item, "template", "cannot be given together with \"text\" or \"html\"");
    return content;
}

static enum rc refuse(struct err *err, const char *field, const char *fault)
{
    err_set(err, RC_INVALID, "\"%s\" %s", field, fault);
    return err_at(err, "/%s", field);
}

static enum rc check_channel_allows(struct arena *arena, const struct content *content,
                                    enum channel_id channel, struct err *err)
{
    size_t max_text = channels[channel]->max_text;

    if (content->html.data != NULL && !channels[channel]->has_html)
        return refuse(err, "html", "is only for the channel email");
    if (content->payload.data != NULL && !channels[channel]->has_payload)
        return refuse(err, "payload", "is only for the channel webhook");
    if (content->subject != NULL && !channels[channel]->has_subject)
        return refuse(err, "subject",
                      arena_printf(arena, "is not for the channel %s", channel_names[channel]));
    if (slice_of(content->text).size > max_text) {
        return refuse(err, "text",
                      arena_printf(arena, "exceeds the limit of %zu bytes for the channel %s",
                                   max_text, channel_names[channel]));
    }
    return RC_OK;
}

static void merge(const struct content *content, struct message *message, struct slice *html)
{
    if (content->text != NULL || content->html.data != NULL) {
        message->template_name = NULL;
        message->body = content->text;
        if (!channel_of(message)->has_payload) {
            *html = content->html;
            message->params = NULL;
        }
    }
    if (content->payload.data != NULL)
        *html = content->payload;
    if (content->template_name != NULL)
        message->template_name = content->template_name;
    if (content->params != NULL)
        message->params = content->params;
    if (content->subject != NULL) {
        message->subject = content->subject;
        message->has_own_subject = true;
    }
}

static enum rc check_complete(const struct message *message, struct slice html, struct err *err)
{
    bool has_template = message->template_name != NULL;
    const struct channel *channel = channel_of(message);
    bool has_content = message->body != NULL || html.size > 0 ||
                       (channel->has_payload && message->params != NULL) ||
                       (channel->has_vendor_templates && has_template);

    if (channel->has_typed_values && !has_template)
        return refuse(err, "template", "is required, as WeChat sends only its own templates");
    if (message->params != NULL && !has_template && !channel->has_payload)
        return refuse(err, "params", "can be used only with a \"template\"");
    if (!has_content && has_template)
        return refuse(err, "template", "has no text, which this channel needs");
    if (!has_content)
        return refuse(err, "text", "is required, unless you give a \"template\"");
    if (channel->needs_subject && message->subject == NULL)
        return refuse(err, "subject", "is required for an e-mail, here or in its template");
    return RC_OK;
}

static const struct provider *first_allowed(const struct list *providers, const char *only_name)
{
    LIST_EACH (struct provider, provider, providers) {
        if (only_name == NULL || text_is(only_name, provider->name))
            return provider;
    }
    return NULL;
}

static enum rc explain_no_provider(const struct list *providers, const struct message *message,
                                   struct err *err)
{
    const struct provider *first = first_allowed(providers, message->only_provider);

    if (first == NULL) {
        return err_coded(
            err, RC_CONFLICT, "no_provider",
            message->only_provider == NULL
                ? "no provider in the settings serves the tenant %s on the channel %s"
                : "no provider of this name in the settings serves the tenant %s on the channel %s",
            message->tenant, channel_names[message->channel]);
    }

    const char *fault = provider_extras_fault(providers->arena, first, message);

    if (fault != NULL)
        return err_coded(err, RC_CONFLICT, "no_provider", "the provider %s %s", first->name, fault);
    if (!provider_reaches(first, message->recipient)) {
        err_coded(err, RC_CONFLICT, "no_provider",
                  "the provider %s sends only to mainland China, and no other provider can send "
                  "the message",
                  first->name);
        return err_at(err, "/to");
    }
    if (first->type->takes_only_text) {
        err_coded(err, RC_CONFLICT, "no_provider",
                  "the provider %s needs a template that has a \"text\"", first->name);
        return err_at(err, "/template");
    }
    if (provider_may_misread_number(first, message->recipient)) {
        err_coded(err, RC_CONFLICT, "no_provider",
                  "the provider %s could mistake this number for one in mainland China, and no "
                  "other provider can send the message",
                  first->name);
        return err_at(err, "/to");
    }

    err_coded(err, RC_CONFLICT, "no_provider",
              "no provider can send this content: give a \"template\" that has the vendor's "
              "template id, as in \"providers\": {\"%s\": {\"id\": \"...\"}}",
              first->name);
    return err_at(err, "/template");
}

static enum rc check_typed_values(struct arena *arena, const struct message *message,
                                  const struct template *template, const char *provider,
                                  struct err *err)
{
    if (template_vendor_id(arena, template, provider) == NULL ||
        extras_parse(arena, message->extras).cuts_values)
        return RC_OK;

    struct list params = params_list(arena, message->params);
    struct list values = template_vendor_params(arena, template, provider, &params).params;

    LIST_EACH (struct text_pair, value, &values) {
        const char *fault = typed_value_fault(arena, value);

        if (fault != NULL) {
            err_set(err, RC_INVALID, "the value for %s %s", value->name, fault);
            return err_at(err, "/params");
        }
    }
    return RC_OK;
}

const struct provider *content_provider(const struct messages *messages, struct arena *arena,
                                        const struct message *message,
                                        const struct template *template)
{
    struct list providers =
        message_settings_providers(messages->settings, arena, message->tenant, message->channel);

    LIST_EACH (struct provider, provider, &providers) {
        if (provider_can_send(arena, provider, message, template))
            return provider;
    }
    return NULL;
}

/* It also counts the segments, as the first provider that can send the message would. */
static enum rc check_provider(const struct messages *messages, struct arena *arena,
                              struct message *message, const struct template *template,
                              struct err *err)
{
    const struct provider *provider = content_provider(messages, arena, message, template);

    if (provider == NULL) {
        struct list providers = message_settings_providers(messages->settings, arena,
                                                           message->tenant, message->channel);

        return explain_no_provider(&providers, message, err);
    }

    message->segments = provider_count_segments(arena, provider, message);
    if (channel_of(message)->has_typed_values)
        return check_typed_values(arena, message, template, provider->name, err);
    return RC_OK;
}

static enum rc add_unsubscribe_url(const struct site *site, struct arena *arena,
                                   const struct template *template, struct message *message,
                                   struct err *err)
{
    struct list fields = template_fields(arena, template, message->channel);

    if (!g_strv_contains(list_slots(&fields), UNSUBSCRIBE_FIELD))
        return RC_OK;

    struct list params = params_list(arena, message->params);
    const char *url = unsubscribe_link_for(site, arena, message);

    if (params_find(&params, slice_of(UNSUBSCRIBE_FIELD)) != NULL)
        return RC_OK;
    if (url == NULL)
        return refuse(err, "template", LINK_FAULT);

    params_add(&params, UNSUBSCRIBE_FIELD, url);
    message->params = params_json(arena, &params);
    return RC_OK;
}

/* A promotion that has no template may still have the link in its text. */
static enum rc fill_unsubscribe_url(const struct site *site, struct arena *arena,
                                    struct message *message, struct slice *html, struct err *err)
{
    const char *mark = "{{" UNSUBSCRIBE_FIELD "}}";
    bool is_in_text = message->body != NULL && strstr(message->body, mark) != NULL;
    bool is_in_html = channel_of(message)->has_html && html->size > 0 &&
                      memmem(html->data, html->size, mark, strlen(mark)) != NULL;

    if (!is_in_text && !is_in_html)
        return RC_OK;

    const char *url = unsubscribe_link_for(site, arena, message);

    if (url == NULL)
        return refuse(err, is_in_text ? "text" : "html", LINK_FAULT);
    if (is_in_text)
        message->body = text_replace(arena, message->body, mark, url);
    if (is_in_html)
        *html = slice_of(text_replace(arena, arena_text(arena, *html), mark, url));
    return RC_OK;
}

enum rc content_render(const struct messages *messages, struct arena *arena,
                       const struct template *template, struct message *message, struct slice *html,
                       struct err *err)
{
    const struct site *site = messages->node->site;

    if (template != NULL && template->is_promotion && message->kind != KIND_PROMOTION)
        return refuse(err, "template", "is only for promotions; give the kind \"promotion\"");
    if (template != NULL && !message->has_own_subject)
        message->subject = NULL;
    if (template != NULL && (add_unsubscribe_url(site, arena, template, message, err) != RC_OK ||
                             template_render(arena, template, message, html, err) != RC_OK))
        return err->rc;
    if (message->template_name == NULL && message->kind == KIND_PROMOTION &&
        fill_unsubscribe_url(site, arena, message, html, err) != RC_OK)
        return err->rc;
    if (check_complete(message, *html, err) != RC_OK)
        return err->rc;
    return check_provider(messages, arena, message, template, err);
}

enum rc content_apply(const struct messages *messages, struct txn *txn, struct map *templates,
                      const struct content *content, struct message *message, struct slice *html,
                      struct err *err)
{
    if (check_channel_allows(txn->arena, content, message->channel, err) != RC_OK)
        return err->rc;
    merge(content, message, html);

    const char *name = message->template_name;
    const struct template *template =
        template_store_find_cached(txn, templates, message->tenant, name);

    /* A message whose template has been deleted can still go out as it was rendered. */
    if (name != NULL && template == NULL &&
        (content->template_name != NULL || content->params != NULL)) {
        err_coded(err, RC_INVALID, "unknown_template", "there is no template %s", name);
        return err_at(err, "/template");
    }

    return content_render(messages, txn->arena, template, message, html, err);
}

enum rc content_edit(const struct messages *messages, struct txn *txn, struct map *templates,
                     const struct content *content, struct message *message, struct err *err)
{
    struct job *job = message->job;
    struct list only = list_of(txn->arena, job);
    struct message edited = *message;

    job_store_load_payloads(txn, &only);

    struct slice html = job->payload;

    if (content_apply(messages, txn, templates, content, &edited, &html, err) != RC_OK)
        return err->rc;
    if (!slice_equal(html, job->payload))
        job_store_replace_payload(txn, job, html.data == NULL ? slice_of("") : html);
    *message = edited;
    return RC_OK;
}

static bool is_outdated(struct txn *txn, struct map *templates, const struct message *message)
{
    const struct job *stored = message->job->original;

    if (message->kind == KIND_CODE || stored->state != JOB_WAITING || stored->attempt > 0 ||
        stored->error_class == CLASS_UNKNOWN)
        return false;

    const struct template *template =
        template_store_find_cached(txn, templates, message->tenant, message->template_name);

    /* A notice keeps its content if a template for promotions has taken its template's name. */
    if (template != NULL && template->is_promotion && message->kind != KIND_PROMOTION)
        return false;
    return template != NULL && template->updated_at + CLOCK_MARGIN_MS >= stored->created_at;
}

bool content_refresh(const struct messages *messages, struct txn *txn, struct map *templates,
                     struct message *message)
{
    struct err err = { .rc = RC_OK };

    if (!is_outdated(txn, templates, message) ||
        content_edit(messages, txn, templates, &(struct content){ 0 }, message, &err) == RC_OK)
        return true;
    job_refuse(message->job, moment_of(txn), CLASS_CONTENT,
               arena_printf(txn->arena, "it no longer fits its template: %s", err.detail));
    return false;
}

void content_preview(const struct messages *messages, struct txn *txn, struct list shown)
{
    struct map templates = map_in(txn->arena);

    LIST_EACH (struct message, message, &shown) {
        struct message edited = *message;
        struct slice html = message->job->payload;
        struct err err = { .rc = RC_OK };

        if (is_outdated(txn, &templates, message) &&
            content_apply(messages, txn, &templates, &(struct content){ 0 }, &edited, &html,
                          &err) == RC_OK)
            *message = edited;
    }
}
