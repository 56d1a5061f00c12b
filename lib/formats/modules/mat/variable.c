/* The MAT module: a variable of version 4 or 5 (which MATLAB calls v6 and v7) as an array, by matio. */
#include "formats/format.h"
#include "formats/modules/mat/file.h"
#include "formats/modules/mat/sizes.h"
#include "formats/modules/mat/texts.h"
#include "formats/plain/plain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In elements. A compressed variable is unpacked from its start for each piece, so it has few of them. */
enum {
    PLAIN_PIECE = 1 << 18,
    LEAST_COMPRESSED_PIECE = 1 << 22,
    MOST_COMPRESSED_PIECES = 16,
    CONVERSION_BLOCK = 1024,
};

typedef struct {
    cv_array base;
    mat_t *file;
    matvar_t *top;
    matvar_t *variable;  /* `top`, or a field within it */
    cv_number_type type; /* of one part */
} mat_array;

static const struct {
    const char *name;
    cv_number_type type;
} numeric_classes[] = {
    [MAT_C_DOUBLE] = {"double", {CV_NUMBER_FLOAT, 8}}, [MAT_C_SINGLE] = {"single", {CV_NUMBER_FLOAT, 4}},
    [MAT_C_INT8] = {"int8", {CV_NUMBER_INT, 1}},       [MAT_C_UINT8] = {"uint8", {CV_NUMBER_UINT, 1}},
    [MAT_C_INT16] = {"int16", {CV_NUMBER_INT, 2}},     [MAT_C_UINT16] = {"uint16", {CV_NUMBER_UINT, 2}},
    [MAT_C_INT32] = {"int32", {CV_NUMBER_INT, 4}},     [MAT_C_UINT32] = {"uint32", {CV_NUMBER_UINT, 4}},
    [MAT_C_INT64] = {"int64", {CV_NUMBER_INT, 8}},     [MAT_C_UINT64] = {"uint64", {CV_NUMBER_UINT, 8}},
};

/* `stored` gets all the real parts, and then all the imaginary ones. */
static bool read_stored(const mat_array *m, int64_t first, int64_t count, unsigned char *stored, cv_error *err)
{
    mat_complex_split_t parts = {.Re = stored, .Im = stored + count * m->type.size};
    void *target = m->base.is_complex ? (void *)&parts : stored;

    cv_mat_clear_complaint();
    int status = Mat_VarReadDataLinear(m->file, m->variable, target, (int)first, 1, (int)count);
    if (status != 0 || cv_mat_has_complained())
        return cv_mat_refuse_damaged(m->base.path, err);
    return true;
}

/* Puts `count` numbers into `out`, `stride` floats apart. */
static void convert_part(cv_number_type type, const unsigned char *stored, int64_t count, float *out, int64_t stride)
{
    float block[CONVERSION_BLOCK];
    for (int64_t done = 0; done < count; done += CONVERSION_BLOCK) {
        int64_t length = cv_min(CONVERSION_BLOCK, count - done);
        cv_numbers_convert(type, stored + done * type.size, length, block);
        for (int64_t i = 0; i < length; i++)
            out[(done + i) * stride] = block[i];
    }
}

static bool mat_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    const mat_array *m = (const mat_array *)self;
    int64_t parts = cv_array_floats_per_element(self);
    unsigned char *stored = cv_alloc(count * parts, m->type.size, err);
    if (!stored)
        return false;

    bool ok = read_stored(m, first, count, stored, err);
    if (ok)
        for (int64_t part = 0; part < parts; part++)
            convert_part(m->type, stored + part * count * m->type.size, count, out + part, parts);

    free(stored);
    return ok;
}

static void mat_close(cv_array *self)
{
    mat_array *m = (mat_array *)self;
    Mat_VarFree(m->top);
    if (m->file)
        Mat_Close(m->file);
}

static bool find_top(mat_array *m, const char *name, const cv_input *input, cv_error *err)
{
    for (int index = 0;; index++) {
        matvar_t *candidate = Mat_VarReadNextInfo(m->file);
        if (!candidate)
            return cv_mat_refuse_damaged(input->path, err);

        if (cv_equal(candidate->name, name)) {
            m->top = candidate;
            return cv_mat_check_variable(input, index, err);
        }
        Mat_VarFree(candidate);
    }
}

