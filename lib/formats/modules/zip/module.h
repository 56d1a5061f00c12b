/* The zip module's interface. The rest of the program uses it through formats/archive.h. */
#ifndef CV_FORMATS_MODULES_ZIP_MODULE_H
#define CV_FORMATS_MODULES_ZIP_MODULE_H

#include "base/memory.h"
#include "formats/cache/decoder.h"
#include "formats/input.h"

/* A file in an archive. */
typedef struct {
    const char *name; /* with slashes, and no ./ in front */
    int64_t size;
    int64_t offset; /* of its bytes, if they can be read where they lie; otherwise negative */
} cv_member;

/* Start from zeros, and free the arena. */
typedef struct {
    cv_member *items;
    int count;
    cv_arena arena;
} cv_members;

/* The type of `cv_zip_functions_v2`. */
typedef struct {
    bool (*list)(const cv_input *archive, cv_members *members, cv_error *err);
    cv_decode_function *extract;    /* the member whose name is the context */
    cv_decode_function *decompress; /* a file in xz, bzip2 or zstd */
} cv_zip_functions;

#endif
