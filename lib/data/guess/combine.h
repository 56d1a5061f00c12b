/* Arrays that are one: real and imaginary parts, and the columns of a table. Each result is added to the list, and
 * what it is made of is marked as its parts. */
#ifndef CV_DATA_GUESS_COMBINE_H
#define CV_DATA_GUESS_COMBINE_H

#include "data/guess/summary.h"

/* Such as I and Q, or x_re and x_im. */
bool cv_combine_complex_parts(cv_summaries *list, cv_error *err);

/* Those of the columns that are neither an index, a group nor the target. The file of the targets gives one array,
 * and that of the data may give another. */
bool cv_combine_columns(cv_summaries *list, bool in_data_too, cv_error *err);

bool cv_is_a_column(const cv_array_summary *array);

bool cv_is_of_a_table(const cv_array_summary *array);

#endif
