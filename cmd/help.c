#include "command.h"

static int run_help(const cv_invocation *call, cv_site *site, cv_error *err)
{
    const cv_command *command = cv_command_find(call->file, &(cv_error){0});
    if (command)
        cv_command_print_help(command);
    else if (call->file)
        return cv_reference_print(call->file, stdout, err) ? CV_OK : -1;
    else if (cv_invocation_get(call, "man"))
        cv_print_man_page();
    else if (cv_invocation_get(call, "completion"))
        cv_print_completion();
    else if (cv_invocation_get(call, "all"))
        cv_reference_print_all(stdout);
    else
        cv_reference_print_index(stdout);
    return CV_OK;
}

const cv_command cv_command_help = {
    .name = "help",
    .operand = "NAME",
    .summary = "Describe a layer, loss, metric, optimiser, schedule, task or command.",
    .details = "Without a name, it lists the names.",
    .keys = CV_NO_KEYS,
    .operand_is_optional = true,
    .options = {{"all", NULL, NULL, "Print the whole reference, as Markdown."},
                {"man", NULL, NULL, "Print the man page."},
                {"completion", NULL, NULL, "Print the completion for bash."}},
    .run = run_help,
};
