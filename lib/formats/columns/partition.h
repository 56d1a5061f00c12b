/* The columns that a file's folders give it. Spark and Hive leave a column out of the files of a table, and put each
 * file in a folder such as label=drone. */
#ifndef CV_FORMATS_COLUMNS_PARTITION_H
#define CV_FORMATS_COLUMNS_PARTITION_H

#include "formats/array.h"

bool cv_partition_has(const char *path, const char *key);

/* Adds the keys of the path's folders. */
bool cv_partition_list(const char *path, cv_names *keys, cv_error *err);

/* A column that has the folder's value in each of its rows. The input's path must have the key. */
cv_array *cv_partition_open(const cv_input *input, const char *key, int64_t rows, cv_error *err);

#endif
