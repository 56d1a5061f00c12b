/* The texts of a char matrix, or of a cell array of char vectors. */
#ifndef CV_FORMATS_MODULES_MAT_TEXTS_H
#define CV_FORMATS_MODULES_MAT_TEXTS_H

#include "formats/array.h"
#include "formats/input.h"

#include <matio.h>

/* Reads them all into `array`, which has the variable's shape. */
bool cv_mat_read_texts(cv_array *array, mat_t *file, matvar_t *variable, const cv_input *input, cv_error *err);

#endif
