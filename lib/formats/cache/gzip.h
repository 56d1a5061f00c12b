/* gzip, which may wrap a file of any format. */
#ifndef CV_FORMATS_CACHE_GZIP_H
#define CV_FORMATS_CACHE_GZIP_H

#include "formats/input.h"

bool cv_gzip_recognises(const cv_input *input);

/* Swaps the input for an unpacked copy. */
bool cv_gzip_unpack(cv_input *input, cv_error *err);

#endif
