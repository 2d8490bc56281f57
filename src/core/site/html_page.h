/* html_page.h - writes a page for customers. It has no script, and is made for a phone. One thread
 * at a time. */
#ifndef CORE_SITE_HTML_PAGE_H
#define CORE_SITE_HTML_PAGE_H

#include "core/site/site.h"

struct html_page {
    struct buf *out;
    bool is_chinese;
};

/* Returns whether the visitor reads Chinese, by `lang` in the query or else by the browser's own
 * setting. The transport's thread calls it. */
bool html_page_prefers_chinese(const struct request *request, bool fallback);

/* Starts the reply, up to and with the shop's name. `shop` may be NULL. */
struct html_page html_page_begin(struct request *request, const struct shop *shop, bool is_chinese,
                                 const char *title);
void html_page_end(const struct html_page *page);

static inline const char *html_page_pick(const struct html_page *page, const char *chinese,
                                         const char *english)
{
    return page->is_chinese ? chinese : english;
}

/* Appends an element that holds only text, unless the text is NULL or empty. `class` may be NULL.
 */
void html_page_put(const struct html_page *page, const char *tag, const char *class,
                   const char *text);

/* This is the `write_problem` of a page's route. */
void html_page_write_problem(struct request *request);

#endif
