/* The records of TensorBoard's event files. */
#ifndef CV_RUN_FILES_EVENT_RECORD_H
#define CV_RUN_FILES_EVENT_RECORD_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    CV_LONGEST_EVENT = 1 << 14, /* room for CV_MAX_RESULTS scalars, with the longest names */
    CV_EVENT_FRAMING = 16,      /* what a record adds to its event */
};

typedef struct {
    const char *tag;
    double value; /* NaN leaves it out */
} cv_event_scalar;

/* These leave errors for ferror or fflush to find. A file starts with its version, whose step is 0. */
void cv_event_write_version(FILE *file);
void cv_event_write_scalars(FILE *file, int64_t step, const cv_event_scalar *scalars, int count);

typedef struct {
    unsigned char bytes[CV_LONGEST_EVENT + CV_EVENT_FRAMING];
    size_t size;
    int64_t step;
} cv_event_record;

/* Reads the next record that the functions above wrote. False at the end, and at one that is cut short or damaged. */
bool cv_event_read(FILE *file, cv_event_record *record);
bool cv_event_has_tag(const cv_event_record *record, const char *tag);

#endif
