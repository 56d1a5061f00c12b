/* The MAT module: versions 4 and 5 (which MATLAB calls v6 and v7), by matio. */
#include "formats/mat/sizes.h"

#include <matio.h>
#include <stdio.h>

typedef struct {
    cv_array base;
    mat_t *file;
    matvar_t *top, *variable; /* the second may be a field of the first */
    cv_plain_layout numbers;
} variable;

/* The library would print its complaints. */
static _Thread_local char complaint[256];

static void keep_complaint(int level, const char *message)
{
    if (level <= MATIO_LOG_LEVEL_CRITICAL)
        snprintf(complaint, sizeof complaint, "%s", message);
}

/* The message is a `char *` in some versions of matio and a `const char *` in others; this pointer suits both. */
__attribute__((constructor)) static void start_library(void)
{
    Mat_LogInitFunc("cvtrain", (void *)keep_complaint);
}

static bool library_failed(const char *path, cv_error *err)
{
    return cv_refuse(err, "%s: the MAT file is damaged: %s", path, *complaint ? complaint : "it cannot be read");
}

static bool is_version_5(const cv_input *input)
{
    return input->magic[0] && input->magic[1] && input->magic[2] && input->magic[3];
}

static mat_t *open_file(const cv_input *input, cv_error *err)
{
    *complaint = '\0';
    if (!(is_version_5(input) ? cv_mat5_check : cv_mat4_check)(input, err))
        return NULL;
    mat_t *file = Mat_Open(cv_input_path(input).text, MAT_ACC_RDONLY);
    if (!file)
        library_failed(input->path, err);
    return file;
}

static int64_t count_of(const matvar_t *v)
{
    cv_shape shape = {(int)cv_min(v->rank, CV_MAX_AXES)};
    for (int i = 0; v->dims && i < shape.ndim; i++)
        shape.dim[i] = (int64_t)v->dims[i];
    return cv_shape_count(shape);
}

static bool is_one_struct(const matvar_t *v)
{
    return v->class_type == MAT_C_STRUCT && count_of(v) == 1 && v->data;
}

static bool list_variable(matvar_t *v, const char *name, cv_names *keys, cv_error *err)
{
    if (!is_one_struct(v))
        return cv_names_add(keys, name, strlen(name), err) >= 0;
    bool ok = true;
    for (unsigned i = 0; ok && i < Mat_VarGetNumberOfFields(v); i++) {
        matvar_t *field = Mat_VarGetStructFieldByIndex(v, i, 0);
        char *path = cv_format(err, "%s.%s", name, Mat_VarGetStructFieldnames(v)[i]);
        ok = path && (!field || list_variable(field, path, keys, err));
        free(path);
    }
    return ok;
}

static bool mat_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    mat_t *file = open_file(input, err);
    bool ok = file != NULL;
    for (matvar_t *v; ok && (v = Mat_VarReadNextInfo(file)); Mat_VarFree(v))
        if (v->name && *v->name)
            ok = list_variable(v, v->name, keys, err);
        else if (v->class_type == MAT_C_OPAQUE)
            ok = cv_names_add(keys, "(an object, such as a string or a categorical; save it after cellstr or double)",
                              SIZE_MAX / 2, err) >= 0;
    if (file)
        Mat_Close(file);
    return ok && (!*complaint || library_failed(input->path, err));
}

static bool mat_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    enum { STEP = 1024 };
    const variable *v = (const variable *)self;
    int64_t parts = self->is_complex ? 2 : 1, size = v->numbers.size;
    unsigned char *raw = cv_alloc(count * parts, size, err);
    if (!raw)
        return false;
    mat_complex_split_t split = {raw, raw + count * size};
    *complaint = '\0';
    bool ok = (Mat_VarReadDataLinear(v->file, v->variable, parts == 2 ? (void *)&split : raw, (int)first, 1,
                                     (int)count) == 0 &&
               !*complaint) ||
              library_failed(self->path, err);
    for (int64_t part = 0; ok && part < parts; part++)
        for (int64_t at = 0; at < count; at += STEP) {
            float values[STEP];
            cv_plain_convert(&v->numbers, raw + (part * count + at) * size, cv_min(STEP, count - at), values);
            for (int64_t i = 0; i < cv_min(STEP, count - at); i++)
                out[(at + i) * parts + part] = values[i];
        }
    free(raw);
    return ok;
}

static void mat_close(cv_array *self)
{
    variable *v = (variable *)self;
    Mat_VarFree(v->top);
    if (v->file)
        Mat_Close(v->file);
}

static bool find_variable(variable *v, const cv_input *input, cv_error *err)
{
    char *rest = cv_arena_format(&v->base.arena, err, "%s", input->request.key);
    const char *name = strsep(&rest, ".");
    int index = 0;
    for (; name && (v->top = Mat_VarReadNextInfo(v->file)) && !cv_equal(v->top->name, name); index++)
        Mat_VarFree(v->top);
    if (!v->top)
        return library_failed(input->path, err);
    if (is_version_5(input) && !cv_mat5_check_variable(input, index, err))
        return false;
    for (v->variable = v->top; rest && v->variable;)
        v->variable =
            is_one_struct(v->variable) ? Mat_VarGetStructFieldByName(v->variable, strsep(&rest, "."), 0) : NULL;
    return v->variable || cv_input_refuse(input, err, "it has no field '%s'", input->request.key);
}

