/* matio trusts the sizes in a file, and reads zeros where one is cut short. These check them first. */
#ifndef CV_FORMATS_MODULES_MAT_SIZES_H
#define CV_FORMATS_MODULES_MAT_SIZES_H

#include "formats/input.h"

/* That each variable lies within the file. */
bool cv_mat_check_file(const cv_input *input, cv_error *err);

/* That variable number `index` unpacks, and that each array in it has the bytes that its shape needs. */
bool cv_mat_check_variable(const cv_input *input, int index, cv_error *err);

#endif
