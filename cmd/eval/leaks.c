/* Opens the training split as the checkpoint had it, and looks for each sample of the scored split in it. */
#include "eval/leaks.h"

#include "base/log.h"
#include "run/setup/splits.h"
#include "yaml/compare.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

bool cv_override_is_of_split(const cv_override *override, cv_split_id split)
{
    cv_short_text key;
    int length = snprintf(key.text, sizeof key.text, "data.%s", cv_split_names[split]);
    return cv_starts_with(override->key, key.text) && (override->key[length] == '.' || !override->key[length]);
}

static cv_experiment *open_training(const char *checkpoint, cv_overrides overrides)
{
    cv_error ignored;
    cv_experiment *e = cv_experiment_load(checkpoint, overrides, &ignored);
    if (e && cv_experiment_open_data(e, 1u << CV_TRAIN, &ignored))
        return e;

    cv_experiment_free(e);
    return NULL;
}

/* If its files are gone, the overrides of data.train are taken to say where they have moved to. */
static cv_experiment *find_training(const char *checkpoint, cv_overrides overrides)
{
    cv_experiment *e = open_training(checkpoint, (cv_overrides){0});
    cv_error ignored;
    cv_override *moves = e ? NULL : cv_alloc(overrides.count, sizeof *moves, &ignored);
    if (!moves)
        return e;

    cv_overrides of_train = {.items = moves};
    for (int i = 0; i < overrides.count; i++)
        if (cv_override_is_of_split(&overrides.items[i], CV_TRAIN))
            moves[of_train.count++] = overrides.items[i];

    e = open_training(checkpoint, of_train);
    free(moves);
    return e;
}

static int64_t count_shared_rows(const cv_split *scored, const cv_split *trained)
{
    int64_t shared = 0;
    for (int64_t sample = 0; sample < scored->samples; sample++)
        shared += cv_split_has_row(trained, cv_split_row(scored, sample));
    return shared;
}

static cv_short_text identity_of(const char *path)
{
    struct stat file = {0};
    stat(path, &file);

    cv_short_text identity;
    snprintf(identity.text, sizeof identity.text, "%ju %ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return identity;
}

static bool are_same_keys(const cv_yaml *a, const cv_yaml *b)
{
    cv_difference ignored;
    return a && b ? !cv_yaml_differs(a, b, &ignored) : a == b;
}

static bool read_same_array(const cv_request *a, const cv_request *b)
{
    bool have_same_key = a->key == b->key || cv_equal(a->key, b->key);
    return have_same_key && are_same_keys(a->columns, b->columns) && are_same_keys(a->real, b->real);
}

/* Whether the interval overlaps a window that was trained on, among the rows from `first` up to `end`. */
static bool overlaps_training(const cv_split *trained, int64_t first, int64_t end, cv_interval interval)
{
    const cv_source *x = &trained->sources[CV_X];
    int64_t low = cv_split_samples_before(trained, first);
    int64_t after = cv_split_samples_before(trained, end);

    /* The first of those samples that ends after the interval starts. */
    for (int64_t high = after; low < high;) {
        int64_t middle = (low + high) / 2;
        cv_interval window = cv_source_interval(x, cv_split_row(trained, middle));
        if (window.start + window.extent > interval.start)
            high = middle;
        else
            low = middle + 1;
    }
    return low < after && cv_source_interval(x, cv_split_row(trained, low)).start < interval.start + interval.extent;
}

/* `row` is one of `x`, whose `file` is the training split's `known`. A file that is cut in a wholly other way now has
 * nothing to compare, so all its samples count if any was trained on. */
static bool was_trained_on(const cv_split *trained, int known, const cv_source *x, int file, int64_t row)
{
    const cv_source *of_training = &trained->sources[CV_X];
    int64_t first = of_training->first_rows[known];
    int64_t end = of_training->first_rows[known + 1];

    if (end - first == x->first_rows[file + 1] - x->first_rows[file])
        return cv_split_has_row(trained, first + row - x->first_rows[file]);
    if (x->cut.way == CV_BY_WINDOW && of_training->cut.way == CV_BY_WINDOW)
        return overlaps_training(trained, first, end, cv_source_interval(x, row));
    return cv_split_samples_before(trained, end) > cv_split_samples_before(trained, first);
}

/* `files` has the identities of the training files, and `file_of` the number of the first file with each. */
static int64_t count_in_files(const cv_split *scored, const cv_split *trained, const cv_names *files,
                              const int *file_of)
{
    const cv_source *x = &scored->sources[CV_X];
    int64_t shared = 0;
    for (int file = 0; file < x->file_count; file++) {
        int known = cv_names_find(files, identity_of(x->paths[file]).text);
        for (int64_t row = x->first_rows[file]; known >= 0 && row < x->first_rows[file + 1]; row++)
            shared += cv_split_has_row(scored, row) && was_trained_on(trained, file_of[known], x, file, row);
    }
    return shared;
}

static int64_t count_shared_by_file(const cv_split *scored, const cv_split *trained)
{
    const cv_source *x = &trained->sources[CV_X];
    if (!read_same_array(&scored->sources[CV_X].cut.request, &x->cut.request))
        return 0;

    cv_error ignored;
    cv_names files = {0};
    int *file_of = cv_alloc(x->file_count, sizeof(int), &ignored);
    for (int file = 0; file_of && file < x->file_count; file++) {
        int known = files.count;
        if (cv_names_add(&files, identity_of(x->paths[file]).text, sizeof(cv_short_text), &ignored) == known)
            file_of[known] = file;
    }

    int64_t shared = file_of ? count_in_files(scored, trained, &files, file_of) : 0;
    free(file_of);
    cv_names_free(&files);
    return shared;
}

static int64_t count_shared_samples(const cv_split *scored, const cv_split *trained)
{
    if (scored->generator != trained->generator)
        return 0;
    if (scored->generator && scored->generator_args->seed != trained->generator_args->seed)
        return 0;

    bool have_same_rows = scored->generator || cv_equal(scored->fingerprint, trained->fingerprint);
    return have_same_rows ? count_shared_rows(scored, trained) : count_shared_by_file(scored, trained);
}

static bool changes_a_split(cv_overrides overrides)
{
    for (int i = 0; i < overrides.count; i++) {
        bool is_all_of_data = cv_equal(overrides.items[i].key, "data");
        for (cv_split_id split = 0; split < CV_SPLIT_COUNT; split++)
            if (is_all_of_data || cv_override_is_of_split(&overrides.items[i], split))
                return true;
    }
    return false;
}

void cv_warn_of_leaks(const cv_experiment *e, cv_split_id split, cv_overrides overrides)
{
    if (!e->checkpoint || split == CV_TRAIN || !changes_a_split(overrides) || cv_log_is_muted())
        return;

    /* The data's own warnings have been given. */
    cv_log_mute(true);
    cv_experiment *original = find_training(e->checkpoint, overrides);
    cv_log_mute(false);
    if (!original)
        return;

    const cv_split *scored = &e->splits[split];
    int64_t shared = count_shared_samples(scored, &original->splits[CV_TRAIN]);
    if (shared > 0)
        cv_log("warning: with these overrides, %" PRId64 " of the %" PRId64
               " samples of %s are ones that the model was trained on, so it will score too well",
               shared, scored->samples, scored->name);
    cv_experiment_free(original);
}
