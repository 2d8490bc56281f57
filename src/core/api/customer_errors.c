#include "core/api/customer_errors.h"

#include <stdlib.h>
#include <strings.h>

#include "base/text/text.h"
#include "core/api/problem.h"

static bool is_chinese(const char *tag)
{
    return strncasecmp(tag, "zh", 2) == 0 && strchr("-_;, ", tag[2]) != NULL;
}

bool customer_prefers_chinese(const char *accept_language)
{
    double best_weight = 0;
    bool is_best_chinese = false;

    for (const char *tag = text_or(accept_language, ""); *tag != '\0'; tag += strcspn(tag, ",")) {
        tag += strspn(tag, ", \t");

        const char *weight_mark = tag + strcspn(tag, "=,");
        double weight = *weight_mark == '=' ? strtod(weight_mark + 1, NULL) : 1;

        if (*tag != '\0' && weight > best_weight) {
            best_weight = weight;
            is_best_chinese = is_chinese(tag);
        }
    }
    return is_best_chinese;
}

bool customer_reads_chinese(const struct request *request)
{
    return request->header != NULL &&
           customer_prefers_chinese(request->header(request, "Accept-Language"));
}

const char *customer_message(const struct err *err)
{
    if (err->for_customer != NULL)
        return err->for_customer;
    if (problem_status(err->rc) == STATUS_UNAVAILABLE)
        return "当前参与人数过多，请稍后再试";
    if (err->rc == RC_TOO_MANY)
        return "操作过于频繁";
    if (err->rc == RC_FORBIDDEN)
        return "非法请求";
    if (err->rc == RC_GONE)
        return "红包已过期";
    if (text_is(err->code, "sold_out"))
        return "红包已抢完";
    return text_is(err->code, "not_open") ? "红包还未开抢" : NULL;
}