/* NULL if there is none. */
static matvar_t *find_field(matvar_t *parent, const char *name)
{
    if (!cv_mat_is_one_struct(parent))
        return NULL;
    return Mat_VarGetStructFieldByName(parent, name, 0);
}

/* The key is a variable's name, and perhaps .field.field after it. */
static bool find_variable(mat_array *m, const cv_input *input, cv_error *err)
{
    char *rest = cv_arena_format(&m->base.arena, err, "%s", input->request.key);
    if (!rest)
        return false;

    const char *name = strsep(&rest, ".");
    if (!find_top(m, name, input, err))
        return false;

    m->variable = m->top;
    while (rest) {
        name = strsep(&rest, ".");
        m->variable = find_field(m->variable, name);
        if (!m->variable)
            return cv_input_refuse(input, err, "it has no field '%s'", input->request.key);
    }
    return true;
}

static bool holds_texts(const matvar_t *variable)
{
    return variable->class_type == MAT_C_CELL || variable->class_type == MAT_C_CHAR;
}

static bool holds_numbers(const matvar_t *variable)
{
    int matlab_class = (int)variable->class_type;
    return matlab_class < CV_COUNT(numeric_classes) && numeric_classes[matlab_class].name;
}

/* matio counts elements in an int. */
static bool check_readable(const matvar_t *variable, const cv_input *input, cv_error *err)
{
    const char *key = input->request.key;
    if (variable->class_type == MAT_C_SPARSE)
        return cv_input_refuse(input, err, "'%s' is a sparse matrix; save it after full", key);
    if (!holds_texts(variable) && !holds_numbers(variable))
        return cv_input_refuse(input, err, "'%s' is an array of structs, or an object; save plain arrays", key);

    bool has_axes = variable->dims && variable->rank >= 1 && variable->rank <= CV_MAX_AXES;
    if (!has_axes || cv_shape_count(cv_mat_shape(variable)) > INT32_MAX)
        return cv_input_refuse(input, err, "'%s' is over the limit of %d axes and 2^31 elements", key, CV_MAX_AXES);
    return true;
}

static void describe_numbers(mat_array *m)
{
    cv_array *array = &m->base;
    int matlab_class = (int)m->variable->class_type;
    m->type = numeric_classes[matlab_class].type;
    array->is_complex = m->variable->isComplex;
    if (!m->variable->isLogical)
        cv_array_set_number_type(array, m->type);
    snprintf(array->element, sizeof array->element, "%s%s", array->is_complex ? "complex " : "",
             numeric_classes[matlab_class].name);

    if (m->top->compression == MAT_COMPRESSION_NONE)
        array->piece = PLAIN_PIECE;
    else
        array->piece =
            cv_max(LEAST_COMPRESSED_PIECE, cv_ceil_div(cv_shape_count(array->shape), MOST_COMPRESSED_PIECES));
}

static bool prepare(mat_array *m, const cv_input *input, cv_error *err)
{
    m->file = cv_mat_file_open(input, err);
    if (!m->file)
        return false;
    if (!find_variable(m, input, err))
        return false;
    if (!check_readable(m->variable, input, err))
        return false;
    if (!cv_array_set_shape(&m->base, cv_mat_shape(m->variable), CV_FIRST_AXIS_FASTEST, err))
        return false;

    if (holds_texts(m->variable))
        return cv_mat_read_texts(&m->base, m->file, m->variable, input, err);
    describe_numbers(m);
    return true;
}

static cv_array *mat_open(const cv_input *input, cv_error *err)
{
    mat_array *m = cv_array_create(input, sizeof *m, err);
    if (!m)
        return NULL;
    m->base.read = mat_read;
    m->base.close = mat_close;

    if (!prepare(m, input, err)) {
        cv_array_close(&m->base);
        return NULL;
    }
    return &m->base;
}

CV_MODULE_FORMAT = {.list = cv_mat_file_list, .open = mat_open};
