/* provider_test.h - `bida providers test`, which sends one message through one provider and
 * explains the answer. Main thread only. */
#ifndef CLI_COMMANDS_PROVIDER_TEST_H
#define CLI_COMMANDS_PROVIDER_TEST_H

#include "base/os/command.h"

enum exit_status provider_test_run(const struct invocation *call, const char *name);

#endif
