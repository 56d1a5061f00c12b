/* Opening a file's arrays through the library. `options` are a source's, as in "key: [a, b], skip: 2". */
#ifndef CV_SUPPORT_ARRAYS_H
#define CV_SUPPORT_ARRAYS_H

#include "formats/array.h"

/* It must open. */
cv_array *open_array(const char *path, const char *options, cv_access access);

/* Its shape and its elements in row-major order, such as "(2) 1+2i 3-4i" or "(2) cat dog". */
const char *array_text(const char *path, const char *options);

/* "" if it has none. */
const char *array_warning(const char *path, const char *options);

/* It must be refused. This is the message. */
const char *array_refusal(const char *path, const char *options);

/* With a space after each. */
const char *array_keys(const char *path);

/* The element at `index` in row-major order, wherever it is stored. */
float _Complex array_element(cv_array *array, int64_t index);

#endif
