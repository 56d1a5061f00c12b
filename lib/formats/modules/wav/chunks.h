/* Where the samples of a WAV file really are. libsndfile reads what it finds, and does not say if that is all. */
#ifndef CV_FORMATS_MODULES_WAV_CHUNKS_H
#define CV_FORMATS_MODULES_WAV_CHUNKS_H

#include "formats/input.h"

typedef enum {
    CV_WAV_SIZE_RIGHT,
    CV_WAV_SIZE_UNSET,   /* the recorder never filled it in, so the samples run to the end of the file */
    CV_WAV_SIZE_WRAPPED, /* at 4 GiB */
    CV_WAV_SIZE_DOUBTED, /* bytes follow the samples that are no chunks, and so may be more of them */
} cv_wav_verdict;

/* In bytes. */
typedef struct {
    int64_t offset, size;
    cv_wav_verdict verdict; /* on the size in the header */
    bool is_big_endian;
} cv_wav_samples;

/* It refuses a file that is cut short. */
bool cv_wav_find_samples(const cv_input *input, cv_wav_samples *samples, cv_error *err);

#endif
