#include "command.h"

#include <errno.h>

const cv_command *const cv_commands[] = {&cv_command_init,     &cv_command_inspect,
                                         &cv_command_fit,      &cv_command_eval,
                                         &cv_command_predict,  &cv_command_report,
                                         &cv_command_diff,     &cv_command_export,
                                         &cv_command_convert,  &cv_command_bench,
                                         &cv_command_selftest, &cv_command_schema,
                                         &cv_command_help,     NULL};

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
    static const char *const modules[] = {"cuda", "hdf5", "mat", "mpi", "parquet", "wav", "zip"};
    printf("cvtrain " CV_VERSION "\nback ends: cpu (%s)%s\nmodules:",
           cv_cpu_instruction_set_name(cv_cpu_instruction_set(&(cv_error){0})),
           cv_module_exists("cuda") ? ", cuda" : "");
    for (int i = 0; i < CV_COUNT(modules); i++)
        if (cv_module_exists(modules[i]))
            printf(" %s", modules[i]);
    putchar('\n');
}

const cv_command *cv_command_find(const char *name, cv_error *err)
{
    cv_spelling spelling = {.word = name ? name : ""};
    for (int i = 0; cv_commands[i]; i++) {
        if (cv_equal(name, cv_commands[i]->name))
            return cv_commands[i];
        cv_spelling_offer(&spelling, cv_commands[i]->name);
    }
    cv_refuse(err, "unknown command '%s'", spelling.word);
    cv_spelling_explain(&spelling, err);
    return NULL;
}

static int run(const char *name, int argc, char **argv, cv_site *site, cv_error *err)
{
    cv_invocation call = {.command = cv_command_find(name, err)};
    int status = -1;
    if (call.command && cv_invocation_parse(&call, argc, argv, err)) {
        cv_log_mute(cv_invocation_get(&call, "quiet") != NULL);
        if (call.wants_help) {
            cv_command_print_help(call.command);
            status = CV_OK;
        } else if (!call.command->has_ranks || cv_site_open(site, err)) {
            status = call.command->run(&call, site, err);
        }
    }
    cv_arena_free(&call.arena);
    return status;
}

int main(int argc, char **argv)
{
    if (!cv_process_prepare())
        return CV_FAILED;
    if (argc > 1 && cv_equal(argv[1], CV_WORKER_COMMAND))
        return cv_worker_main(argc - 2, argv + 2, cv_train_job);
    if (argc < 2 || cv_equal(argv[1], "--help") || cv_equal(argv[1], "-h")) {
        print_help(argc < 2 ? stderr : stdout);
        return argc < 2 ? CV_BAD_INPUT : CV_OK;
    }
    if (cv_equal(argv[1], "--version")) {
        print_version();
        return CV_OK;
    }
    cv_site site = {0};
    cv_error err = {0};
    int status = run(argv[1], argc - 2, argv + 2, &site, &err);
    if (status == CV_OK && fflush(stdout) != 0) {
        cv_fail(&err, "cannot write the result: %s", strerror(errno));
        status = -1;
    }
    bool has_failed = status < 0;
    if (has_failed)
        status = err.status ? err.status : CV_FAILED;
    if (has_failed && cv_site_share_failure(&site, &err)) {
        cv_log_status(""); /* a worker may have left its bar */
        fprintf(stderr, "%s\n", err.message);
    }
    fflush(stdout);
    cv_site_close(&site, has_failed ? status : CV_OK);
    return status;
}
