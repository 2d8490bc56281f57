/* customer_errors.h - sentences in Chinese that a shop can show to its customers as they are. The
 * transport's thread calls it. */
#ifndef CORE_API_CUSTOMER_ERRORS_H
#define CORE_API_CUSTOMER_ERRORS_H

#include "core/api/request.h"

#define CUSTOMER_REPEATED "请勿重复抢红包"

/* Tells whether Chinese is the first choice of an Accept-Language header, which may be NULL. */
bool customer_prefers_chinese(const char *accept_language);

/* Does the same for the header of a request. */
bool customer_reads_chinese(const struct request *request);

/* Returns what to tell a customer about this error, or NULL if they should not see it. */
const char *customer_message(const struct err *err);

#endif
