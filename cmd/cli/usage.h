/* A command's help, on standard output. */
#ifndef CV_CLI_USAGE_H
#define CV_CLI_USAGE_H

#include "cli/command.h"

/* One line, such as "cvtrain fit SPEC [options] [key=value ...]". */
void cv_command_print_usage(const cv_command *command);

void cv_command_print_help(const cv_command *command);

#endif
