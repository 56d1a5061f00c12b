/* The work that a back end is given: primitives with their operands in its memory. */
#ifndef CV_DEVICE_CALL_H
#define CV_DEVICE_CALL_H

#include "ir/op.h"

/* Every operand of every slice starts on a multiple of this, because libraries choose code by alignment. */
enum { CV_ALIGNMENT = 256 };

typedef struct {
    cv_type type;
    char *data;          /* for the rank's first slice; NULL if the value lives only while a tile is worked on */
    size_t local_offset; /* in that case, its place in the tile's memory */
    int last_reader;     /* and the last of the segment's calls that reads it */
    bool is_unread;      /* of an output: a kernel need not write it */
} cv_operand;

/* A node, prepared for a device. */
typedef struct {
    const cv_op_def *op;    /* a primitive */
    const void *attributes; /* borrowed from the node */
    int layer;              /* whose time this is */
    int input_count, output_count;
    cv_operand in[CV_MAX_INPUTS], out[CV_MAX_OUTPUTS];
    int64_t rows_per_sample; /* more than 1 within a `map`; 0 counts as 1 */
} cv_call;

/* The rows that its kernel is given for so many samples. */
static inline int64_t cv_call_rows(const cv_call *call, int64_t samples)
{
    return call->rows_per_sample > 1 ? samples * call->rows_per_sample : samples;
}

/* Calls with no all-reduce between them. Per-slice calls run a tile of a slice's rows at a time, each tile through all
 * the calls, so that values pass from one call to the next in cache. */
typedef struct {
    const cv_call *calls;
    int call_count;
    bool per_slice;      /* otherwise the calls run once, on shared values */
    int slices;          /* that this rank has */
    size_t slice_stride; /* bytes from a slice's operands to the next's */
    int64_t tile_rows;
    size_t local_bytes; /* of a tile's memory */
    int32_t turns;      /* if it is a loop, how often all the calls run; 0 counts as 1 */

    /* A whole-batch product is alone in its segment, and takes all the rank's slices at once. If its result is partial,
     * it also adds up the subtrees that the rank has whole, and writes only their sums, each in the place of its first
     * slice. */
    bool is_whole_batch;
    int first_slice, all_slices; /* where the rank's slices lie among the job's */

    /* Its shared operands are the same in every run, so a back end may keep what it makes of them. */
    bool has_fixed_shared;
    const struct cv_plan *earlier; /* of the stage before it in the program, or NULL */
} cv_segment;

static inline int32_t cv_segment_turns(const cv_segment *segment)
{
    return segment->turns > 1 ? segment->turns : 1;
}

#endif
