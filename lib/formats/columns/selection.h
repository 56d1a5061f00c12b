/* The keys of a request that makes one array of several, by a list or by `real` and `imag`. */
#ifndef CV_FORMATS_COLUMNS_SELECTION_H
#define CV_FORMATS_COLUMNS_SELECTION_H

#include "formats/request.h"

/* With `real: [a, b]` and `imag: [c, d]` the width is 2, and the keys are a, b, c, d. */
typedef struct {
    int width;      /* 0 if the request has no such keys */
    int count;      /* of keys: the width, or twice that if they are paired */
    bool is_paired; /* the second half of the keys are the imaginary parts of the first */
    bool adds_axis; /* a last one, whose length is the width */
} cv_selection;

/* Refuses options that do not go together. The other functions take it for granted. */
bool cv_selection_check(const cv_request *request, cv_error *err);

cv_selection cv_selection_of(const cv_request *request);
const char *cv_selection_key(const cv_request *request, int index);

/* A text that differs between any two selections, for the caller to free. */
char *cv_selection_name(const cv_request *request, cv_error *err);

#endif
