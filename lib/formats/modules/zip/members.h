/* The zip module's interface. */
#ifndef CV_FORMATS_MODULES_ZIP_MEMBERS_H
#define CV_FORMATS_MODULES_ZIP_MEMBERS_H

#include "base/names.h"
#include "formats/cache/decoder.h"
#include "formats/input.h"

/* The type of `cv_zip_functions_v1`. */
typedef struct {
    bool (*list)(const cv_input *input, cv_names *keys, cv_error *err); /* the .npy members, less their ending */
    cv_decode_function *extract;                                        /* the member that the input's key names */
} cv_zip_functions;

#endif
