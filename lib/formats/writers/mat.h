/* Writing MAT files of version 5, which MATLAB, Octave and SciPy all read. */
#ifndef CV_FORMATS_WRITERS_MAT_H
#define CV_FORMATS_WRITERS_MAT_H

#include "formats/writers/writer.h"

cv_writer_opener cv_mat_writer_open;

#endif
