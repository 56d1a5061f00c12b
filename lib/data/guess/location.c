/* A folder's data are its files with the commonest ending. The names in it may show which are for training and which
 * are targets:
 *
 *   train/cat/0.wav  test/cat/0.wav     a split in each folder, and within it a class in each
 *   x_train.npy  y_train.npy  ...       a file for each split, with its targets beside it
 *   images/0.npy  masks/0.npy           the targets in a folder of their own
 *
 * The other splits are found from the training split's pattern, by putting their words in place of `train`. */
#include "data/guess/location.h"

#include "base/names.h"
#include "base/os/file.h"
#include "data/guess/names.h"
#include "data/source/files.h"
#include "data/source/source.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    cv_paths files;      /* all that are under the folder that the user gave */
    const char *ending;  /* of those that are data, in any case */
    const char *endings; /* as a glob that has each of its spellings */
    cv_arena *arena;
    cv_error *err;
} survey;

static bool find_files(const char *pattern, cv_paths *files, cv_arena *arena, cv_error *err)
{
    cv_yaml node = {.kind = CV_STRING, .text = pattern, .path = pattern};
    return cv_source_find_files(&node, files, arena, err);
}

/* Endings */

/* With its dot; "" if it has none. */
static const char *ending_of(const char *path)
{
    const char *dot = strrchr(cv_path_name(path), '.');
    return dot ? dot : "";
}

/* Of those that are of a format which can be read. `endings` gets all that there are. */
static bool find_commonest_ending(survey *s, cv_names *endings)
{
    size_t *counts = cv_arena_alloc(s->arena, s->files.count, sizeof(size_t), s->err);
    if (!counts)
        return false;

    s->ending = ending_of(s->files.paths[0]);
    size_t most = 0;
    for (size_t i = 0; i < s->files.count; i++) {
        const char *ending = ending_of(s->files.paths[i]);
        int number = cv_names_add(endings, ending, strlen(ending), s->err);
        if (number < 0)
            return false;

        if (counts[number] > 0 || cv_file_kind_of(s->files.paths[i]) == CV_FILE_ARRAY)
            counts[number]++;
        if (counts[number] > most) {
            most = counts[number];
            s->ending = ending;
        }
    }
    return true;
}

static bool choose_ending(survey *s)
{
    cv_names endings = {0};
    const char *list = find_commonest_ending(s, &endings) ? s->ending : NULL;
    for (int i = 0; list && i < endings.count; i++)
        if (strcasecmp(endings.items[i], s->ending) == 0 && !cv_equal(endings.items[i], s->ending))
            list = cv_arena_format(s->arena, s->err, "%s,%s", list, endings.items[i]);
    cv_names_free(&endings);

    s->endings = !list || list == s->ending ? list : cv_arena_format(s->arena, s->err, "{%s}", list);
    return s->endings != NULL;
}

/* The entries of a folder */

/* What follows the folder in the path of a data file that is under it; otherwise NULL. */
static const char *part_below(const survey *s, const char *folder, const char *path)
{
    bool is_under = cv_starts_with(path, folder) && path[strlen(folder)] == '/';
    return is_under && strcasecmp(ending_of(path), s->ending) == 0 ? path + strlen(folder) + 1 : NULL;
}

/* Some of the files and folders that are directly in a folder, and the data files that they are or hold. */
typedef struct {
    int count;
    cv_short_text first, last; /* their names */
    int shallowest, deepest;   /* in folders between that one and a file */
    bool has_val_or_test;
} entries;

/* A few files beside folders that hold many more are taken for strays. */
static bool has_strays(const survey *s, const char *folder)
{
    size_t inside = 0;
    size_t beside = 0;
    for (size_t i = 0; i < s->files.count; i++) {
        const char *below = part_below(s, folder, s->files.paths[i]);
        inside += below && strchr(below, '/');
        beside += below && !strchr(below, '/');
    }
    return inside > 4 * beside;
}

static entries list_entries(const survey *s, const char *folder, bool only_of_training)
{
    bool takes_files = only_of_training || !has_strays(s, folder);
    entries found = {.shallowest = INT32_MAX};
    for (size_t i = 0; i < s->files.count; i++) {
        const char *below = part_below(s, folder, s->files.paths[i]);
        if (!below || (!takes_files && !strchr(below, '/')))
            continue;

        cv_short_text name;
        snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(below, "/"), below);
        if (only_of_training && !cv_find_training_word(name.text).start)
            continue;

        if (found.count == 0)
            found.first = name;
        found.count += !cv_equal(name.text, found.last.text);
        found.last = name;
        found.has_val_or_test |= cv_split_in_name(name.text) != CV_TRAIN;

        int depth = 0;
        for (const char *at = below; *at; at++)
            depth += *at == '/';
        found.shallowest = (int)cv_min(found.shallowest, depth);
        found.deepest = (int)cv_max(found.deepest, depth);
    }
    return found;
}

/* The plainest glob that reaches the entries' files. `name` is a glob for the entries. */
static const char *pattern_for(const survey *s, const char *folder, const char *name, entries found)
{
    if (found.deepest == 0)
        return cv_arena_format(s->arena, s->err, "%s/%s%s", folder, name, s->endings);
    if (found.shallowest == 0)
        return cv_arena_format(s->arena, s->err, "%s/**/%s%s", folder, name, s->endings);
    return cv_arena_format(s->arena, s->err, "%s/%s/%s*%s", folder, name, found.deepest > 1 ? "**/" : "", s->endings);
}

