/* Writing an array of unknown length in a format that must have the length first. */
#ifndef CV_FORMATS_WRITERS_SPOOL_H
#define CV_FORMATS_WRITERS_SPOOL_H

#include "formats/writers/writer.h"

/* The items wait on the disk, beside the file, and go to a writer from `open` when it is closed. */
cv_writer *cv_spool_open(cv_writer_opener *open, const cv_output *file, const cv_array_plan *plan, cv_error *err);

#endif
