/* Writes the man page and the completion from the list of commands. */
#include "help/manual.h"

#include "base/version.h"
#include "cli/commands.h"
#include "cli/usage.h"

#include <stdio.h>

static const char man_page_start[] =
    ".TH CVTRAIN 1 \"\" \"cvtrain " CV_VERSION "\"\n"
    ".SH NAME\n"
    "cvtrain \\- train complex-valued neural networks from a YAML spec\n"
    ".SH SYNOPSIS\n"
    ".B cvtrain\n"
    ".I COMMAND\n"
    "[arguments]\n"
    ".SH DESCRIPTION\n"
    "A spec and a seed give the same checkpoint, byte for byte, on any number of ranks, threads and hosts, and across "
    "any interruption.\n"
    "Any key of a spec can be set after its file, as in optimizer.lr=1e\\-3.\n"
    ".SH COMMANDS\n";

static const char man_page_end[] =
    ".SH EXIT STATUS\n"
    "0: done. 1: the run failed, or diff found a difference. 2: bad arguments, spec, data or checkpoint. 128 + n: "
    "stopped by signal n.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n"
    ".B CVTRAIN_CACHE\n"
    "The folder for decoded data.\n"
    ".TP\n"
    ".B CVTRAIN_ISA\n"
    "portable, avx2 or avx512: an instruction set below the processor's best.\n"
    ".TP\n"
    ".B CVTRAIN_SHARED_GPU\n"
    "nccl: ranks that share a GPU exchange over NCCL, to test it.\n"
    ".SH FILES\n"
    "Under the prefix of the installation, share/cvtrain/configs has examples, and share/doc/cvtrain the manual.\n";

/* Each line starts with \&, so that roff takes none for a request. */
static void print_as_roff(const char *text)
{
    fputs("\\&", stdout);
    for (const char *c = text; *c; c++) {
        if (*c == '-')
            putchar('\\');
        putchar(*c);
        if (*c == '\n')
            fputs("\\&", stdout);
    }
    putchar('\n');
}

static void print_man_section(const cv_command *command)
{
    printf(".SS ");
    cv_command_print_usage(command);
    print_as_roff(command->summary);
    print_as_roff(command->details);

    for (const cv_option *option = command->options; option->name; option++) {
        printf(".TP\n\\fB\\-\\-%s\\fR %s\n", option->name, option->value ? option->value : "");
        print_as_roff(option->help);
    }
}

void cv_print_man_page(void)
{
    fputs(man_page_start, stdout);
    for (int i = 0; cv_commands[i]; i++)
        print_man_section(cv_commands[i]);
    fputs(man_page_end, stdout);
}

/* The cases between these two match POSITION:COMMAND:PREVIOUS_WORD:WORD. */
static const char completion_start[] = "_cvtrain() {\n"
                                       "    local word=${COMP_WORDS[COMP_CWORD]} choices=\n"
                                       "    case $COMP_CWORD:${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$word in\n";

static const char completion_end[] = "    2:help:*) choices=$(\"$1\" help | sed 's/.*://') ;;\n"
                                     "    esac\n"
                                     "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
                                     "}\n"
                                     "complete -o default -F _cvtrain cvtrain\n";

static void complete_commands(void)
{
    printf("    1:*) choices='--help --version");
    for (int i = 0; cv_commands[i]; i++)
        printf(" %s", cv_commands[i]->name);
    puts("' ;;");
}

static const cv_option *first_option_named(const char *name)
{
    for (int i = 0; cv_commands[i]; i++)
        for (const cv_option *option = cv_commands[i]->options; option->name; option++)
            if (cv_equal(option->name, name))
                return option;
    return NULL;
}

/* An option that several commands share gets one case. */
static void complete_values(const cv_command *command)
{
    for (const cv_option *option = command->options; option->name; option++)
        if (option->choices && option == first_option_named(option->name))
            printf("    *:--%s:*) choices='%s' ;;\n", option->name, option->choices);
}

static void complete_options(const cv_command *command)
{
    printf("    *:%s:*:-*) choices='--help", command->name);
    for (const cv_option *option = command->options; option->name; option++)
        printf(" --%s", option->name);
    puts("' ;;");
}

void cv_print_completion(void)
{
    fputs(completion_start, stdout);
    complete_commands();
    for (int i = 0; cv_commands[i]; i++)
        complete_values(cv_commands[i]);
    for (int i = 0; cv_commands[i]; i++)
        complete_options(cv_commands[i]);
    fputs(completion_end, stdout);
}
