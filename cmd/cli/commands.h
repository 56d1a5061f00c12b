/* All the commands. */
#ifndef CV_CLI_COMMANDS_H
#define CV_CLI_COMMANDS_H

#include "cli/command.h"

/* Ends with NULL. */
extern const cv_command *const cv_commands[];

const cv_command *cv_command_find(const char *name, cv_error *err);

#endif
