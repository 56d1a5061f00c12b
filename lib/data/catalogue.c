/* The one look at every file before training. For each split, the catalogue has a fingerprint and a list of sources,
 * each null or {width, paths, rows, versions, shape, complex, reading, per_file, streamed, texts}. */
#include "data/internal.h"

static bool has_a_row_for_each_file(const cv_survey *s, const cv_survey *x)
{
    return s->total != x->total && s->total == (int64_t)json_array_size(x->paths) && x->cut.way == CV_BY_WINDOW &&
           s->cut.way != CV_BY_WINDOW;
}

static bool check_lengths(const cv_survey *x, const cv_survey *other, const char *name, const cv_yaml *split,
                          cv_error *err)
{
    if (x->cut.way >= CV_BY_TILE && other->cut.way >= CV_BY_TILE &&
        (x->scenes.low != other->scenes.low || x->total != other->total))
        return cv_yaml_refuse(split, err,
                              "x and %s must be scenes of one height and width, on their last axes, but %s has shape "
                              "%s and %s has %s; channel_axis moves the channels to the front",
                              name, x->first, cv_shape_text(x->whole).text, other->first,
                              cv_shape_text(other->whole).text);
    if (x->total == other->total || has_a_row_for_each_file(other, x))
        return true;
    cv_yaml_refuse(split, err, "x has %" PRId64 " rows but %s has %" PRId64, x->total, name, other->total);
    size_t i = 0, pairs = cv_min(json_array_size(x->rows), json_array_size(other->rows));
    while (i + 1 < pairs && json_equal(json_array_get(x->rows, i), json_array_get(other->rows, i)))
        i++;
    for (const cv_survey *s = x; s; s = s == x ? other : NULL)
        cv_error_append(err, "%s %s has %lld", s == x ? ":" : " and", json_string_value(json_array_get(s->paths, i)),
                        json_integer_value(json_array_get(s->rows, i)));
    if (json_array_size(x->rows) != json_array_size(other->rows))
        cv_error_append(err, "; x has %zu files and %s has %zu", json_array_size(x->rows), name,
                        json_array_size(other->rows));
    cv_error_append(err, "; the arrays have the shapes %s and %s, and sample_axis says which axis counts samples",
                    cv_shape_text(x->whole).text, cv_shape_text(other->whole).text);
    return false;
}

/* Returns the reading that fits, or -1 with the error of the first. */
static int survey_source(cv_survey *s, const cv_survey *x, const cv_yaml *split, int index, cv_access access,
                         cv_error *err)
{
    const char *name = index == CV_Y ? "y" : "group";
    cv_split_source(split, index, &name);
    bool may_be_a_row = false;
    for (int reading = CV_AS_WRITTEN; reading < (index == CV_X ? 1 : CV_READINGS); reading++) {
        cv_error later, *problem = reading ? &later : err;
        if (reading == CV_AS_ROW_VECTOR && !may_be_a_row)
            continue;
        cv_survey_free(s);
        *s = (cv_survey){cv_split_cut(split, index, reading), access, index == CV_Y || index == CV_GROUP};
        if (cv_survey_files(s, cv_split_files(split, index), problem) &&
            (index == CV_X || check_lengths(x, s, name, split, problem)))
            return reading;
        may_be_a_row = s->whole.ndim == 2 && s->whole.dim[0] == 1;
    }
    return -1;
}

/* NULL if one is not UTF-8. */
static json_t *sorted_texts(cv_names *texts)
{
    json_t *list = json_array();
    if (texts->count)
        qsort(texts->items, texts->count, sizeof(char *), cv_compare_texts);
    for (int i = 0; i < texts->count; i++)
        if (json_array_append_new(list, json_string(texts->items[i])) != 0) {
            json_decref(list);
            return NULL;
        }
    return list;
}

static json_t *describe(cv_survey *s, const cv_survey *x, int reading, cv_error *err)
{
    json_t *shape = json_array();
    for (int i = 0; i < s->shape.ndim; i++)
        json_array_append_new(shape, json_integer(s->shape.dim[i]));
    json_t *entry = json_pack("{sIsO*sO*sO*sosbsisbsbso}", "width", (json_int_t)s->width, "paths", s->paths, "rows",
                              s->rows, "versions", s->versions, "shape", shape, "complex", s->is_complex, "reading",
                              reading, "per_file", has_a_row_for_each_file(s, x), "streamed",
                              s->access == CV_READ_IN_ORDER, "texts", sorted_texts(&s->texts));
    if (!entry)
        cv_refuse(err, "%s has a label that is not text in UTF-8", s->first ? s->first : x->first);
    return entry;
}

