/* gzip, which may wrap a file of any format. */
#ifndef CV_FORMATS_CACHE_GZIP_H
#define CV_FORMATS_CACHE_GZIP_H

#include "formats/cache/decoder.h"
#include "formats/input.h"

bool cv_gzip_recognises(const cv_input *input);

cv_decode_function cv_gzip_decompress;

#endif
