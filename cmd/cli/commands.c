/* The list of commands. The help, the man page, the completion and the ranks all go by it. */
#include "cli/commands.h"

#include "base/spelling.h"
#include "base/text.h"

/* In the order of the help. */
#define COMMANDS(X)        \
    X(cv_command_init)     \
    X(cv_command_inspect)  \
    X(cv_command_fit)      \
    X(cv_command_sweep)    \
    X(cv_command_eval)     \
    X(cv_command_predict)  \
    X(cv_command_report)   \
    X(cv_command_diff)     \
    X(cv_command_export)   \
    X(cv_command_convert)  \
    X(cv_command_bench)    \
    X(cv_command_selftest) \
    X(cv_command_schema)   \
    X(cv_command_help)

#define DECLARE(command) extern const cv_command command;
COMMANDS(DECLARE)

#define ADDRESS_OF(command) &(command),
const cv_command *const cv_commands[] = {COMMANDS(ADDRESS_OF) NULL};

const cv_command *cv_command_find(const char *name, cv_error *err)
{
    cv_spelling spelling = {.word = name};
    for (int i = 0; cv_commands[i]; i++) {
        if (cv_equal(name, cv_commands[i]->name))
            return cv_commands[i];
        cv_spelling_offer(&spelling, cv_commands[i]->name);
    }

    cv_refuse(err, "unknown command '%s'", name);
    cv_spelling_explain(&spelling, err);
    return NULL;
}
