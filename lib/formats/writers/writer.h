/* A writer takes an array a few items at a time, in order, and holds no more of it than that. */
#ifndef CV_FORMATS_WRITERS_WRITER_H
#define CV_FORMATS_WRITERS_WRITER_H

#include "base/os/output.h"
#include "base/shape.h"

/* In place of the length of an axis that is known only at the end. */
#define CV_UNKNOWN_LENGTH INT64_MAX

/* The array has an item at each place of the `outer` axes, in row-major order. Those count samples, or the instants of
 * a recording, or the rows and columns of a scene. */
typedef struct {
    cv_shape outer; /* if it has one axis, that may be of unknown length */
    cv_shape item;
    bool is_complex;

    /* For the formats that can say so: */
    bool item_comes_first; /* in the file's shape, as in (channels, time) */
    const char *key;
    double rate; /* 0 if it is not known */
} cv_array_plan;

static inline int64_t cv_plan_item_floats(const cv_array_plan *plan)
{
    return cv_shape_count(plan->item) * (plan->is_complex ? 2 : 1);
}

/* Each writer's own struct begins with this. */
typedef struct cv_writer {
    bool (*add)(struct cv_writer *self, const float *items, int64_t count, cv_error *err);
    /* Finishes the contents if they are whole, and frees the writer. True only if they are finished. */
    bool (*close)(struct cv_writer *self, bool is_whole, cv_error *err);
} cv_writer;

/* A writer borrows its file, which is empty at first, and leaves it open. */
typedef cv_writer *cv_writer_opener(const cv_output *file, const cv_array_plan *plan, cv_error *err);

#endif
