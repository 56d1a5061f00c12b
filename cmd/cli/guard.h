/* What no command's output may replace: the command's own inputs, a run's data, a spec, a checkpoint, and the other
 * files of a run folder. */
#ifndef CV_CLI_GUARD_H
#define CV_CLI_GUARD_H

#include "base/names.h"
#include "yaml/node.h"

/* Set the checkpoint, if the command has one, and leave the rest zero. Files are known by their identities, so that
 * no link or other spelling hides one. */
typedef struct {
    const char *checkpoint; /* or the spec that stands for one */
    cv_names inputs;
    cv_names run_data; /* which is looked for only once an output is found to exist */
    bool knows_run_data;
} cv_guard;

void cv_guard_close(cv_guard *guard);

bool cv_guard_add_input(cv_guard *guard, const char *path, cv_error *err);

/* All that a source's `files` name. */
bool cv_guard_add_inputs(cv_guard *guard, const cv_yaml *files, cv_error *err);

/* Refuses an output that would replace one of them. */
bool cv_guard_check(cv_guard *guard, const char *path, cv_error *err);

#endif
