#include "data/catalogue/file_names.h"

#include "base/os/file.h"
#include "formats/formats.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* The part of a file's name by which it is known. */
typedef struct {
    const char *start;
    size_t length;
} name_part;

typedef name_part part_finder(const char *path);

/* Up to the last dot. */
static name_part stem_of(const char *path)
{
    const char *name = cv_path_name(path);
    const char *dot = strrchr(name, '.');
    return (name_part){name, dot ? (size_t)(dot - name) : strlen(name)};
}

/* The digits that the stem ends in, as in clean_fileid_12.wav. */
static name_part number_of(const char *path)
{
    name_part stem = stem_of(path);
    size_t start = stem.length;
    while (start > 0 && isdigit((unsigned char)stem.start[start - 1]))
        start--;
    return (name_part){stem.start + start, stem.length - start};
}

/* Parts are numbered as they come. So if those of the files all differ, the number of a part is that of its file. */
static bool add_parts(cv_names *parts, const cv_survey *survey, part_finder *part_of, cv_error *err)
{
    for (size_t i = 0; i < survey->file_count; i++) {
        name_part part = part_of(survey->files[i].path);
        if (cv_names_add(parts, part.start, part.length, err) < 0)
            return false;
    }
    return true;
}

static int find_part(const cv_names *parts, name_part part)
{
    cv_short_text text;
    snprintf(text.text, sizeof text.text, "%.*s", (int)part.length, part.start);
    return cv_names_find(parts, text.text);
}

static bool compare_parts(const cv_pair *pair, part_finder *part_of, const cv_names *parts, cv_error *err)
{
    const cv_surveyed_file *others = pair->other->files;
    for (int i = 0; i < parts->count; i++) {
        const char *path = pair->x->files[i].path;
        int namesake = find_part(parts, part_of(path));
        if (namesake >= 0 && namesake != i && !cv_equal(path, others[namesake].path))
            return cv_yaml_refuse(pair->node, err,
                                  "files pair in their natural order, so %s would go with %s and not with %s; a file "
                                  "may be missing from x or %s, or else list them in the order that is meant",
                                  path, others[i].path, others[namesake].path, pair->name);
    }
    return true;
}

/* One stem that is out of place is proof. */
static bool check_stems(const cv_pair *pair, cv_error *err)
{
    cv_names stems = {0};
    bool ok = add_parts(&stems, pair->other, stem_of, err);
    if (ok && (size_t)stems.count == pair->other->file_count)
        ok = compare_parts(pair, stem_of, &stems, err);

    cv_names_free(&stems);
    return ok;
}

static bool are_same_names(const cv_names *a, const cv_names *b)
{
    for (int i = 0; i < a->count; i++)
        if (cv_names_find(b, a->items[i]) < 0)
            return false;
    return a->count == b->count;
}

/* Numbers may agree by chance, so they count only if both have the same ones. */
static bool check_numbers(const cv_pair *pair, cv_error *err)
{
    cv_names own = {0};
    cv_names others = {0};
    bool ok = add_parts(&own, pair->x, number_of, err) && add_parts(&others, pair->other, number_of, err);
    if (ok && (size_t)others.count == pair->other->file_count && are_same_names(&own, &others))
        ok = compare_parts(pair, number_of, &others, err);

    cv_names_free(&own);
    cv_names_free(&others);
    return ok;
}

bool cv_pair_check_names(const cv_pair *pair, cv_error *err)
{
    if (!cv_pairs_file_by_file(pair))
        return true;
    return check_stems(pair, err) && check_numbers(pair, err);
}

/* Tables */

/* A column of labels may name one file by chance, but only one of names has them all. */
static bool check_column(const cv_pair *pair, const cv_names *stems, const char *key, cv_array *column, cv_error *err)
{
    int64_t count = (int64_t)pair->x->file_count;
    if (!column->is_text || column->texts.count != count || cv_shape_count(column->shape) != count)
        return true;

    for (int64_t row = 0; row < count; row++)
        if (find_part(stems, stem_of(column->texts.items[row])) < 0)
            return true;

    for (int64_t row = 0; row < count; row++) {
        float number;
        if (!cv_array_read(column, row, 1, &number, err))
            return false;

        const char *name = column->texts.items[(int)number];
        if (find_part(stems, stem_of(name)) != row)
            return cv_yaml_refuse(pair->node, err,
                                  "rows pair with files in their natural order, so %s would get row %" PRId64
                                  " of %s, whose '%s' is %s; sort the table so, or list x's files in its order",
                                  pair->x->files[row].path, row, column->path, key, name);
    }
    return true;
}

static bool check_columns(const cv_pair *pair, const cv_names *stems, const cv_names *keys, cv_error *err)
{
    enum { MOST_COLUMNS_TRIED = 16 };
    const cv_request *own = &pair->other->cut.request;
    for (int i = 0; i < keys->count && i < MOST_COLUMNS_TRIED; i++) {
        cv_error ignored;
        cv_request request = {
            .key = keys->items[i], .access = CV_READ_PREVIEW, .header = own->header, .skip = own->skip};
        cv_array *column = cv_array_open(pair->other->files[0].path, &request, &ignored);

        bool ok = !column || check_column(pair, stems, keys->items[i], column, err);
        cv_array_close(column);
        if (!ok)
            return false;
    }
    return true;
}

bool cv_pair_check_listed_names(const cv_pair *pair, cv_error *err)
{
    const cv_survey *table = pair->other;
    if (table->file_count != 1 || table->rows < 2 || table->rows != (int64_t)pair->x->file_count)
        return true;

    cv_error ignored;
    cv_names keys = {0};
    cv_names stems = {0};
    cv_array_list(table->files[0].path, &table->cut.request, &keys, &ignored);

    bool ok = keys.count < 2 || add_parts(&stems, pair->x, stem_of, err);
    if (ok && stems.count == table->rows)
        ok = check_columns(pair, &stems, &keys, err);

    cv_names_free(&stems);
    cv_names_free(&keys);
    return ok;
}
