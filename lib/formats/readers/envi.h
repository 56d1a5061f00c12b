/* ENVI rasters, which other formats are made of too. The input is either the raster or its header. */
#ifndef CV_FORMATS_READERS_ENVI_H
#define CV_FORMATS_READERS_ENVI_H

#include "formats/array.h"
#include "formats/input.h"

bool cv_envi_recognises(const cv_input *input);

/* The shape is (bands, lines, samples). */
cv_array *cv_envi_open(const cv_input *input, cv_error *err);

#endif
