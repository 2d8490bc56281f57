/* stats.h - the replies to stats, stats-tube and list-tubes, which join a listener's census to what
 * a survey has found in the store. Only on the listener's thread. */
#ifndef BEANSTALK_STATS_H
#define BEANSTALK_STATS_H

#include "transports/beanstalk/listener_stats.h"
#include "transports/beanstalk/operations/operations.h"

/* Writes the reply of an order of survey_kind. */
void stats_reply(const struct listener_stats *stats, bool is_draining, struct command_op *cmd);

#endif
