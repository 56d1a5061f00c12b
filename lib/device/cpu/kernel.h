/* What a primitive's CPU kernel is, and what it is given. */
#ifndef CV_DEVICE_CPU_KERNEL_H
#define CV_DEVICE_CPU_KERNEL_H

#include "base/error.h"
#include "device/backend.h"

/* A family's plain/ has the definitions of its primitives, and its cpu/ has fast paths to the same bits. Both are
 * compiled once for each instruction set, with CV_ISA set to its name; the portable set has only the definitions. What
 * they export takes that name as a suffix: CV_FOR_ISA(cv_map_kernel) may be cv_map_kernel_avx2. */
#define CV_FOR_ISA(name) CV_SUFFIXED(name, CV_ISA)
#define CV_SUFFIXED(name, isa) CV_PASTED(name, isa)
#define CV_PASTED(name, isa) name##_##isa

#define CV_INLINE static inline __attribute__((always_inline))

enum { CV_PACK_PARTS = 8, CV_PREFETCH_RANGES = 32 };

/* A tile's operand of more than this is taken to come from memory, whatever was done before. */
enum { CV_CACHED_BYTES = 512 << 10 };

typedef struct cv_kernel cv_kernel;

typedef struct {
    /* The back end sets these. */
    const cv_call *call;
    const cv_kernel *kernel;
    int64_t tile_rows;
    int threads, slices;
    bool packs_once; /* its shared operands are fixed, so what `pack` makes of them is kept */
    size_t packed_offset, carry_offset;
    float *packed; /* before each run, if there are `packed_bytes` */

    /* Within a chain, see device/cpu/strips.h. */
    int chain_length;                       /* of its first call; 0 for a call that is in none */
    int input_strips[CV_MAX_INPUTS], strip; /* in the scratch, counted from 1; 0 for an operand in its own place */

    /* The kernel's `plan` may set these. */
    size_t packed_bytes;  /* shared operands in the kernel's own layout, made by `pack` before each run */
    size_t scratch_bytes; /* for each thread that works on a tile */
    size_t staging_bytes; /* for a tile, whatever threads work on it */
    size_t carry_bytes;   /* for a slice, from its first tile to its last */
    int pack_parts;       /* that threads share out: 1, or up to CV_PACK_PARTS */
    void *state;          /* one block, which the back end frees */

    /* Any thread may set this, to fail the run. */
    _Atomic(const char *) failure;
} cv_planned_call;

/* As many as there are threads, if there are enough `packed_bytes` to be worth sharing. */
static inline int cv_pack_parts_for(const cv_planned_call *planned)
{
    enum { LEAST_PART_BYTES = 32 << 10 };
    int64_t worth_sharing = 1 + (int64_t)planned->packed_bytes / LEAST_PART_BYTES;
    return (int)cv_min(worth_sharing, cv_min(CV_PACK_PARTS, planned->threads));
}

typedef struct {
    const char *at, *end;
} cv_range;

/* What a thread will need next, such as the stored operands of its next tile. A kernel that is busy with arithmetic
 * asks for it a little at a time, so that it comes from memory meanwhile. */
typedef struct {
    cv_range ranges[CV_PREFETCH_RANGES];
    int count;
} cv_prefetch_queue;

/* The queue is taken from its end, so what is needed first goes in last. A full one takes no more. */
static inline void cv_queue_prefetch(cv_prefetch_queue *queue, const void *begin, const void *end)
{
    if (queue->count < CV_PREFETCH_RANGES)
        queue->ranges[queue->count++] = (cv_range){.at = begin, .end = end};
}

/* to += from, as CV_F32 or CV_F64 */
typedef void cv_add_function(void *to, const void *from, size_t bytes, cv_dtype dtype);

/* A few rows of one slice. In the portable set, a tile is always the whole slice. */
typedef struct {
    const void *in[CV_MAX_INPUTS];
    void *out[CV_MAX_OUTPUTS];
    int64_t first_row, rows;
    bool first, last; /* of its slice: a partial sum is complete after the last */
    /* If there are any: the call is elementwise, and its operands are only so many of the tile's elements. */
    int64_t strip_elements, strip_start;
    void *scratch, *staging, *carry;
    cv_prefetch_queue *prefetch;

    /* For share.h and long_sum.h. */
    const cv_plan *plan; /* NULL where loops are not to be shared */
    int thread;
    cv_add_function *add;
} cv_tile;

/* All of a rank's slices. */
typedef struct {
    const cv_segment *segment;
    const int64_t *rows; /* by slice */
} cv_whole_batch;

/* Only `run` is required, or of a whole-batch kernel `run_whole_batch`. */
struct cv_kernel {
    /* A primitive's row names its first fast path. A call that this one does not accept is offered to the next. */
    bool (*accepts)(const cv_call *call);
    const cv_kernel *otherwise;
    /* The kernel that takes this one's place in a whole-batch segment. */
    const cv_kernel *whole_batch;

    /* Whether this call can run on a strip of its elements, with no scratch. An operand of another scope than the
     * result's is then given whole. */
    bool (*is_elementwise)(const cv_call *call);

    bool (*plan)(cv_planned_call *planned, cv_error *err);
    void (*pack)(cv_planned_call *planned, int part, void *scratch);
    void (*run)(cv_planned_call *planned, const cv_tile *tile);
    void (*run_whole_batch)(cv_planned_call *planned, const cv_whole_batch *whole, const cv_tile *tile);
};

#endif
