/* matio trusts the sizes in a file, and reads zeros where one is cut short. These check them first. */
#ifndef CV_MAT_SIZES_H
#define CV_MAT_SIZES_H

#include "formats/format.h"

/* That each variable lies within the file. */
bool cv_mat4_check(const cv_input *input, cv_error *err);
bool cv_mat5_check(const cv_input *input, cv_error *err);
/* That variable number `index` unpacks, and that each array in it has the bytes that its shape needs. */
bool cv_mat5_check_variable(const cv_input *input, int index, cv_error *err);

#endif
