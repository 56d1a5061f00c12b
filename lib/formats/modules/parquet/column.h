/* The Parquet module's interface: a file's columns of numbers or texts, each read front to back as it is stored. */
#ifndef CV_FORMATS_MODULES_PARQUET_COLUMN_H
#define CV_FORMATS_MODULES_PARQUET_COLUMN_H

#include "formats/traits.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CV_PARQUET_MESSAGE_BYTES = 1024 };

typedef struct cv_parquet_file cv_parquet_file;
typedef struct cv_column cv_column;

/* Parquet stores each field of a struct as a column of its own, which is named here as in `echo.re`. Lists add nothing
 * to a name. The pointers last until the file is closed. */
typedef struct {
    int64_t rows;
    int column_count;
    const char *const *names;
} cv_parquet_contents;

typedef struct {
    int depth;        /* of nested lists; 0 for plain numbers */
    int16_t present;  /* the definition level of a value that is there */
    char element[16]; /* such as "float32" or "text" */
    cv_encoding encoding;
    int bits;

    /* If the innermost list is Arrow's fixed_shape_tensor, its shape. That lasts as long as the column. */
    bool is_tensor;
    int tensor_ndim;
    const int64_t *tensor_shape;
} cv_column_info;

/* Gives a text its number, or -1. */
typedef struct {
    int (*add)(void *context, const char *text, size_t length);
    void *context;
} cv_text_sink;

/* The type of `cv_parquet_functions_v2`. Where one of these fails it returns NULL or -1, and explains in `message`. */
typedef struct {
    cv_parquet_file *(*open_file)(const char *path, cv_parquet_contents *contents, char *message);

    /* Its open columns can still be read. */
    void (*close_file)(cv_parquet_file *file);

    /* A text is read as the number that `texts` gives it. */
    cv_column *(*open)(const cv_parquet_file *file, int index, cv_text_sink texts, cv_column_info *info, char *message);

    /* Moves to the start of the row group that holds `row`, and returns that group's first row. */
    int64_t (*seek)(cv_column *column, int64_t row, char *message);

    /* Reads up to `most` entries with their levels, and returns how many: 0 at the end. `values` has no gap where
     * an entry is not present. A kind of level that the column lacks is not written. */
    int64_t (*read)(cv_column *column, int64_t most, float *values, int16_t *definitions, int16_t *repetitions,
                    char *message);

    void (*close)(cv_column *column);
} cv_parquet_functions;

#endif
