/* job_name.h - finds the class of a job in the body that a PHP framework has put. Any thread. */
#ifndef TRANSPORTS_BEANSTALK_PROTOCOL_JOB_NAME_H
#define TRANSPORTS_BEANSTALK_PROTOCOL_JOB_NAME_H

#include "base/arena.h"

/* `json` is checked JSON. Returns NULL unless it is a job of Laravel or of Symfony Messenger. */
const char *job_name_in(struct arena *arena, struct slice json, size_t max_size);

#endif
