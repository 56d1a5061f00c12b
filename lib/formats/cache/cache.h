/* The disk cache of decoded files. A `variant` tells apart the copies of one file, such as its different arrays. */
#ifndef CV_FORMATS_CACHE_CACHE_H
#define CV_FORMATS_CACHE_CACHE_H

#include "formats/cache/decoder.h"
#include "formats/input.h"

/* Swaps the input for its decoded copy, if the cache has a sound one for this version of the file. */
bool cv_cache_find(cv_input *input, const char *variant);

/* The same, but the copy is made if need be. A file that will be read whole is decoded into memory instead. */
bool cv_cache_decode(cv_input *input, const char *variant, cv_decoder decoder, cv_error *err);

#endif
