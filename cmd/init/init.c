/* cvtrain init: finds x and y in a data file, and saves or prints a first spec for them. */
#include "base/log.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "cli/endings.h"
#include "cli/invocation.h"
#include "cli/source_words.h"
#include "init/starter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* That no shell gives a meaning to. */
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

static bool make_guess(const cv_invocation *invocation, cv_guess *guess, cv_arena *arena, cv_error *err)
{
    const char *data = invocation->operands[0];
    const cv_yaml *source = cv_source_from_words(arena, NULL, data, invocation->overrides, err);
    if (!source)
        return false;

    const char *labels = cv_option_value(invocation, "y");
    const cv_yaml *targets = labels ? cv_source_from_words(arena, NULL, labels, (cv_overrides){0}, err) : NULL;
    if (labels && !targets)
        return false;
    if (!cv_guess_make(guess, source, cv_yaml_get(targets, "files"), NULL, err))
        return false;

    if (!guess->roles.x)
        return cv_refuse(err, "%s holds no array that could be samples; `cvtrain inspect` says what it has", data);
    if (labels && !(guess->roles.y && guess->roles.y->is_of_targets))
        return cv_refuse(err, "no array of %s has an entry for each sample of %s; `cvtrain inspect` shows their shapes",
                         labels, data);
    return true;
}

/* For the caller to free. */
static char *make_spec(const cv_invocation *invocation, cv_error *err)
{
    const char *output = cv_option_value(invocation, "output");
    char *folder = cv_path_folder(output ? output : "spec.yaml", err);
    if (!folder)
        return NULL;

    cv_arena arena = {0};
    cv_guess guess = {0};
    char *text = NULL;
    if (make_guess(invocation, &guess, &arena, err))
        text = cv_starter_spec(&guess, folder, err);
    if (text && !cv_log_is_muted())
        cv_suggest_omissions(&guess, "note: ", stderr);

    cv_arena_free(&guess.arena);
    cv_arena_free(&arena);
    free(folder);
    return text;
}

static bool deliver(const char *text, const char *output, cv_error *err)
{
    if (!output && !isatty(STDOUT_FILENO)) {
        fputs(text, stdout);
        return true;
    }

    const char *path = output ? output : "spec.yaml";
    if (cv_file_exists(path))
        return cv_refuse(err, "%s is there already; choose another --output", path);
    if (!cv_file_replace(path, &(cv_bytes){text, strlen(text)}, 1, err))
        return false;

    bool needs_quotes = path[strspn(path, PLAIN_CHARACTERS)] != '\0';
    if (needs_quotes)
        cv_log("wrote %s; `cvtrain fit` trains it", path);
    else
        cv_log("wrote %s; to train it: cvtrain fit %s", path, path);
    return true;
}

static int run_init(const cv_invocation *invocation, cv_error *err)
{
    const char *output = cv_option_value(invocation, "output");
    if (output && !cv_check_ending("init", output, (const char *[]){".yaml", ".yml", NULL}, err))
        return CV_COMMAND_ERROR;
    char *text = make_spec(invocation, err);
    if (!text)
        return CV_COMMAND_ERROR;

    bool ok = deliver(text, output, err);
    free(text);
    return ok ? CV_OK : CV_COMMAND_ERROR;
}

const cv_command cv_command_init = {
    .name = "init",
    .summary = "Write a commented spec that trains on some data.",
    .details = "The data is a file, a glob in quotes, or a folder, which may have a folder for each class.\n"
               "It guesses what is x and what is y, so read what it writes. Any options are kept on x.",
    .operand = "DATAFILE",
    .keys = CV_SOURCE_KEYS,
    .options =
        {
            {"y", "FILE", .help = "The targets, if they are in another file."},
            {"output", "FILE", .help = "If left out: spec.yaml, or standard output if that is redirected."},
            CV_QUIET_OPTION,
        },
    .run = run_init,
};
