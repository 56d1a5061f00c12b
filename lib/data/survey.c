/* One look at each file of a source. The hash covers the sizes and the first rows of each file, or all rows of a small
 * source; never a path. */
#include "data/internal.h"

/* Patches are not checked here, since a scene may have NaNs where it has no labels. */
static bool hash_rows(cv_survey *s, cv_cutter *c, cv_error *err)
{
    enum { PIECE_FLOATS = 1 << 14 };
    int64_t step = cv_max(1, PIECE_FLOATS / c->floats), rows = c->rows;
    if (rows > s->floats_left / c->floats)
        rows = cv_min(rows, step);
    s->floats_left = rows < c->rows ? 0 : cv_max(0, s->floats_left - rows * c->floats);
    float *piece = cv_alloc(step * c->floats, sizeof(float), err);
    bool ok = piece != NULL, is_patch = c->cut.way == CV_BY_PATCH;
    for (int64_t row = 0; ok && row < rows; row += step) {
        int64_t count = cv_min(step, rows - row), middle = is_patch ? (c->rows - rows) / 2 : 0;
        ok = cv_cutter_read(c, middle + row, count, piece, err) &&
             (is_patch || cv_cutter_check(c, row, count, piece, err));
        s->hash = cv_hash_add(s->hash, piece, count * c->floats * sizeof(float));
    }
    free(piece);
    return ok;
}

static const char *kind_name(bool is_text, bool is_complex)
{
    return is_text ? "text" : is_complex ? "complex" : "real";
}

/* In a column that was meant to hold numbers, this is the one to mend. */
static const char *telling_text(const cv_names *texts)
{
    for (int i = 0; i < texts->count; i++)
        if (texts->items[i][strspn(texts->items[i], "0123456789+-.,eE")])
            return texts->items[i];
    return texts->count ? texts->items[0] : "";
}

static bool check_alike(const cv_survey *s, const cv_cutter *c, cv_error *err)
{
    const cv_array *array = c->array;
    if (c->is_text && !s->takes_text)
        return cv_refuse(err, "%s holds texts, such as '%.40s', which can only be labels or groups", array->path,
                         telling_text(&array->texts));
    if (cv_shape_equal(c->shape, s->shape) && c->is_complex == s->is_complex && c->is_text == s->is_text)
        return true;
    return cv_refuse(err, "%s has %s samples of shape %s, but %s has %s ones of shape %s%s", array->path,
                     kind_name(c->is_text, c->is_complex), cv_shape_text(c->shape).text, s->first,
                     kind_name(s->is_text, s->is_complex), cv_shape_text(s->shape).text,
                     cv_shape_equal(c->shape, s->shape) ? "" : "; `size` crops or pads them to one");
}

static bool note_file(cv_survey *s, const cv_cutter *c, cv_error *err)
{
    bool ok = json_array_append_new(s->rows, json_integer(c->rows)) == 0 &&
              json_array_append_new(s->versions, json_integer((json_int_t)c->array->version)) == 0;
    return ok || cv_fail(err, "out of memory");
}

static bool survey_file(cv_survey *s, const char *path, cv_error *err)
{
    cv_cutter *c = cv_cutter_open(path, &s->cut, s->access, err);
    if (!c)
        return false;
    bool ok = note_file(s, c, err);
    s->hash = cv_hash_add(s->hash, &c->rows, sizeof c->rows);
    if (!s->total) {
        s->first = path;
        s->shape = c->shape;
        s->whole = c->array->shape;
        s->width = c->width;
        s->is_complex = c->is_complex;
        s->is_text = c->is_text;
    }
    s->total += c->rows;
    for (int axis = 0; axis < c->array->shape.ndim; axis++)
        if (c->axes[axis].positions > 1)
            s->scenes = cv_hash_add(s->scenes, &c->axes[axis].positions, sizeof(int64_t));
    ok = ok && (!c->rows || (check_alike(s, c, err) && hash_rows(s, c, err)));
    for (int i = 0; ok && c->is_text && i < c->array->texts.count; i++) {
        s->hash = cv_hash_add_text(s->hash, c->array->texts.items[i]);
        ok = cv_names_add(&s->texts, c->array->texts.items[i], strlen(c->array->texts.items[i]), err) >= 0;
    }
    cv_cutter_close(c);
    return ok;
}

bool cv_survey_files(cv_survey *s, const cv_yaml *files, cv_error *err)
{
    s->paths = json_array();
    s->rows = json_array();
    s->versions = json_array();
    s->floats_left = CV_SMALL_SOURCE;
    for (int i = 0; i < cv_yaml_length(files); i++) {
        size_t done = json_array_size(s->paths);
        bool ok = cv_glob(cv_yaml_item(files, i), s->paths, err);
        while (ok && done < json_array_size(s->paths))
            ok = survey_file(s, json_string_value(json_array_get(s->paths, done++)), err);
        if (!ok) {
            cv_yaml_locate(cv_yaml_item(files, i), err);
            return false;
        }
    }
    if (s->total)
        return true;
    if (!s->first)
        return cv_yaml_refuse(files, err, "there are no samples in an empty list of files");
    return cv_yaml_refuse(files, err, "there are no samples in %s, of shape %s%s", s->first,
                          cv_shape_text(s->whole).text,
                          s->cut.follows_annotations   ? ": no annotation has a core:label"
                          : s->cut.way >= CV_BY_WINDOW ? ": it is smaller than one window or tile"
                                                       : "");
}

void cv_survey_free(cv_survey *s)
{
    json_decref(s->paths);
    json_decref(s->rows);
    json_decref(s->versions);
    cv_names_free(&s->texts);
    *s = (cv_survey){0};
}
