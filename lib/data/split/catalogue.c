/* Surveys each source of a split, and checks that their rows match. The catalogue looks like this:
 *
 *   {"train": {"fingerprint": "9f3c...", "sources": [{"entry": {...}, "reading": 0, "per_file": false}, null, ...]},
 *    "classes": ["cat", "dog"]} */
#include "data/split/catalogue.h"

#include "base/common.h"
#include "data/source/entry.h"
#include "data/source/survey.h"

#include <inttypes.h>

typedef struct {
    cv_split_spec specs[CV_SPLIT_COUNT];
    cv_access access;
    json_t *catalogue;
} cataloguer;

/* A split whose sources are being surveyed. x comes first, and each of the others is compared with it. */
typedef struct {
    const cv_split_spec *spec;
    cv_access access;
    cv_survey x;
    json_t *sources;
    cv_hash fingerprint;
} split_survey;

/* As with a label for each recording, which all its windows share. */
static bool has_a_row_for_each_file(const cv_survey *other, const cv_survey *x)
{
    bool only_x_has_windows = x->cut.way == CV_BY_WINDOW && other->cut.way != CV_BY_WINDOW;
    return only_x_has_windows && other->rows != x->rows && other->rows == (int64_t)x->file_count;
}

/* Names the first pair of files that differ in their rows, or else the last pair. */
static void explain_mismatch(const cv_survey *x, const cv_survey *other, const char *name, cv_error *err)
{
    size_t pairs = cv_min(x->file_count, other->file_count);
    size_t at = 0;
    while (at + 1 < pairs && x->files[at].rows == other->files[at].rows)
        at++;

    cv_error_append(err, ": %s has %" PRId64, x->files[at].path, x->files[at].rows);
    cv_error_append(err, " and %s has %" PRId64, other->files[at].path, other->files[at].rows);
    if (x->file_count != other->file_count)
        cv_error_append(err, "; x has %zu files and %s has %zu", x->file_count, name, other->file_count);
    cv_error_append(err, "; the arrays have the shapes %s and %s, and sample_axis says which axis counts samples",
                    cv_shape_text(x->array_shape).text, cv_shape_text(other->array_shape).text);

    bool has_csv = cv_ends_with(x->files[at].path, ".csv") || cv_ends_with(other->files[at].path, ".csv");
    if (has_csv && llabs(x->files[at].rows - other->files[at].rows) == 1)
        cv_error_append(err, "; if a CSV file starts with the column numbers that pandas writes, say `header: true`");
}

static const char *name_of(const cv_split_spec *spec, int index)
{
    if (index == CV_Y)
        return "y";
    if (index == CV_GROUP)
        return "group";
    return spec->sources[index].name;
}

static bool check_rows_match(const split_survey *split, const cv_survey *other, int index, cv_error *err)
{
    const cv_survey *x = &split->x;
    const char *name = name_of(split->spec, index);

    bool are_scenes = cv_cut_is_of_scenes(&x->cut) && cv_cut_is_of_scenes(&other->cut);
    bool have_same_grids = x->scene_sizes.low == other->scene_sizes.low && x->rows == other->rows;
    if (are_scenes && !have_same_grids)
        return cv_yaml_refuse(split->spec->node, err,
                              "x and %s must be scenes of one height and width, on their last axes, but %s has shape "
                              "%s and %s has %s; channel_axis moves the channels to the front",
                              name, x->first_path, cv_shape_text(x->array_shape).text, other->first_path,
                              cv_shape_text(other->array_shape).text);

    if (x->rows == other->rows || has_a_row_for_each_file(other, x))
        return true;
    cv_yaml_refuse(split->spec->node, err, "x has %" PRId64 " rows but %s has %" PRId64, x->rows, name, other->rows);
    explain_mismatch(x, other, name, err);
    return false;
}

