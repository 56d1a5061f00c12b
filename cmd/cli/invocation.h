/* Reading a command's arguments: its operands, its options and its key=value words. */
#ifndef CV_CLI_INVOCATION_H
#define CV_CLI_INVOCATION_H

#include "cli/command.h"

/* `argv` is what follows the command's name, and ends with NULL. `invocation->command` must be set. An operand that was
 * not given is NULL. */
bool cv_invocation_parse(cv_invocation *invocation, int argc, char **argv, cv_arena *arena, cv_error *err);

/* An option's value: NULL if it was not given, and "" for a switch. */
const char *cv_option_value(const cv_invocation *invocation, const char *name);
bool cv_option_is_given(const cv_invocation *invocation, const char *name);

/* Reads an option as a whole number from 1 to `most`, which may be CV_UNLIMITED. If the option was not given, `*number`
 * stays as it is. */
bool cv_option_whole_number(const cv_invocation *invocation, const char *name, int64_t most, int64_t *number,
                            cv_error *err);

#endif
