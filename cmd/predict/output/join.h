/* Putting the outputs for windows or tiles back into one recording or scene. */
#ifndef CV_PREDICT_OUTPUT_JOIN_H
#define CV_PREDICT_OUTPUT_JOIN_H

#include "formats/writers/writer.h"

/* The pieces cover the edges, as in data/source/cut.h, and leave no gaps. */
typedef struct {
    int64_t length; /* of the whole */
    int64_t extent, hop;
} cv_join_axis;

/* A recording is taken for a scene that is one pixel wide. */
typedef struct {
    cv_join_axis down, across;
    int64_t channels;
    bool is_complex;

    /* Where a recording has further captures, in each of which the windows start afresh. */
    const int64_t *breaks;
    int64_t break_count;
} cv_join_layout;

/* Its items are the pieces, each as (channels, down, across). It gives the pixels to `sink` as soon as no later piece
 * can change them, each with its channels side by side. It takes over the sink, even if it fails. */
cv_writer *cv_join_open(const cv_join_layout *layout, cv_writer *sink, cv_error *err);

/* For a recording of unknown length, once that is known, and before its last window if that overhangs. */
bool cv_join_set_length(cv_writer *join, int64_t length, cv_error *err);

#endif
