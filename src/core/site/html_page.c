#include "core/site/html_page.h"

#include "base/json/scan.h"
#include "base/text/text.h"
#include "core/api/customer_errors.h"

/* A link is a secret, so no other site may learn it, and no search engine may list it. */
static const struct text_pair headers[] = {
    { "Content-Security-Policy",
      "default-src 'none'; style-src 'unsafe-inline'; img-src https: http:; form-action 'self'; "
      "base-uri 'none'" },
    { "Referrer-Policy", "no-referrer" },
    { "X-Robots-Tag", "noindex" },
    { "Cache-Control", "no-store" },
    { 0 },
};

static const char style[] =
    ":root { --page: #f3f4f6; --card: #fff; --ink: #1b1f24; --dim: #5f6773; --line: #d9dde3;"
    " --accent: #0a7a4b; --warn: #b45309; color-scheme: light dark }\n"
    "@media (prefers-color-scheme: dark) { :root { --page: #111315; --card: #1d2024;"
    " --ink: #eceef1; --dim: #a0a7b1; --line: #3a3f46; --accent: #3ecf8e; --warn: #f5a524 } }\n"
    "* { box-sizing: border-box; margin: 0; padding: 0 }\n"
    "body { max-width: 34rem; margin: auto; padding: 0 .75rem 2rem; background: var(--page);"
    " color: var(--ink); overflow-wrap: anywhere;"
    " font: 16px/1.5 system-ui, -apple-system, 'PingFang SC', 'Microsoft YaHei', sans-serif }\n"
    "a { color: inherit }\n"
    "header { padding: 1rem .25rem; font-weight: 600 }\n"
    "header > * { display: flex; align-items: center; text-decoration: none }\n"
    "header img { max-width: 8rem; height: 2rem; margin-right: .6rem; object-fit: contain }\n"
    "section { margin-bottom: .75rem; padding: 1.25rem; border-radius: .75rem;"
    " background: var(--card) }\n"
    "h1 { margin-bottom: .25rem; font-size: 1.5rem; line-height: 1.3 }\n"
    "h2 { font-size: 1rem }\n"
    "footer { text-align: center }\n"
    "footer a { display: inline-block; padding: .75rem }\n"
    "footer, .dim { color: var(--dim); font-size: .875rem }\n"
    ".problem { color: var(--warn) }\n"
    "button { width: 100%; margin-top: 1.25rem; padding: .75rem; border: 0; border-radius: .5rem;"
    " background: var(--accent); color: var(--card); font: inherit; font-weight: 600 }\n"
    "ol { list-style: none }\n"
    ".steps { display: flex; margin-top: 1.25rem; color: var(--dim); font-size: .75rem }\n"
    ".steps li { flex: 1; margin-right: .25rem; padding-top: .4rem;"
    " border-top: .25rem solid var(--line) }\n"
    ".steps .done { border-color: var(--accent); color: var(--ink) }\n"
    ".events li { position: relative; margin-left: .3rem; padding: 0 0 1.25rem 1.25rem;"
    " border-left: 2px solid var(--line) }\n"
    ".events li:last-child { padding-bottom: 0; border-color: transparent }\n"
    ".events li::before { content: ''; position: absolute; top: 0; left: -7px; width: 12px;"
    " height: 12px; border-radius: 50%; background: var(--line) }\n"
    ".events li:first-child::before { background: var(--accent) }\n"
    ".events h2 { position: relative; top: -.375rem; margin-bottom: -.375rem }\n";

bool html_page_prefers_chinese(const struct request *request, bool fallback)
{
    const char *asked = json_find_text(request->arena, request->query, "/lang");

    if (asked == NULL && request->header != NULL)
        asked = request->header(request, "Accept-Language");
    return asked == NULL || text_is(asked, "*") ? fallback : customer_prefers_chinese(asked);
}

static const char *escaped(const struct html_page *page, const char *text)
{
    return text_escape_markup(page->out->arena, text, "&<>\"'");
}

void html_page_put(const struct html_page *page, const char *tag, const char *class,
                   const char *text)
{
    if (text == NULL || *text == '\0')
        return;

    buf_printf(page->out, "<%s", tag);
    if (class != NULL)
        buf_printf(page->out, " class=\"%s\"", class);
    buf_printf(page->out, ">%s</%s>\n", escaped(page, text), tag);
}

static void put_shop(const struct html_page *page, const struct shop *shop)
{
    if (shop->url != NULL)
        buf_printf(page->out, "<a href=\"%s\">", escaped(page, shop->url));
    else
        buf_add_text(page->out, "<p>");
    if (shop->logo_url != NULL)
        buf_printf(page->out, "<img src=\"%s\" alt=\"\">", escaped(page, shop->logo_url));
    buf_printf(page->out, "%s</%s>", escaped(page, shop->name), shop->url != NULL ? "a" : "p");
}

struct html_page html_page_begin(struct request *request, const struct shop *shop, bool is_chinese,
                                 const char *title)
{
    struct html_page page = { &request->op.reply, is_chinese };

    request->reply_type = "text/html; charset=utf-8";
    request->reply_headers = headers;
    buf_printf(page.out,
               "<!doctype html>\n<html lang=\"%s\">\n<meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<meta name=\"format-detection\" content=\"telephone=no\">\n<style>\n%s</style>\n",
               html_page_pick(&page, "zh-CN", "en"), style);
    html_page_put(&page, "title", NULL, title);

    buf_add_text(page.out, "<header>");
    if (shop != NULL && shop->name != NULL)
        put_shop(&page, shop);
    buf_add_text(page.out, "</header>\n<main>\n");
    return page;
}

void html_page_end(const struct html_page *page)
{
    const char *other = html_page_pick(page, "en", "zh");

    buf_printf(page->out, "</main>\n<footer><a href=\"?lang=%s\" lang=\"%s\">%s</a></footer>\n",
               other, other, html_page_pick(page, "English", "中文"));
}

void html_page_write_problem(struct request *request)
{
    static const char *const texts[][2][2] = {
        { { "Please try again shortly", "This page is busy at the moment." },
          { "请稍后再试", "当前访问较多，请稍后刷新页面。" } },
        { { "This link does not work", "It may be incomplete, or it may have expired." },
          { "链接无效", "链接可能不完整，或者已经过期。" } },
    };
    bool is_chinese = html_page_prefers_chinese(request, true);
    const char *const *text = texts[request->op.err.rc == RC_NOT_FOUND][is_chinese];
    struct html_page page = html_page_begin(request, NULL, is_chinese, text[0]);

    buf_add_text(page.out, "<section>\n");
    html_page_put(&page, "h1", NULL, text[0]);
    html_page_put(&page, "p", NULL, text[1]);
    buf_add_text(page.out, "</section>\n");
    html_page_end(&page);
}
