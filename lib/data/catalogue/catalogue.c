/* Surveys each source of a split, and checks that their rows match. The catalogue looks like this:
 *
 *   {"train": {"fingerprint": "9f3c...", "sources": [{"entry": {...}, "reading": 0, "pairing": 0}, null, ...]},
 *    "classes": ["cat", "dog"]} */
#include "data/catalogue/catalogue.h"

#include "base/common.h"
#include "data/catalogue/file_names.h"
#include "data/catalogue/pairing.h"
#include "data/source/entry.h"
#include "data/source/survey.h"

typedef struct {
    cv_split_spec specs[CV_SPLIT_COUNT];
    const cv_catalogue_request *request;
    json_t *catalogue;
} cataloguer;

/* A split whose sources are being surveyed. x comes first, and each of the others is compared with it. */
typedef struct {
    const cv_split_spec *spec;
    const cv_catalogue_request *request;
    cv_survey x;
    json_t *sources;
    cv_hash fingerprint;
} split_survey;

static const char *name_of(const cv_split_spec *spec, int index)
{
    if (index == CV_Y)
        return "y";
    if (index == CV_GROUP)
        return "group";
    return spec->sources[index].name;
}

static bool survey_as(const split_survey *split, int index, cv_reading reading, cv_survey *survey, cv_error *err)
{
    survey->cut = cv_split_cut(split->spec, index, reading);
    survey->access = split->request->are_streamed ? CV_READ_IN_ORDER : CV_READ_AT_RANDOM;
    survey->takes_text = index == CV_Y || index == CV_GROUP;
    survey->shape_rule = split->request->takes_mixed_shapes ? CV_MIXED_SHAPES : CV_ONE_SHAPE_UNLESS_MIXED;
    return cv_survey_files(survey, cv_split_files(split->spec, index), err);
}

/* A source other than x, in each of the ways in which it has been read. */
typedef struct {
    cv_survey surveys[CV_READING_COUNT];
    bool is_surveyed[CV_READING_COUNT];
    cv_reading reading; /* that fits */
    cv_pairing pairing;
} candidate;

static cv_pair pair_of(const split_survey *split, int index, const cv_survey *other)
{
    return (cv_pair){.x = &split->x, .other = other, .name = name_of(split->spec, index), .node = split->spec->node};
}

static bool is_worth_trying(const split_survey *split, int index, const candidate *source, cv_reading reading)
{
    const cv_survey *written = &source->surveys[CV_AS_WRITTEN];
    if (reading == CV_AS_WRITTEN)
        return true;
    if (!cv_split_leaves_reading_open(split->spec, index))
        return false;

    if (reading == CV_AS_ROW_VECTOR)
        return written->array_shape.ndim == 2 && written->array_shape.dim[0] == 1;
    return split->x.cut.way != CV_BY_ROW || split->x.cut.sample_axis.is_given;
}

/* A list of labels that is as long as x by chance may still be one for each recording, of which some have no window. */
static bool labels_recordings(const cv_pair *pair, cv_pairing *pairing)
{
    bool is_one_list = pair->other->file_count < pair->x->file_count;
    return pair->x->cut.way == CV_BY_WINDOW && is_one_list && cv_pair_by_file(pair, pairing);
}

/* If none fits, the error is that of the source as it was written, unless it is also recordings with x's windows. */
static bool pair_by_row(const split_survey *split, int index, candidate *source, cv_error *err)
{
    for (cv_reading reading = 0; reading < CV_READING_COUNT; reading++) {
        if (!is_worth_trying(split, index, source, reading))
            continue;

        cv_error reason;
        cv_survey *survey = &source->surveys[reading];
        cv_pair pair = pair_of(split, index, survey);
        source->reading = reading;
        source->is_surveyed[reading] = survey_as(split, index, reading, survey, &reason);
        if (source->is_surveyed[reading] && labels_recordings(&pair, &source->pairing))
            return true;
        if (source->is_surveyed[reading] && cv_pair_by_row(&pair, &reason))
            return true;

        bool are_recordings = source->is_surveyed[reading] && survey->cut.way == CV_BY_WINDOW;
        if (reading == CV_AS_WRITTEN || are_recordings)
            *err = reason;
    }
    return false;
}

/* The labels of a single file, as MATLAB saves them, are not one target for all its samples. */
static bool is_row_vector_of_one_file(const split_survey *split, int index, const candidate *source)
{
    bool is_of_rows = split->x.cut.way == CV_BY_ROW && split->x.file_count == 1;
    return index == CV_Y && is_of_rows && source->surveys[CV_AS_ROW_VECTOR].rows > 1;
}

static bool pair_by_file(const split_survey *split, int index, candidate *source)
{
    if (is_row_vector_of_one_file(split, index, source))
        return false;

    for (cv_reading reading = 0; reading < CV_READING_COUNT; reading++) {
        cv_pair pair = pair_of(split, index, &source->surveys[reading]);
        source->reading = reading;
        if (source->is_surveyed[reading] && cv_pair_by_file(&pair, &source->pairing))
            return true;
    }
    return false;
}