static bool survey_folders(cv_survey *s, const cv_survey *x, cv_error *err)
{
    for (size_t i = 0; i < json_array_size(x->paths); i++) {
        cv_short_text folder = cv_folder_of(json_string_value(json_array_get(x->paths, i)));
        s->hash = cv_hash_add_text(s->hash, folder.text);
        if (cv_names_add(&s->texts, folder.text, sizeof folder.text, err) < 0)
            return false;
    }
    return true;
}

static bool add_split(json_t *catalogue, const cv_yaml *data, const char *name, cv_error *err)
{
    const cv_yaml *split = cv_yaml_get(data, name);
    json_t *sources = json_array();
    cv_access access = cv_yaml_is(data, "sharding", "by_file") ? CV_READ_IN_ORDER : CV_READ_AT_RANDOM;
    cv_survey x = {0}, other = {0};
    cv_hash hash = {0};
    bool ok = true;
    for (int index = 0; ok && index <= CV_GROUP; index++) {
        const cv_yaml *source = cv_split_source(split, index, NULL);
        cv_survey *s = index == CV_X ? &x : &other;
        int reading = CV_AS_WRITTEN;
        if (!source || cv_equal(source->text, "input") || cv_equal(source->text, "file")) {
            json_array_append_new(sources, json_null());
            continue;
        }
        ok = cv_equal(source->text, "folder") ? survey_folders(s, &x, err)
                                              : (reading = survey_source(s, &x, split, index, access, err)) >= 0;
        ok = ok && json_array_append_new(sources, describe(s, &x, reading, err)) == 0;
        hash = cv_hash_add_text(cv_hash_add(hash, &s->hash, sizeof s->hash), cv_shape_text(s->shape).text);
        cv_survey_free(&other);
    }
    cv_survey_free(&x);
    json_t *entry = json_pack("{soss}", "sources", sources, "fingerprint", cv_hash_text(hash).text);
    return (json_object_set_new(catalogue, name, entry) == 0 || cv_fail(err, "out of memory")) && ok;
}

static json_t *labels_of(const json_t *catalogue, const char *name)
{
    json_t *texts =
        json_object_get(json_array_get(json_object_get(json_object_get(catalogue, name), "sources"), CV_Y), "texts");
    return json_array_size(texts) ? texts : NULL;
}

static bool add_needed(json_t *catalogue, const cv_yaml *data, int id, const char **name, cv_error *err)
{
    const cv_yaml *split = cv_yaml_get(data, cv_split_names[id]);
    *name = cv_yaml_get(split, "from") ? cv_yaml_text(split, "from") : cv_split_names[id];
    return !split || json_object_get(catalogue, *name) || add_split(catalogue, data, *name, err);
}

/* Texts are numbered as the training split has them, so that a class that another split lacks moves none. */
static bool settle_classes(json_t *catalogue, const cv_yaml *data, const char *name, json_t *classes, cv_error *err)
{
    const char *train = NULL;
    if (!labels_of(catalogue, name))
        return true;
    if (!classes && !add_needed(catalogue, data, CV_TRAIN, &train, err))
        return false;
    if (!classes)
        classes = labels_of(catalogue, cv_yaml_get(data, "train") ? train : name);
    if (!classes)
        return cv_yaml_refuse(cv_yaml_get(data, name), err,
                              "the labels of %s are texts, but those of train are numbers", name);
    return json_object_set(catalogue, "classes", classes) == 0 || cv_fail(err, "out of memory");
}

json_t *cv_data_catalogue(const cv_yaml *data, unsigned wanted, json_t *classes, cv_error *err)
{
    json_t *catalogue = json_object();
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const char *name;
        if (!(wanted >> id & 1) ||
            (add_needed(catalogue, data, id, &name, err) && settle_classes(catalogue, data, name, classes, err)))
            continue;
        json_decref(catalogue);
        return NULL;
    }
    return catalogue;
}
