/* The Parquet module's interface: one column of numbers or texts, read front to back as Parquet stores it. */
#ifndef CV_FORMATS_MODULES_PARQUET_COLUMN_H
#define CV_FORMATS_MODULES_PARQUET_COLUMN_H

#include <stddef.h>
#include <stdint.h>

enum { CV_PARQUET_MESSAGE_BYTES = 1024 };

typedef struct cv_column cv_column;

typedef struct {
    int64_t rows;
    int depth;           /* of nested lists; 0 for plain numbers */
    int16_t present;     /* the definition level of a value that is there */
    const char *element; /* such as "float32" or "text" */
} cv_column_info;

/* Gives a text its number, or -1. */
typedef struct {
    int (*add)(void *context, const char *text, size_t length);
    void *context;
} cv_text_sink;

/* The type of `cv_parquet_functions_v1`. Where one of these fails it returns NULL or -1, and explains in `message`. */
typedef struct {
    int (*list)(const char *path, cv_text_sink names, char *message);

    /* A text is read as the number that `texts` gives it. */
    cv_column *(*open)(const char *path, const char *name, cv_text_sink texts, cv_column_info *info, char *message);

    /* Moves to the start of the row group that holds `row`, and returns that group's first row. */
    int64_t (*seek)(cv_column *column, int64_t row, char *message);

    /* Reads up to `most` entries with their levels, and returns how many: 0 at the end. `values` has no gap where
     * an entry is not present. A kind of level that the column lacks is not written. */
    int64_t (*read)(cv_column *column, int64_t most, float *values, int16_t *definitions, int16_t *repetitions,
                    char *message);

    void (*close)(cv_column *column);
} cv_parquet_functions;

#endif
