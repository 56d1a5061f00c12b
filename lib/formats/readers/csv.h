/* CSV, and other delimited text. */
#ifndef CV_FORMATS_READERS_CSV_H
#define CV_FORMATS_READERS_CSV_H

#include "formats/input.h"

/* By its name alone. */
bool cv_csv_recognises(const cv_input *input);

#endif
