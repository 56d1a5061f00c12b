/* Numbers that come in the file's own order are appended. Others are scattered into a mapping of the file, whose pages
 * are let go now and then, so that they do not pile up in this process. */
#include "formats/writers/plain.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FLOATS_BETWEEN_RELEASES = 1 << 20 };

static cv_shape joined(cv_shape first, cv_shape second)
{
    for (int axis = 0; axis < second.ndim; axis++)
        first.dim[first.ndim++] = second.dim[axis];
    return first;
}

cv_shape cv_plan_shape(const cv_array_plan *plan)
{
    return plan->item_comes_first ? joined(plan->item, plan->outer) : joined(plan->outer, plan->item);
}

/* Appending */

typedef struct {
    cv_writer base;
    const cv_output *file;
    size_t item_bytes;
} appender;

static bool append(cv_writer *self, const float *items, int64_t count, cv_error *err)
{
    const appender *w = (const appender *)self;
    return cv_output_write(w->file, items, count * w->item_bytes, err);
}

static bool close_appender(cv_writer *self, bool is_whole, cv_error *err)
{
    free(self);
    return is_whole;
}

cv_writer *cv_raw_writer_open(const cv_output *file, const cv_array_plan *plan, cv_error *err)
{
    appender *w = cv_alloc(1, sizeof *w, err);
    if (!w)
        return NULL;

    w->base = (cv_writer){.add = append, .close = close_appender};
    w->file = file;
    w->item_bytes = cv_plan_item_floats(plan) * sizeof(float);
    return &w->base;
}

/* Scattering */

/* The axes are in the order in which the elements come, and the strides are the file's, in bytes. */
typedef struct {
    cv_shape shape;
    int64_t strides[CV_MAX_AXES];
    int64_t to_imaginary; /* from a real part; 0 if there are none */
    int64_t end;          /* of the last number */
} file_places;

typedef struct {
    cv_writer base;
    file_places places;
    int64_t item_elements;
    char *mapping;

    /* Of the next element: */
    int64_t index[CV_MAX_AXES];
    int64_t offset;

    int64_t unreleased; /* floats */
} scatterer;

static file_places find_places(const cv_array_plan *plan, cv_placing placing)
{
    file_places places = {.shape = joined(plan->outer, plan->item)};
    bool has_pairs = plan->is_complex && !placing.imaginary_start;
    int ndim = places.shape.ndim;
    int first_in_file = plan->item_comes_first ? plan->outer.ndim : 0;

    int64_t stride = (has_pairs ? 2 : 1) * (int64_t)sizeof(float);
    for (int i = 0; i < ndim; i++) {
        int in_file = placing.order == CV_FIRST_AXIS_FASTEST ? i : ndim - 1 - i;
        int axis = (first_in_file + in_file) % ndim;
        places.strides[axis] = stride;
        stride *= places.shape.dim[axis];
    }

    places.end = cv_max(placing.start, placing.imaginary_start) + stride;
    if (has_pairs)
        places.to_imaginary = sizeof(float);
    else if (plan->is_complex)
        places.to_imaginary = placing.imaginary_start - placing.start;
    return places;
}

static bool are_in_order(const file_places *places)
{
    int64_t dense_stride = (places->to_imaginary ? 2 : 1) * (int64_t)sizeof(float);
    for (int axis = places->shape.ndim - 1; axis >= 0; axis--) {
        if (places->shape.dim[axis] > 1 && places->strides[axis] != dense_stride)
            return false;
        dense_stride *= places->shape.dim[axis];
    }
    return places->to_imaginary <= (int64_t)sizeof(float);
}

static void advance(scatterer *w)
{
    const file_places *places = &w->places;
    for (int axis = places->shape.ndim - 1; axis >= 0; axis--) {
        w->offset += places->strides[axis];
        w->index[axis]++;
        if (w->index[axis] < places->shape.dim[axis])
            return;

        w->offset -= places->strides[axis] * places->shape.dim[axis];
        w->index[axis] = 0;
    }
}

static bool scatter(cv_writer *self, const float *items, int64_t count, cv_error *err)
{
    scatterer *w = (scatterer *)self;
    const float *next = items;
    for (int64_t element = 0; element < count * w->item_elements; element++) {
        char *place = w->mapping + w->offset;
        memcpy(place, next++, sizeof(float));
        if (w->places.to_imaginary)
            memcpy(place + w->places.to_imaginary, next++, sizeof(float));
        advance(w);
    }

    /* What was written stays in the file. */
    w->unreleased += next - items;
    if (w->unreleased >= FLOATS_BETWEEN_RELEASES) {
        madvise(w->mapping, w->places.end, MADV_DONTNEED);
        w->unreleased = 0;
    }
    return true;
}

static bool close_scatterer(cv_writer *self, bool is_whole, cv_error *err)
{
    scatterer *w = (scatterer *)self;
    munmap(w->mapping, w->places.end);
    free(w);
    return is_whole;
}

/* The room is taken first, since a full disk would show in a mapping only as a signal. */
static char *map_file(const cv_output *file, int64_t bytes, cv_error *err)
{
    errno = posix_fallocate(file->fd, 0, bytes);
    void *mapping = errno == 0 ? mmap(NULL, bytes, PROT_WRITE, MAP_SHARED, file->fd, 0) : MAP_FAILED;
    if (mapping != MAP_FAILED)
        return mapping;

    cv_output_fail(file, err);
    return NULL;
}

cv_writer *cv_plain_writer_open(const cv_output *file, const cv_array_plan *plan, cv_placing placing, cv_error *err)
{
    file_places places = find_places(plan, placing);
    if (are_in_order(&places)) {
        lseek(file->fd, placing.start, SEEK_SET);
        return cv_raw_writer_open(file, plan, err);
    }

    scatterer *w = cv_alloc(1, sizeof *w, err);
    if (!w)
        return NULL;
    *w = (scatterer){
        .base = {.add = scatter, .close = close_scatterer},
        .places = places,
        .item_elements = cv_shape_count(plan->item),
        .mapping = map_file(file, places.end, err),
        .offset = placing.start,
    };
    if (!w->mapping) {
        free(w);
        return NULL;
    }
    return &w->base;
}
