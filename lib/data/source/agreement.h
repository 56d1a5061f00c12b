/* Whether a file's samples can stand beside those of a survey's first file. */
#ifndef CV_DATA_SOURCE_AGREEMENT_H
#define CV_DATA_SOURCE_AGREEMENT_H

#include "data/source/cutter.h"

/* What the files before it have shown. */
typedef struct {
    const char *path;
    cv_shape shape;
    bool is_complex, is_text;
    cv_traits traits;
    char element[sizeof((cv_array *)0)->element];
} cv_first_file;

cv_first_file cv_first_file_of(const char *path, const cv_cutter *cutter);

/* Whether other shapes are allowed, or else what could allow them. */
typedef enum { CV_ONE_SHAPE, CV_ONE_SHAPE_UNLESS_MIXED, CV_MIXED_SHAPES } cv_shape_rule;

bool cv_check_agreement(const cv_first_file *first, const cv_cutter *cutter, cv_shape_rule rule, cv_error *err);

/* Whether the same signal would be stored as numbers of another size in the two. */
bool cv_full_scales_differ(const cv_traits *a, const cv_traits *b);

#endif
