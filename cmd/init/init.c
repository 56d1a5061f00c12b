/* cvtrain init: finds x and y in a data file, and saves or prints a first spec for them. */
#include "base/log.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "cli/invocation.h"
#include "cli/source_words.h"
#include "init/starter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The spec may be saved anywhere. What cannot be made absolute, such as a glob, stays as it is. */
static const char *absolute(const char *path, cv_arena *arena, cv_error *err)
{
    char *resolved = realpath(path, NULL);
    const char *copy = cv_arena_format(arena, err, "%s", resolved ? resolved : path);
    free(resolved);
    return copy;
}

static bool suggest_split(const cv_invocation *invocation, cv_suggestion *suggestion, cv_arena *arena, cv_error *err)
{
    const char *data = invocation->operands[0];
    const char *data_path = absolute(data, arena, err);
    if (!data_path)
        return false;

    const char *labels = cv_option_value(invocation, "y");
    const char *labels_path = labels ? absolute(labels, arena, err) : NULL;
    if (labels && !labels_path)
        return false;

    const cv_yaml *source = cv_source_from_words(arena, NULL, data_path, invocation->overrides, err);
    if (!source)
        return false;
    if (!cv_source_describe(source, labels_path, NULL, suggestion, err))
        return false;

    if (!suggestion->split)
        return cv_refuse(err, "%s holds no array that could be samples; `cvtrain inspect` says what it has", data);
    if (labels && !suggestion->has_y)
        return cv_refuse(err, "no array of %s has an entry for each sample of %s; `cvtrain inspect` shows their shapes",
                         labels, data);
    return true;
}

/* For the caller to free. */
static char *make_spec(const cv_invocation *invocation, cv_error *err)
{
    cv_arena arena = {0};
    cv_suggestion suggestion = {0};
    char *text = NULL;
    if (suggest_split(invocation, &suggestion, &arena, err))
        text = cv_starter_spec(&suggestion, err);

    free(suggestion.split);
    cv_arena_free(&arena);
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

    cv_log("wrote %s; to train it: cvtrain fit %s", path, path);
    return true;
}

static int run_init(const cv_invocation *invocation, cv_error *err)
{
    char *text = make_spec(invocation, err);
    if (!text)
        return CV_COMMAND_ERROR;

    bool ok = deliver(text, cv_option_value(invocation, "output"), err);
    free(text);
    return ok ? CV_OK : CV_COMMAND_ERROR;
}

const cv_command cv_command_init = {
    .name = "init",
    .summary = "Write a commented spec that trains on a data file.",
    .details = "It guesses what is x and what is y, so read what it writes.",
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
