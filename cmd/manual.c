/* The man page and the bash completion that are installed. */
#include "command.h"

static void print_roff(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++)
        printf(*text == '-' ? "\\%c" : *text == '\n' ? "%c\\&" : "%c", *text);
    putchar('\n');
}

void cv_print_man_page(void)
{
    puts(".TH CVTRAIN 1 \"\" \"cvtrain " CV_VERSION
         "\"\n.SH NAME\ncvtrain \\- train complex-valued neural networks from a YAML spec\n.SH SYNOPSIS\n.B "
         "cvtrain\n.I COMMAND\n[arguments]\n"
         ".SH DESCRIPTION\nA spec and a seed give the same checkpoint, byte for byte, on any number of ranks, threads "
         "and hosts, and across any interruption.\nAny key of a spec can be set after its file, as in "
         "optimizer.lr=1e\\-3.\n.SH COMMANDS");
    for (const cv_command *const *command = cv_commands; *command; command++) {
        printf(".SS ");
        cv_command_print_usage(*command);
        print_roff((*command)->summary);
        print_roff((*command)->details);
        for (const cv_option *option = (*command)->options; option->name; option++) {
            printf(".TP\n\\fB\\-\\-%s\\fR %s\n", option->name, option->value ? option->value : "");
            print_roff(option->help);
        }
    }
    puts(".SH EXIT STATUS\n0: done. 1: the run failed, or diff found a difference. 2: bad arguments, spec, data or "
         "checkpoint. 128 + n: stopped by signal n.\n"
         ".SH ENVIRONMENT\n.TP\n.B CVTRAIN_CACHE\nThe folder for decoded data.\n.TP\n.B CVTRAIN_ISA\nportable, avx2 or "
         "avx512: an instruction set below the processor's best.\n.TP\n.B CVTRAIN_SHARED_GPU\n"
         "nccl: ranks that share a GPU exchange over NCCL, to test it.\n"
         ".SH FILES\nUnder the prefix of the installation, share/cvtrain/configs has examples, and share/doc/cvtrain "
         "the manual.");
}

void cv_print_completion(void)
{
    puts("_cvtrain() {\n    local word=${COMP_WORDS[COMP_CWORD]} choices=\n    case "
         "$COMP_CWORD:${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$word in");
    printf("    1:*) choices='--help --version");
    for (const cv_command *const *command = cv_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("' ;;\n    *:--device:*) choices='auto cpu cuda' ;;\n    *:--split:*) choices='train val test' ;;");
    for (const cv_command *const *command = cv_commands; *command; command++) {
        printf("    *:%s:*:-*) choices='--help", (*command)->name);
        for (const cv_option *option = (*command)->options; option->name; option++)
            printf(" --%s", option->name);
        puts("' ;;");
    }
    puts("    2:help:*) choices=$(\"$1\" help | sed 's/.*://') ;;\n    esac\n    mapfile -t COMPREPLY < <(compgen -W "
         "\"$choices\" -- \"$word\")\n}\ncomplete -o default -F _cvtrain cvtrain");
}
