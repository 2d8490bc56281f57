/* send_list.h - `bida send --csv`, which makes a campaign and starts it. Main thread only. */
#ifndef CLI_COMMANDS_SEND_LIST_H
#define CLI_COMMANDS_SEND_LIST_H

#include "base/os/command.h"

/* `constants` is a list of text_pair. */
enum exit_status send_list(const struct invocation *call, struct list constants);

#endif
