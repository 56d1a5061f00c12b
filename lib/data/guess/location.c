/* A folder's data are its files with the commonest ending. If those lie in several folders, the folders are classes. */
#include "data/guess/location.h"

#include "base/names.h"
#include "base/os/file.h"
#include "data/guess/names.h"
#include "data/source/files.h"
#include "data/source/source.h"

#include <stdio.h>
#include <string.h>

static bool find_files(const char *pattern, cv_paths *files, cv_arena *arena, cv_error *err)
{
    cv_yaml node = {.kind = CV_STRING, .text = pattern, .path = pattern};
    return cv_source_find_files(&node, files, arena, err);
}

/* With its dot; "" if it has none. */
static const char *ending_of(const char *path)
{
    const char *dot = strrchr(cv_path_name(path), '.');
    return dot ? dot : "";
}

/* Of those that are of a format which can be read. */
static const char *commonest_ending(cv_paths files, cv_arena *arena, cv_error *err)
{
    size_t *counts = cv_arena_alloc(arena, files.count, sizeof(size_t), err);
    if (!counts)
        return NULL;

    const char *commonest = ending_of(files.paths[0]);
    size_t most = 0;
    cv_names endings = {0};

    for (size_t i = 0; i < files.count; i++) {
        const char *ending = ending_of(files.paths[i]);
        int number = cv_names_add(&endings, ending, strlen(ending), err);
        if (number < 0) {
            commonest = NULL;
            break;
        }

        if (counts[number] > 0 || cv_file_kind_of(files.paths[i]) == CV_FILE_ARRAY)
            counts[number]++;
        if (counts[number] > most) {
            most = counts[number];
            commonest = ending;
        }
    }
    cv_names_free(&endings);
    return commonest;
}

static int depth_below(const char *folder, const char *path)
{
    int depth = 0;
    for (const char *at = path + strlen(folder) + 1; *at; at++)
        depth += *at == '/';
    return depth;
}

/* The plainest glob that reaches all the files with this ending. */
static const char *pattern_for(const char *folder, cv_paths files, const char *ending, cv_arena *arena, cv_error *err)
{
    int shallowest = INT32_MAX;
    int deepest = 0;
    for (size_t i = 0; i < files.count; i++) {
        if (!cv_starts_with(files.paths[i], folder) || !cv_equal(ending_of(files.paths[i]), ending))
            continue;
        shallowest = (int)cv_min(shallowest, depth_below(folder, files.paths[i]));
        deepest = (int)cv_max(deepest, depth_below(folder, files.paths[i]));
    }

    const char *folders = "**/";
    if (shallowest == deepest && deepest <= 1)
        folders = deepest == 1 ? "*/" : "";
    return cv_arena_format(arena, err, "%s/%s*%s", folder, folders, ending);
}

/* If the folder has one for training, the splits are its folders. Otherwise it is all for training. */
static bool find_split_folders(const char *folder, cv_paths files, const char *folders[CV_SPLIT_COUNT], cv_arena *arena,
                               cv_error *err)
{
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.paths[i] + strlen(folder) + 1;
        cv_short_text top;
        snprintf(top.text, sizeof top.text, "%.*s", (int)strcspn(name, "/"), name);

        cv_split_id split = cv_split_in_name(top.text);
        bool names_a_split = split != CV_TRAIN || strcasestr(top.text, "train");
        if (!strchr(name, '/') || !names_a_split || folders[split])
            continue;

        folders[split] = cv_arena_format(arena, err, "%s/%s", folder, top.text);
        if (!folders[split])
            return false;
    }

    if (!folders[CV_TRAIN]) {
        memset(folders, 0, CV_SPLIT_COUNT * sizeof *folders);
        folders[CV_TRAIN] = folder;
    }
    return true;
}

static bool is_in_a_split(const char *path, const char *const folders[CV_SPLIT_COUNT])
{
    for (int split = 0; split < CV_SPLIT_COUNT; split++)
        if (folders[split] && cv_starts_with(path, folders[split]) && path[strlen(folders[split])] == '/')
            return true;
    return false;
}

static bool divide_folder(cv_location *location, const char *folder, cv_paths files, cv_arena *arena, cv_error *err)
{
    const char *folders[CV_SPLIT_COUNT] = {0};
    const char *ending = commonest_ending(files, arena, err);
    if (!ending || !find_split_folders(folder, files, folders, arena, err))
        return false;

    for (int split = 0; split < CV_SPLIT_COUNT; split++) {
        location->patterns[split] = folders[split] ? pattern_for(folders[split], files, ending, arena, err) : NULL;
        if (folders[split] && !location->patterns[split])
            return false;
    }

    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.paths[i];
        bool is_taken = cv_equal(ending_of(path), ending) && is_in_a_split(path, folders);
        if (!is_taken && !cv_paths_add(&location->left_out, path, arena, err))
            return false;
    }
    return find_files(location->patterns[CV_TRAIN], &location->files, arena, err);
}

/* A folder such as label=bird is a column, and not a class of that name. */
static bool lie_in_several_folders(cv_paths files)
{
    cv_short_text first = cv_folder_of(files.paths[0]);
    for (size_t i = 1; i < files.count && !strchr(first.text, '='); i++)
        if (!cv_equal(cv_folder_of(files.paths[i]).text, first.text))
            return true;
    return false;
}

bool cv_location_find(cv_location *location, const cv_yaml *path, cv_arena *arena, cv_error *err)
{
    int length = (int)strlen(path->path);
    while (length > 1 && path->path[length - 1] == '/')
        length--;
    const char *given = cv_arena_format(arena, err, "%.*s", length, path->path);

    *location = (cv_location){.patterns[CV_TRAIN] = given};
    if (!given || !find_files(given, &location->files, arena, err))
        return false;

    bool is_folder = cv_file_exists(given) && !cv_equal(location->files.paths[0], given);
    if (is_folder && !divide_folder(location, given, location->files, arena, err))
        return false;

    location->has_class_folders = lie_in_several_folders(location->files);
    return true;
}
