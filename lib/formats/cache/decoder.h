/* Decoders, which write a copy of a file that is quicker to read than the file itself. */
#ifndef CV_FORMATS_CACHE_DECODER_H
#define CV_FORMATS_CACHE_DECODER_H

#include "formats/input.h"

#include <stddef.h>

/* Where a decoder writes. `share` is how much of the work is done, from 0 to 1. */
typedef struct cv_sink {
    bool (*write)(struct cv_sink *self, const void *data, size_t size, double share, cv_error *err);
} cv_sink;

typedef bool cv_decode_function(const cv_input *input, void *context, cv_sink *sink, cv_error *err);

typedef struct {
    cv_decode_function *run;
    void *context;
} cv_decoder;

/* Writes the copy to `fd`, and shows its progress if that takes long. It fails if the input changes meanwhile. */
bool cv_decoder_run(cv_decoder decoder, const cv_input *input, int fd, cv_error *err);

/* Fails with the reason in errno. */
bool cv_decoder_fail_to_write(cv_error *err);

#endif