static bool survey_as(const split_survey *split, int index, cv_reading reading, cv_survey *survey, cv_error *err)
{
    cv_survey_free(survey);
    survey->cut = cv_split_cut(split->spec, index, reading);
    survey->access = split->access;
    survey->takes_text = index == CV_Y || index == CV_GROUP;
    if (!cv_survey_files(survey, cv_split_files(split->spec, index), err))
        return false;

    if (index == CV_X)
        return true;
    return check_rows_match(split, survey, index, err);
}

/* If no reading fits, the error is that of the source as it was written. */
static bool find_reading(const split_survey *split, int index, cv_survey *survey, cv_reading *reading, cv_error *err)
{
    *reading = CV_AS_WRITTEN;
    if (survey_as(split, index, *reading, survey, err))
        return true;

    cv_error ignored;
    bool is_a_row_vector = survey->array_shape.ndim == 2 && survey->array_shape.dim[0] == 1;
    *reading = CV_AS_ROW_VECTOR;
    if (is_a_row_vector && survey_as(split, index, *reading, survey, &ignored))
        return true;

    *reading = CV_AS_X_IS;
    return survey_as(split, index, *reading, survey, &ignored);
}

static bool survey_folder_names(const cv_survey *x, cv_survey *survey, cv_error *err)
{
    for (size_t i = 0; i < x->file_count; i++) {
        cv_short_text folder = cv_folder_of(x->files[i].path);
        survey->hash = cv_hash_add_text(survey->hash, folder.text);
        if (cv_names_add(&survey->texts, folder.text, sizeof folder.text, err) < 0)
            return false;
    }
    return true;
}

static bool list_source(split_survey *split, cv_survey *survey, cv_reading reading, cv_error *err)
{
    split->fingerprint = cv_hash_add(split->fingerprint, &survey->hash, sizeof survey->hash);
    split->fingerprint = cv_hash_add_text(split->fingerprint, cv_shape_text(survey->shape).text);

    json_t *entry = cv_source_entry_create(survey);
    if (!entry) {
        const char *path = survey->first_path ? survey->first_path : split->x.first_path;
        return cv_refuse(err, "%s has a label that is not text in UTF-8", path);
    }

    bool is_per_file = has_a_row_for_each_file(survey, &split->x);
    json_t *source = json_pack("{s:o, s:i, s:b}", "entry", entry, "reading", reading, "per_file", is_per_file);
    if (json_array_append_new(split->sources, source) != 0)
        return cv_fail(err, "out of memory");
    return true;
}

static bool add_x(split_survey *split, cv_error *err)
{
    if (!survey_as(split, CV_X, CV_AS_WRITTEN, &split->x, err))
        return false;
    return list_source(split, &split->x, CV_AS_WRITTEN, err);
}

static bool add_other_source(split_survey *split, int index, cv_error *err)
{
    cv_survey survey = {0};
    cv_reading reading = CV_AS_WRITTEN;
    bool ok;
    if (split->spec->sources[index].origin == CV_FROM_FOLDER_NAME)
        ok = survey_folder_names(&split->x, &survey, err);
    else
        ok = find_reading(split, index, &survey, &reading, err);

    if (ok)
        ok = list_source(split, &survey, reading, err);
    cv_survey_free(&survey);
    return ok;
}

static bool add_source(split_survey *split, int index, cv_error *err)
{
    cv_source_origin origin = split->spec->sources[index].origin;
    bool has_nothing_to_survey = origin == CV_NO_SOURCE || origin == CV_FROM_INPUT || origin == CV_FROM_FILE_NAME;
    if (has_nothing_to_survey) {
        if (json_array_append_new(split->sources, json_null()) != 0)
            return cv_fail(err, "out of memory");
        return true;
    }

    if (index == CV_X)
        return add_x(split, err);
    return add_other_source(split, index, err);
}

