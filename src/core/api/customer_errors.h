/* customer_errors.h - sentences in Chinese that a shop can show to its customers as they are.
 * On the transport's thread. */
#ifndef API_CUSTOMER_ERRORS_H
#define API_CUSTOMER_ERRORS_H

#include "core/api/request.h"

#define CUSTOMER_REPEATED "请勿重复抢红包"

/* Whether Chinese is the first choice of an Accept-Language header, which may be NULL. */
bool customer_prefers_chinese(const char *accept_language);

/* The same, for a request's own header. */
bool customer_reads_chinese(const struct request *request);

/* What to tell a customer of this refusal, or NULL if it is not for their eyes. */
const char *customer_message(const struct err *err);

#endif
