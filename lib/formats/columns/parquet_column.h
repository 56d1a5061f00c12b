/* One stored column of a Parquet file, as an array. */
#ifndef CV_FORMATS_COLUMNS_PARQUET_COLUMN_H
#define CV_FORMATS_COLUMNS_PARQUET_COLUMN_H

#include "formats/array.h"
#include "formats/modules/parquet/column.h"

/* An open file. */
typedef struct {
    const cv_input *input;
    const cv_parquet_functions *module;
    cv_parquet_file *file;
    cv_parquet_contents contents;
} cv_parquet_table;

/* The array outlives the table. Its pieces are whole rows. */
cv_array *cv_parquet_column_open(const cv_parquet_table *table, int index, cv_error *err);

#endif