static bool find_pairing(const split_survey *split, int index, candidate *source, cv_error *err)
{
    if (!pair_by_row(split, index, source, err) && !pair_by_file(split, index, source))
        return false;

    cv_pair pair = pair_of(split, index, &source->surveys[source->reading]);
    bool is_listed_by_hand = cv_split_files(split->spec, index)->kind == CV_LIST;
    if (!is_listed_by_hand && !cv_pair_check_names(&pair, err))
        return false;
    if (!cv_pair_check_listed_names(&pair, err))
        return false;
    return cv_pair_check_random_offsets(&pair, source->pairing, err);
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

static bool list_source(split_survey *split, cv_survey *survey, cv_reading reading, cv_pairing pairing, cv_error *err)
{
    cv_survey_log_warnings(survey);
    split->fingerprint = cv_hash_add(split->fingerprint, &survey->hash, sizeof survey->hash);
    split->fingerprint = cv_hash_add_text(split->fingerprint, cv_shape_text(survey->first.shape).text);

    json_t *entry = cv_source_entry_create(survey);
    if (!entry) {
        const char *path = survey->first.path ? survey->first.path : split->x.first.path;
        return cv_refuse(err, "%s has a label that is not text in UTF-8", path);
    }

    json_t *source = json_pack("{s:o, s:i, s:i}", "entry", entry, "reading", reading, "pairing", pairing);
    if (json_array_append_new(split->sources, source) != 0)
        return cv_fail(err, "out of memory");
    return true;
}

static bool add_x(split_survey *split, cv_error *err)
{
    if (!survey_as(split, CV_X, CV_AS_WRITTEN, &split->x, err))
        return false;
    return list_source(split, &split->x, CV_AS_WRITTEN, CV_PAIRED_BY_ROW, err);
}

static bool add_other_source(split_survey *split, int index, cv_error *err)
{
    candidate source = {0};
    bool ok;
    if (split->spec->sources[index].origin == CV_FROM_FOLDER_NAME)
        ok = survey_folder_names(&split->x, &source.surveys[source.reading], err);
    else
        ok = find_pairing(split, index, &source, err);

    if (ok)
        ok = list_source(split, &source.surveys[source.reading], source.reading, source.pairing, err);
    for (cv_reading reading = 0; reading < CV_READING_COUNT; reading++)
        cv_survey_free(&source.surveys[reading]);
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
    split_survey split = {.spec = &work->specs[id], .request = work->request, .sources = json_array()};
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

json_t *cv_catalogue_label_texts(const json_t *catalogue, cv_split_id id)
{
    return cv_source_entry_texts(cv_catalogue_source(catalogue, id, CV_Y).entry);
}

/* Texts are numbered as the training split has them, so that a class that another split lacks moves none. */
static bool settle_classes(const cataloguer *work, cv_split_id id, json_t *classes, cv_error *err)
{
    if (!cv_catalogue_label_texts(work->catalogue, id))
        return true;

    if (!classes) {
        bool has_training_split = work->specs[CV_TRAIN].form != CV_NO_SPLIT;
        cv_split_id numbering = has_training_split ? cv_split_owner(work->specs, CV_TRAIN) : id;
        if (!add_split(work, numbering, err))
            return false;
        classes = cv_catalogue_label_texts(work->catalogue, numbering);
    }
    if (!classes)
        return cv_yaml_refuse(work->specs[id].node, err, "the labels of %s are texts, but those of train are numbers",
                              cv_split_names[id]);

    if (json_object_set(work->catalogue, "classes", classes) != 0)
        return cv_fail(err, "out of memory");
    return true;
}

json_t *cv_data_catalogue(const cv_yaml *data, const cv_catalogue_request *request, cv_error *err)
{
    cataloguer work = {.request = request, .catalogue = json_object()};
    cv_split_specs_read(data, work.specs);
    if (request->covers_edges) {
        cv_split_specs_cover_edges(work.specs);
        json_object_set_new(work.catalogue, "covers_edges", json_true());
    }

    for (cv_split_id id = 0; id < CV_SPLIT_COUNT; id++) {
        bool is_wanted = request->wanted >> id & 1;
        if (!is_wanted)
            continue;

        cv_split_id owner = cv_split_owner(work.specs, id);
        if (!add_split(&work, owner, err))
            goto failed;
        if (!settle_classes(&work, owner, request->classes, err))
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

bool cv_catalogue_covers_edges(const json_t *catalogue)
{
    return json_is_true(json_object_get(catalogue, "covers_edges"));
}

cv_catalogued_source cv_catalogue_source(const json_t *catalogue, cv_split_id id, int index)
{
    const json_t *split = json_object_get(catalogue, cv_split_names[id]);
    const json_t *source = json_array_get(json_object_get(split, "sources"), index);
    return (cv_catalogued_source){
        .entry = json_object_get(source, "entry"),
        .reading = (cv_reading)json_integer_value(json_object_get(source, "reading")),
        .pairing = (cv_pairing)json_integer_value(json_object_get(source, "pairing")),
    };
}