/* Does nothing if there is no such split, or if it is listed already. A generated split has no sources to list. */
static bool add_split(const cataloguer *work, cv_split_id id, cv_error *err)
{
    if (work->specs[id].form == CV_NO_SPLIT || cv_catalogue_fingerprint(work->catalogue, id))
        return true;

    bool ok = false;
    split_survey split = {.spec = &work->specs[id], .access = work->access, .sources = json_array()};
    for (int index = 0; index <= CV_GROUP; index++) {
        if (!add_source(&split, index, err))
            goto done;
    }

    cv_short_text fingerprint = cv_hash_text(split.fingerprint);
    json_t *listed = json_pack("{s:s, s:O}", "fingerprint", fingerprint.text, "sources", split.sources);
    ok = json_object_set_new(work->catalogue, cv_split_names[id], listed) == 0;
    if (!ok)
        cv_fail(err, "out of memory");

done:
    cv_survey_free(&split.x);
    json_decref(split.sources);
    return ok;
}

/* The split whose files hold the samples of this one. */
static cv_split_id owner_of_data(const cataloguer *work, cv_split_id id)
{
    const cv_split_spec *spec = &work->specs[id];
    return spec->form == CV_SPLIT_HELD_OUT ? spec->hold_out.from : id;
}

static json_t *label_texts(const json_t *catalogue, cv_split_id id)
{
    return cv_source_entry_texts(cv_catalogue_source(catalogue, id, CV_Y).entry);
}

/* Texts are numbered as the training split has them, so that a class that another split lacks moves none. */
static bool settle_classes(const cataloguer *work, cv_split_id id, json_t *classes, cv_error *err)
{
    if (!label_texts(work->catalogue, id))
        return true;

    if (!classes) {
        bool has_training_split = work->specs[CV_TRAIN].form != CV_NO_SPLIT;
        cv_split_id numbering = has_training_split ? owner_of_data(work, CV_TRAIN) : id;
        if (!add_split(work, numbering, err))
            return false;
        classes = label_texts(work->catalogue, numbering);
    }
    if (!classes)
        return cv_yaml_refuse(work->specs[id].node, err, "the labels of %s are texts, but those of train are numbers",
                              cv_split_names[id]);

    if (json_object_set(work->catalogue, "classes", classes) != 0)
        return cv_fail(err, "out of memory");
    return true;
}

json_t *cv_data_catalogue(const cv_yaml *data, unsigned wanted, bool are_streamed, json_t *classes, cv_error *err)
{
    cataloguer work = {.access = are_streamed ? CV_READ_IN_ORDER : CV_READ_AT_RANDOM, .catalogue = json_object()};
    cv_split_specs_read(data, work.specs);

    for (cv_split_id id = 0; id < CV_SPLIT_COUNT; id++) {
        bool is_wanted = wanted >> id & 1;
        if (!is_wanted)
            continue;

        cv_split_id owner = owner_of_data(&work, id);
        if (!add_split(&work, owner, err))
            goto failed;
        if (!settle_classes(&work, owner, classes, err))
            goto failed;
    }
    return work.catalogue;

failed:
    json_decref(work.catalogue);
    return NULL;
}

const char *cv_catalogue_fingerprint(const json_t *catalogue, cv_split_id id)
{
    const json_t *split = json_object_get(catalogue, cv_split_names[id]);
    return json_string_value(json_object_get(split, "fingerprint"));
}

const json_t *cv_catalogue_classes(const json_t *catalogue)
{
    return json_object_get(catalogue, "classes");
}

cv_catalogued_source cv_catalogue_source(const json_t *catalogue, cv_split_id id, int index)
{
    const json_t *split = json_object_get(catalogue, cv_split_names[id]);
    const json_t *source = json_array_get(json_object_get(split, "sources"), index);
    return (cv_catalogued_source){
        .entry = json_object_get(source, "entry"),
        .reading = (cv_reading)json_integer_value(json_object_get(source, "reading")),
        .is_per_file = json_is_true(json_object_get(source, "per_file")),
    };
}
