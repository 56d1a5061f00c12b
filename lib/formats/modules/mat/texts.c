/* Reads texts by matio. Each row of a char matrix is a text, and the rows are interleaved. */
#include "formats/modules/mat/texts.h"

#include "formats/modules/mat/file.h"

enum { LARGEST_UNIT = 4 };

/* In UTF-8, several rows can be told apart only if each character is one byte. */
static bool set_from_row(cv_array *array, int64_t index, const matvar_t *chars, int64_t row, cv_error *err)
{
    int64_t rows = (int64_t)chars->dims[0];
    if (chars->data_type == MAT_T_UTF8 && rows == 1)
        return cv_array_set_text(array, index, chars->data ? chars->data : "", chars->nbytes, err);

    int64_t count = cv_shape_count(cv_mat_shape(chars));
    int64_t length = rows > 0 ? count / rows : 0;
    if (length == 0)
        return cv_array_set_text(array, index, "", 0, err);

    int64_t unit_bytes = (int64_t)Mat_SizeOf(chars->data_type);
    if (!chars->data || unit_bytes > LARGEST_UNIT || (int64_t)chars->nbytes != rows * length * unit_bytes)
        return cv_refuse(err, "%s: this char matrix cannot be read; save it as a cell array, with cellstr",
                         array->path);

    cv_wide_text text = {
        .units = (const char *)chars->data + row * unit_bytes,
        .unit_bytes = (int)unit_bytes,
        .count = length,
        .stride = rows,
    };
    return cv_array_set_wide_text(array, index, text, err);
}

static bool hold_rows(cv_array *array, const matvar_t *chars, cv_error *err)
{
    int64_t rows = array->shape.dim[0];
    if (!cv_array_set_shape(array, (cv_shape){1, {rows}}, CV_LAST_AXIS_FASTEST, err))
        return false;
    if (!cv_array_hold(array, err))
        return false;

    for (int64_t row = 0; row < rows; row++)
        if (!set_from_row(array, row, chars, row, err))
            return false;
    return true;
}

static bool is_one_text(const matvar_t *cell)
{
    return cell && cell->class_type == MAT_C_CHAR && cell->rank >= 1 && cell->dims[0] <= 1;
}

static bool hold_cells(cv_array *array, matvar_t *cells, const cv_input *input, cv_error *err)
{
    if (!cv_array_hold(array, err))
        return false;

    int64_t count = cv_shape_count(array->shape);
    for (int64_t i = 0; i < count; i++) {
        const matvar_t *cell = Mat_VarGetCell(cells, (int)i);
        if (!is_one_text(cell))
            return cv_input_refuse(input, err,
                                   "'%s' is a cell array of other things than texts; make it one array with cat",
                                   input->request.key);
        if (!set_from_row(array, i, cell, 0, err))
            return false;
    }
    return true;
}

bool cv_mat_read_texts(cv_array *array, mat_t *file, matvar_t *variable, const cv_input *input, cv_error *err)
{
    int status = Mat_VarReadDataAll(file, variable);
    if (status != 0 || cv_mat_has_complained())
        return cv_mat_refuse_damaged(input->path, err);

    if (variable->class_type == MAT_C_CELL)
        return hold_cells(array, variable, input, err);
    return hold_rows(array, variable, err);
}
