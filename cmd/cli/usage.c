/* Prints a command's help from its definition. */
#include "cli/usage.h"

#include <stdio.h>

static void print_operands(const cv_command *command)
{
    if (!command->operand)
        return;

    if (command->operand_is_optional)
        printf(" [%s]", command->operand);
    else if (command->operand_repeats)
        printf(" %s ...", command->operand);
    else
        printf(" %s", command->operand);

    if (command->second_operand)
        printf(" %s", command->second_operand);
}

void cv_command_print_usage(const cv_command *command)
{
    printf("cvtrain %s", command->name);
    print_operands(command);
    if (command->options[0].name)
        printf(" [options]");
    if (command->keys != CV_NO_KEYS)
        printf(" [key=value ...]");
    putchar('\n');
}

static void print_argument(const char *form, const char *help)
{
    printf("  %-25s %s\n", form, help);
}

void cv_command_print_help(const cv_command *command)
{
    printf("usage: ");
    cv_command_print_usage(command);
    printf("\n%s\n%s\n\n", command->summary, command->details);

    for (const cv_option *option = command->options; option->name; option++) {
        char form[64];
        snprintf(form, sizeof form, "--%s %s", option->name, option->value ? option->value : "");
        print_argument(form, option->help);
    }

    if (command->keys == CV_SPEC_KEYS)
        print_argument("key=value", "Override a key of the spec, as in optimizer.lr=1e-3 or --optimizer.lr 1e-3.");
    if (command->keys == CV_SOURCE_KEYS)
        print_argument("key=value", "An option of the source, as in key=iq; `cvtrain help source` lists them.");
}
