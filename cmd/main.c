/* The program: finds the command, runs it, and turns its outcome into a message and an exit status. */
#include "base/log.h"
#include "base/os/module.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/invocation.h"
#include "cli/process.h"
#include "cli/ranks.h"
#include "cli/usage.h"
#include "device/cpu/processor.h"
#include "launch/child.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void print_help(FILE *out)
{
    fputs("cvtrain trains complex-valued neural networks from a YAML spec, with the same bytes on any number of "
          "ranks.\n\n"
          "usage: cvtrain COMMAND [arguments]\n\n",
          out);
    for (int i = 0; cv_commands[i]; i++)
        fprintf(out, "  %-9s %s\n", cv_commands[i]->name, cv_commands[i]->summary);
    fputs("\n`cvtrain COMMAND --help` says more; `cvtrain --version` gives the version.\n", out);
}

/* It looks for the modules without loading them. */
static void print_version(void)
{
    puts("cvtrain " CV_VERSION);

    cv_error ignored;
    const char *instruction_set = cv_cpu_instruction_set_name(cv_cpu_instruction_set(&ignored));
    printf("back ends: cpu (%s)%s\n", instruction_set, cv_module_exists("cuda") ? ", cuda" : "");

    static const char *const modules[] = {"cuda", "hdf5", "mat", "mpi", "parquet", "wav", "zip"};
    printf("modules:");
    for (int i = 0; i < CV_COUNT(modules); i++)
        if (cv_module_exists(modules[i]))
            printf(" %s", modules[i]);
    putchar('\n');
}

static int carry_out(const cv_invocation *invocation, cv_error *err)
{
    const cv_command *command = invocation->command;
    if (invocation->wants_help) {
        cv_command_print_help(command);
        return CV_OK;
    }

    cv_log_mute(cv_option_is_given(invocation, "quiet"));
    bool joins_launcher = command->job && !command->ignores_launcher;
    if (joins_launcher && !cv_site_open(invocation->site, err))
        return CV_COMMAND_ERROR;
    return command->run(invocation, err);
}

/* Returns as a command's `run` does. */
static int run_command(const char *name, int argc, char **argv, cv_site *site, cv_error *err)
{
    cv_invocation invocation = {.command = cv_command_find(name, err), .site = site};
    if (!invocation.command)
        return CV_COMMAND_ERROR;

    cv_arena arena = {0};
    int status = CV_COMMAND_ERROR;
    if (cv_invocation_parse(&invocation, argc, argv, &arena, err))
        status = carry_out(&invocation, err);
    cv_arena_free(&arena);

    if (status == CV_OK && fflush(stdout) != 0) {
        cv_fail(err, "cannot write the result: %s", strerror(errno));
        return CV_COMMAND_ERROR;
    }
    return status;
}

/* Returns the exit status. */
static int end_in_error(cv_site *site, const cv_error *err)
{
    if (cv_site_share_failure(site, err)) {
        cv_log_status(""); /* a worker may have left its bar */
        fprintf(stderr, "%s\n", err->message);
    }

    int status = err->status == CV_OK ? CV_FAILED : err->status;
    fflush(stdout);
    cv_site_close(site, status);
    return status;
}

int main(int argc, char **argv)
{
    if (!cv_process_prepare())
        return CV_FAILED;
    if (argc < 2) {
        print_help(stderr);
        return CV_BAD_INPUT;
    }

    const char *name = argv[1];
    if (cv_equal(name, CV_WORKER_COMMAND))
        return cv_worker_main(argc - 2, argv + 2, cv_ranks_serve);
    if (cv_equal(name, "--help") || cv_equal(name, "-h")) {
        print_help(stdout);
        return CV_OK;
    }
    if (cv_equal(name, "--version")) {
        print_version();
        return CV_OK;
    }

    cv_site site = {0};
    cv_error err = {0};
    int status = run_command(name, argc - 2, argv + 2, &site, &err);
    if (status == CV_COMMAND_ERROR)
        return end_in_error(&site, &err);

    fflush(stdout);
    cv_site_close(&site, CV_OK);
    return status;
}
