/* Compression of a whole file, which may have any format. */
#ifndef CV_FORMATS_CACHE_COMPRESSION_H
#define CV_FORMATS_CACHE_COMPRESSION_H

#include "formats/input.h"

bool cv_compression_recognises(const cv_input *input);

/* Like cv_input_open, but a compressed file is swapped for its contents, and known by its inner name. */
bool cv_input_open_decompressed(cv_input *input, const char *path, const cv_request *request, cv_error *err);

#endif