static const char *pattern_of_entry(const survey *s, const char *folder, const char *name)
{
    const char *path = cv_arena_format(s->arena, s->err, "%s/%s", folder, name);
    if (!path || !cv_folder_exists(path) || cv_folder_is_array(path))
        return path;
    return pattern_for(s, path, "*", list_entries(s, path, false));
}

static cv_short_text without_ending(cv_short_text name)
{
    name.text[strcspn(name.text, ".")] = '\0';
    return name;
}

/* Sets the patterns for training. That of the targets stays NULL if the folder shows none. */
static bool divide_folder(const survey *s, const char *folder, const char **data, const char **targets)
{
    entries all = list_entries(s, folder, false);
    entries of_training = list_entries(s, folder, true);

    /* Beside `car` and `truck`, a folder called `train` is a class. */
    bool is_a_class = of_training.count == 1 && of_training.deepest > 0 && all.count > 1 && !all.has_val_or_test;
    bool has_splits = of_training.count > 0 && !is_a_class;
    entries found = has_splits ? of_training : all;

    bool is_pair = targets && found.count == 2;
    bool x_is_first = cv_sound_like_x_and_y(without_ending(found.first).text, without_ending(found.last).text);
    bool x_is_last = cv_sound_like_x_and_y(without_ending(found.last).text, without_ending(found.first).text);
    if (is_pair && (x_is_first || x_is_last)) {
        *data = pattern_of_entry(s, folder, x_is_first ? found.first.text : found.last.text);
        *targets = pattern_of_entry(s, folder, x_is_first ? found.last.text : found.first.text);
        return *data && *targets;
    }

    if (has_splits && found.count == 1) {
        *data = cv_arena_format(s->arena, s->err, "%s/%s", folder, found.first.text);
        bool is_one_array = !*data || found.deepest == 0;
        return is_one_array ? *data != NULL : divide_folder(s, *data, data, targets);
    }

    cv_short_text name = {"*"};
    cv_word word = cv_find_training_word(found.first.text);
    if (has_splits)
        snprintf(name.text, sizeof name.text, "*%.*s*", word.length, word.start);
    *data = pattern_for(s, folder, name.text, found);
    return *data != NULL;
}

/* Splits */

static bool find_other_splits(cv_location *location, cv_arena *arena, cv_error *err)
{
    const char *training = location->patterns[CV_TRAIN];
    cv_word word = cv_find_training_word(training);

    for (const cv_split_word *other = cv_split_words; word.start && other->word; other++) {
        if (location->patterns[other->split])
            continue;

        const char *pattern = cv_arena_format(arena, err, "%.*s%s%s", (int)(word.start - training), training,
                                              cv_in_case_of(word, other->word).text, word.start + word.length);
        if (!pattern)
            return false;

        cv_error ignored;
        cv_paths files;
        if (find_files(pattern, &files, arena, &ignored) && cv_file_exists(files.paths[0])) {
            location->patterns[other->split] = pattern;
            location->files[other->split] = files;
        }
    }
    return true;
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

static bool find_splits(cv_location *location, cv_arena *arena, cv_error *err)
{
    if (!find_files(location->patterns[CV_TRAIN], &location->files[CV_TRAIN], arena, err))
        return false;

    location->has_class_folders = lie_in_several_folders(location->files[CV_TRAIN]);
    return find_other_splits(location, arena, err);
}

static bool add_taken_files(cv_names *taken, const cv_location *location, cv_error *err)
{
    for (int split = 0; location && split < CV_SPLIT_COUNT; split++) {
        cv_paths files = location->files[split];
        for (size_t i = 0; i < files.count; i++)
            if (cv_names_add(taken, files.paths[i], strlen(files.paths[i]), err) < 0)
                return false;
    }
    return true;
}

static bool find_left_out(const survey *s, cv_location *location, const cv_location *targets)
{
    cv_names taken = {0};
    bool ok = add_taken_files(&taken, location, s->err) && add_taken_files(&taken, targets, s->err);
    for (size_t i = 0; ok && i < s->files.count; i++)
        if (cv_names_find(&taken, s->files.paths[i]) < 0)
            ok = cv_paths_add(&location->left_out, s->files.paths[i], s->arena, s->err);

    cv_names_free(&taken);
    return ok;
}

bool cv_location_find(cv_location *location, cv_location *targets, const cv_yaml *path, cv_arena *arena, cv_error *err)
{
    int length = (int)strlen(path->path);
    while (length > 1 && path->path[length - 1] == '/')
        length--;
    const char *given = cv_arena_format(arena, err, "%.*s", length, path->path);
    if (!given)
        return false;

    *location = (cv_location){.patterns[CV_TRAIN] = given};
    if (!cv_folder_exists(given) || cv_folder_is_array(given))
        return find_splits(location, arena, err);

    survey s = {.arena = arena, .err = err};
    if (!find_files(given, &s.files, arena, err) || !choose_ending(&s))
        return false;
    if (!divide_folder(&s, given, &location->patterns[CV_TRAIN], targets ? &targets->patterns[CV_TRAIN] : NULL))
        return false;

    if (!find_splits(location, arena, err))
        return false;
    if (targets && targets->patterns[CV_TRAIN] && !find_splits(targets, arena, err))
        return false;
    return find_left_out(&s, location, targets);
}
