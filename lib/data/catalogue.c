/* The one look at every file before training. For each split, the catalogue has a fingerprint and, for x and y,
 * {paths, rows, shape, complex}. The fingerprint covers the sizes and the first rows of each file, or all rows of a
 * small source; never a path. */
#include "data/internal.h"

typedef struct {
    json_t *paths, *rows;
    const char *key;
    cv_access access;
    cv_array first; /* the first file with rows; only its description is used */
    int64_t total, floats_left;
    cv_hash hash;
} survey;

static bool hash_rows(survey *s, cv_array *array, cv_error *err)
{
    enum { PIECE_FLOATS = 1 << 14 };
    int64_t floats = cv_array_row_floats(array), step = cv_max(1, PIECE_FLOATS / floats), rows = array->rows;
    if (rows > s->floats_left / floats) rows = cv_min(rows, step);
    s->floats_left = rows < array->rows ? 0 : cv_max(0, s->floats_left - rows * floats);
    float *piece = cv_alloc(step * floats, sizeof(float), err);
    bool ok = piece != NULL;
    for (int64_t row = 0; ok && row < rows; row += step) {
        ok = cv_array_read(array, row, cv_min(step, rows - row), piece, err);
        s->hash = cv_hash_add(s->hash, piece, cv_min(step, rows - row) * floats * sizeof(float));
    }
    free(piece);
    return ok;
}

static bool survey_file(survey *s, const char *path, cv_error *err)
{
    cv_array *array = cv_array_open(path, s->key, s->access, err);
    if (!array) return false;
    bool ok = json_array_append_new(s->rows, json_integer(array->rows)) == 0 || cv_fail(err, "out of memory");
    s->hash = cv_hash_add(s->hash, &array->rows, sizeof array->rows);
    if (!s->total) s->first = *array;
    s->total += array->rows;
    if (array->rows && (!cv_shape_equal(array->shape, s->first.shape) || array->is_complex != s->first.is_complex))
        ok = cv_refuse(err, "%s has %s samples of shape %s, but %s has %s ones of shape %s", path,
                       array->is_complex ? "complex" : "real", cv_shape_text(array->shape).text, s->first.path,
                       s->first.is_complex ? "complex" : "real", cv_shape_text(s->first.shape).text);
    ok = ok && (!array->rows || hash_rows(s, array, err));
    cv_array_close(array);
    return ok;
}

static bool survey_source(survey *s, const cv_node *files, cv_error *err)
{
    for (int i = 0; i < cv_node_length(files); i++) {
        size_t done = json_array_size(s->paths);
        bool ok = cv_glob(cv_node_item(files, i), s->paths, err);
        while (ok && done < json_array_size(s->paths))
            ok = survey_file(s, json_string_value(json_array_get(s->paths, done++)), err);
        if (!ok) {
            cv_node_locate(cv_node_item(files, i), err);
            return false;
        }
    }
    return s->total || cv_node_refuse(files, err, "there are no samples in %s",
                                      s->first.path ? s->first.path : "an empty list of files");
}

static json_t *describe_source(const survey *s)
{
    json_t *shape = json_array();
    for (int i = 0; i < s->first.shape.rank; i++) json_array_append_new(shape, json_integer(s->first.shape.dim[i]));
    return json_pack("{sOsOsosb}", "paths", s->paths, "rows", s->rows, "shape", shape, "complex", s->first.is_complex);
}

static bool check_lengths(const survey *x, const survey *y, const cv_node *split, cv_error *err)
{
    if (!y->total || x->total == y->total) return true;
    cv_node_refuse(split, err, "x has %" PRId64 " rows but y has %" PRId64, x->total, y->total);
    size_t i = 0, pairs = cv_min(json_array_size(x->rows), json_array_size(y->rows));
    while (i + 1 < pairs && json_equal(json_array_get(x->rows, i), json_array_get(y->rows, i))) i++;
    for (const survey *s = x; s; s = s == x ? y : NULL)
        cv_error_append(err, "%s %s has %lld", s == x ? ":" : " and", json_string_value(json_array_get(s->paths, i)),
                        json_integer_value(json_array_get(s->rows, i)));
    if (json_array_size(x->rows) != json_array_size(y->rows))
        cv_error_append(err, "; x has %zu files and y has %zu", json_array_size(x->rows), json_array_size(y->rows));
    return false;
}

static bool add_split(json_t *catalogue, const cv_node *data, const char *name, cv_error *err)
{
    const cv_node *split = cv_node_get(data, name);
    json_t *entry = json_object();
    bool ok = json_object_set_new(catalogue, name, entry) == 0 || cv_fail(err, "out of memory");
    survey sides[CV_SIDES] = {0};
    cv_hash hash = {0};
    for (int side = 0; ok && side < CV_SIDES; side++) {
        const cv_node *source = cv_node_get(split, cv_side_names[side]);
        if (!source) continue;
        survey *s = &sides[side];
        *s = (survey){json_array(), json_array(), cv_node_text(source, "key"), .floats_left = CV_SMALL_SOURCE,
                      .hash = hash};
        s->access = cv_node_is(data, "sharding", "by_file") ? CV_READ_IN_ORDER : CV_READ_AT_RANDOM;
        const cv_node *files = cv_node_get(cv_node_get(source, "files") ? source : split, "files");
        ok =
            survey_source(s, files, err) &&
            (json_object_set_new(entry, cv_side_names[side], describe_source(s)) == 0 || cv_fail(err, "out of memory"));
        hash = cv_hash_add_text(s->hash, cv_shape_text(s->first.shape).text);
    }
    ok = ok && check_lengths(&sides[CV_X], &sides[CV_Y], split, err) &&
         (json_object_set_new(entry, "fingerprint", json_string(cv_hash_text(hash).text)) == 0 ||
          cv_fail(err, "out of memory"));
    for (int side = 0; side < CV_SIDES; side++) {
        json_decref(sides[side].paths);
        json_decref(sides[side].rows);
    }
    return ok;
}

json_t *cv_data_catalogue(const cv_node *data, unsigned wanted, cv_error *err)
{
    json_t *catalogue = json_object();
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const cv_node *split = cv_node_get(data, cv_split_names[id]);
        const char *name = cv_node_get(split, "from") ? cv_node_text(split, "from") : cv_split_names[id];
        if (!split || !(wanted >> id & 1) || json_object_get(catalogue, name) || add_split(catalogue, data, name, err))
            continue;
        json_decref(catalogue);
        return NULL;
    }
    return catalogue;
}
