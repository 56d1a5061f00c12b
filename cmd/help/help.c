/* cvtrain help. */
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/usage.h"
#include "help/manual.h"
#include "help/reference.h"

static int explain(const char *name, cv_error *err)
{
    cv_error ignored;
    const cv_command *command = cv_command_find(name, &ignored);
    if (command) {
        cv_command_print_help(command);
        return CV_OK;
    }

    if (!cv_reference_print(name, err))
        return CV_COMMAND_ERROR;
    return CV_OK;
}

static int run_help(const cv_invocation *invocation, cv_error *err)
{
    if (invocation->operand_count > 0)
        return explain(invocation->operands[0], err);

    if (cv_option_is_given(invocation, "man"))
        cv_print_man_page();
    else if (cv_option_is_given(invocation, "completion"))
        cv_print_completion();
    else if (cv_option_is_given(invocation, "all"))
        cv_reference_print_all();
    else
        cv_reference_print_index();
    return CV_OK;
}

const cv_command cv_command_help = {
    .name = "help",
    .summary = "Describe a layer, loss, metric, optimiser, schedule, task or command.",
    .details = "Without a name, it lists the names.",
    .operand = "NAME",
    .operand_is_optional = true,
    .keys = CV_NO_KEYS,
    .options =
        {
            {"all", .help = "Print the whole reference, as Markdown."},
            {"man", .help = "Print the man page."},
            {"completion", .help = "Print the completion for bash."},
        },
    .run = run_help,
};