/* Row `row` of a char matrix. In UTF-8, the rows can be told apart only if each character is one byte. */
static bool set_text(cv_array *array, int64_t index, const matvar_t *chars, int64_t row, cv_error *err)
{
    int64_t rows = (int64_t)chars->dims[0], length = rows ? count_of(chars) / rows : 0,
            unit = (int64_t)Mat_SizeOf(chars->data_type);
    if (chars->data_type == MAT_T_UTF8 && rows == 1)
        return cv_array_set_text(array, index, chars->data ? chars->data : "", chars->nbytes, err);
    if (length && (!chars->data || unit > 4 || (int64_t)chars->nbytes != rows * length * unit))
        return cv_refuse(err, "%s: this char matrix cannot be read; save it as a cell array, with cellstr",
                         array->path);
    return cv_array_set_wide_text(array, index, length ? (const char *)chars->data + row * unit : "", (int)unit, length,
                                  rows, err);
}

static bool read_texts(variable *v, const cv_input *input, cv_error *err)
{
    cv_array *array = &v->base;
    bool is_cell = v->variable->class_type == MAT_C_CELL;
    if (Mat_VarReadDataAll(v->file, v->variable) != 0 || *complaint)
        return library_failed(input->path, err);
    bool ok = (is_cell || cv_array_set_shape(array, (cv_shape){1, {array->shape.dim[0]}}, false, err)) &&
              cv_array_hold(array, err);
    for (int64_t i = 0; ok && i < cv_shape_count(array->shape); i++) {
        const matvar_t *chars = is_cell ? Mat_VarGetCell(v->variable, (int)i) : v->variable;
        if (!chars || chars->class_type != MAT_C_CHAR || chars->rank < 1 || (is_cell && chars->dims[0] > 1))
            return cv_input_refuse(input, err,
                                   "'%s' is a cell array of other things than texts; make it one array with cat",
                                   input->request.key);
        ok = set_text(array, i, chars, is_cell ? 0 : i, err);
    }
    return ok;
}

/* A packed variable is unpacked from its start for each piece, so there are few of them. */
static bool describe(variable *v, const cv_input *input, cv_error *err)
{
    enum { LEAST_PIECE = 1 << 22, MOST_PIECES = 16 };
    static const struct {
        const char *name;
        cv_plain_layout numbers;
    } classes[] = {
        [MAT_C_DOUBLE] = {"double", {'f', 8}}, [MAT_C_SINGLE] = {"single", {'f', 4}},
        [MAT_C_INT8] = {"int8", {'i', 1}},     [MAT_C_UINT8] = {"uint8", {'u', 1}},
        [MAT_C_INT16] = {"int16", {'i', 2}},   [MAT_C_UINT16] = {"uint16", {'u', 2}},
        [MAT_C_INT32] = {"int32", {'i', 4}},   [MAT_C_UINT32] = {"uint32", {'u', 4}},
        [MAT_C_INT64] = {"int64", {'i', 8}},   [MAT_C_UINT64] = {"uint64", {'u', 8}},
    };
    const matvar_t *found = v->variable;
    int kind = (int)found->class_type;
    if (kind != MAT_C_CELL && kind != MAT_C_CHAR && (kind >= CV_COUNT(classes) || !classes[kind].name))
        return cv_input_refuse(input, err, "'%s' is %s", input->request.key,
                               kind == MAT_C_SPARSE ? "a sparse matrix; save it after full"
                                                    : "an array of structs, or an object; save plain arrays");
    if (found->rank < 1 || found->rank > CV_MAX_AXES || !found->dims || count_of(found) > INT32_MAX)
        return cv_input_refuse(input, err, "'%s' is over the limit of %d axes and 2^31 elements", input->request.key,
                               CV_MAX_AXES);
    cv_shape shape = {found->rank};
    for (int i = 0; i < shape.ndim; i++)
        shape.dim[i] = (int64_t)found->dims[i];
    if (!cv_array_set_shape(&v->base, shape, true, err))
        return false;
    if (kind == MAT_C_CELL || kind == MAT_C_CHAR)
        return read_texts(v, input, err);
    v->numbers = classes[kind].numbers;
    v->base.is_complex = found->isComplex;
    v->base.piece = v->top->compression == MAT_COMPRESSION_NONE
                        ? LEAST_PIECE / 16
                        : cv_max(LEAST_PIECE, cv_ceil_div(count_of(found), MOST_PIECES));
    snprintf(v->base.element, sizeof v->base.element, "%s%s", found->isComplex ? "complex " : "", classes[kind].name);
    return true;
}

static cv_array *mat_open(const cv_input *input, cv_error *err)
{
    variable *v = cv_array_create(input, sizeof *v, err);
    if (!v)
        return NULL;
    v->base.read = mat_read;
    v->base.close = mat_close;
    v->file = open_file(input, err);
    return cv_array_unless_failed(&v->base, v->file && find_variable(v, input, err) && describe(v, input, err));
}

CV_MODULE_FORMAT = {.list = mat_list, .open = mat_open};
