#include "cli/guard.h"

#include "base/os/file.h"
#include "data/source/glob.h"
#include "formats/open.h"
#include "run/files/checkpoint_file.h"
#include "run/files/config_file.h"
#include "run/files/run_folder.h"
#include "run/setup/experiment.h"
#include "study/sweep.h"
#include "yaml/path.h"

#include <stdio.h>
#include <sys/stat.h>

void cv_guard_close(cv_guard *guard)
{
    cv_names_free(&guard->inputs);
    cv_names_free(&guard->run_data);
}

/* Sets of files */

/* "" if there is no such file. */
static cv_short_text identity_of(const char *path)
{
    cv_short_text identity = {""};
    struct stat status;
    if (stat(path, &status) == 0)
        snprintf(identity.text, sizeof identity.text, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return identity;
}

static bool add_identity(cv_names *files, const char *path, cv_error *err)
{
    cv_short_text identity = identity_of(path);
    return !identity.text[0] || cv_names_add(files, identity.text, strlen(identity.text), err) >= 0;
}

/* The header of a pair brings its numbers along. */
static bool add_file(cv_names *files, const char *path, cv_error *err)
{
    return add_identity(files, path, err) && add_identity(files, cv_file_pair_name(path).text, err);
}

/* A pattern that matches nothing is for whoever reads it to report. */
static bool add_matches(cv_names *files, const char *pattern, cv_error *err)
{
    cv_arena arena = {0};
    cv_paths matches;
    cv_error ignored;
    if (!cv_glob(pattern, &matches, &arena, &ignored))
        matches.count = 0;

    bool ok = true;
    for (size_t i = 0; ok && i < matches.count; i++)
        ok = add_file(files, matches.paths[i], err);
    cv_arena_free(&arena);
    return ok;
}

/* A folder is in the set only if it is one array, which all its files are parts of. */
static bool has_file(const cv_names *files, const char *path)
{
    cv_path folder = cv_path_in(cv_path_parent(path).text, ".");
    return cv_names_find(files, identity_of(path).text) >= 0 ||
           cv_names_find(files, identity_of(folder.text).text) >= 0;
}

bool cv_guard_add_input(cv_guard *guard, const char *path, cv_error *err)
{
    return add_file(&guard->inputs, path, err);
}

bool cv_guard_add_inputs(cv_guard *guard, const cv_yaml *files, cv_error *err)
{
    for (int i = 0; i < cv_yaml_length(files); i++)
        if (!add_matches(&guard->inputs, cv_yaml_item(files, i)->path, err))
            return false;
    return true;
}

/* The run's data */

/* A constant's `files` are not known for paths until its layer is recorded. */
static bool add_named_files(cv_names *files, cv_yaml *node, bool is_under_files, cv_arena *arena, cv_error *err)
{
    cv_error ignored;
    if (is_under_files && node->kind == CV_STRING && !node->path)
        cv_yaml_resolve_path(arena, node, &ignored);
    if (node->path && !add_matches(files, node->path, err))
        return false;

    for (int i = 0; i < node->count; i++) {
        bool is_files = node->kind == CV_MAP ? cv_equal(node->keys[i]->text, "files") : is_under_files;
        if (!add_named_files(files, node->items[i], is_files, arena, err))
            return false;
    }
    return true;
}

/* A spec that cannot be loaded here names nothing that could be found. */
static bool add_files_of_spec(cv_names *files, const char *path, cv_error *err)
{
    cv_error ignored;
    cv_experiment *e = cv_experiment_load(path, (cv_overrides){0}, &ignored);
    bool ok = !e || add_named_files(files, e->settled_spec, false, &e->arena, err);
    cv_experiment_free(e);
    return ok;
}

/* The config.yaml of a run has its paths in full, and also that of the weights that it started from. */
static bool find_run_data(cv_guard *guard, cv_error *err)
{
    if (guard->knows_run_data || !guard->checkpoint)
        return true;
    guard->knows_run_data = true;

    cv_path config = cv_path_in(cv_path_parent(guard->checkpoint).text, "config.yaml");
    if (cv_config_file_is_ours(config.text) && !add_files_of_spec(&guard->run_data, config.text, err))
        return false;
    return add_files_of_spec(&guard->run_data, guard->checkpoint, err);
}

/* Files that tell what they are */

static bool is_checkpoint(const char *path)
{
    cv_error ignored;
    cv_safetensors *file = cv_file_kind_of(path) == CV_FILE_SAFETENSORS ? cv_checkpoint_read(path, &ignored) : NULL;
    bool is_one = file != NULL;
    cv_safetensors_free(file);
    return is_one;
}

static bool is_spec(const char *path)
{
    if (cv_file_kind_of(path) == CV_FILE_SAFETENSORS)
        return false;

    cv_arena arena = {0};
    cv_error ignored;
    const cv_yaml *root = cv_yaml_read(&arena, path, &ignored);
    bool is_one = cv_yaml_get(root, "model") || cv_yaml_get(root, "data") || cv_yaml_get(root, "extends");
    cv_arena_free(&arena);
    return is_one;
}

bool cv_guard_check(cv_guard *guard, const char *path, cv_error *err)
{
    if (guard->checkpoint && cv_file_is_same(path, guard->checkpoint))
        return cv_refuse(err, "%s is the checkpoint itself; write to another file", path);
    if (cv_file_is_regular(path) && is_checkpoint(path))
        return cv_refuse(err, "%s is a checkpoint, and would be lost; write to another file", path);
    if (cv_run_folder_claims(path))
        return cv_refuse(err, "%s is a file of a run; write to another", path);
    if (cv_sweep_folder_claims(path))
        return cv_refuse(err, "%s is a file of a sweep; write to another", path);
    if (!cv_file_is_regular(path))
        return true;

    if (has_file(&guard->inputs, path))
        return cv_refuse(err, "%s is a file to read; write to another", path);
    if (!find_run_data(guard, err))
        return false;
    if (has_file(&guard->run_data, path))
        return cv_refuse(err, "%s is part of the run's data, and would be lost; write to another file", path);

    if (is_spec(path))
        return cv_refuse(err, "%s is a spec, and would be lost; write to another file", path);
    return true;
}
