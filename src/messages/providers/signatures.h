/* signatures.h - how each SMS vendor signs a request. Pure; any thread. */
#ifndef MESSAGES_PROVIDERS_SIGNATURES_H
#define MESSAGES_PROVIDERS_SIGNATURES_H

#include "base/json/fields.h"

struct access_key {
    const char *id;
    const char *secret;
};

/* Aliyun's ACS3-HMAC-SHA256, for a POST with no body. Both lists are of text_pair, in any order;
 * the headers' names are in lower case. */
struct aliyun_request {
    const char *path;
    struct list query;
    struct list headers;
};

/* The query string in the form that is signed, which is fit to send. */
const char *aliyun_query(struct arena *arena, const struct list *query);

/* This and the next two give the value of the Authorization header. */
const char *aliyun_sign(struct arena *arena, struct access_key key,
                        const struct aliyun_request *request);

/* Tencent Cloud's TC3-HMAC-SHA256, for a POST. */
struct tencent_request {
    const char *service;
    const char *host;
    const char *path;
    const char *content_type;
    struct slice body;
    int64_t at_s;
};

const char *tencent_sign(struct arena *arena, struct access_key key,
                         const struct tencent_request *request);

struct qiniu_request {
    const char *method;
    const char *target; /* the path, and any query */
    const char *host;
    const char *content_type;
    struct slice body;
};

const char *qiniu_sign(struct arena *arena, struct access_key key,
                       const struct qiniu_request *request);

/* The Authorization header of HTTP's Basic scheme. */
const char *basic_authorization(struct arena *arena, struct access_key key);

/* X-Twilio-Signature, of a form (a list of text_pair) that is posted to `url`. */
const char *twilio_sign(struct arena *arena, const char *secret, bool uses_sha256, const char *url,
                        const struct list *form);

#endif
