/* A MAT file as matio opens it, matio's complaints, and the names of the file's variables. */
#ifndef CV_FORMATS_MODULES_MAT_FILE_H
#define CV_FORMATS_MODULES_MAT_FILE_H

#include "base/names.h"
#include "base/shape.h"
#include "formats/input.h"

#include <matio.h>

mat_t *cv_mat_file_open(const cv_input *input, cv_error *err);

/* A field of a struct is listed as s.field. */
bool cv_mat_file_list(const cv_input *input, cv_names *keys, cv_error *err);

/* matio reports some errors only to its log. These see what it has logged on this thread since the file was opened, or
 * since the last clearing. */
void cv_mat_clear_complaint(void);
bool cv_mat_has_complained(void);
bool cv_mat_refuse_damaged(const char *path, cv_error *err);

/* Of its first CV_MAX_AXES axes. */
cv_shape cv_mat_shape(const matvar_t *variable);

/* A struct, and not an array of them. */
bool cv_mat_is_one_struct(const matvar_t *variable);

#endif
