#include "device/cpu/strips.h"

#include "device/chains.h"

/* On fewer elements, the operands of a whole chain fit that cache anyway. */
enum { FEWEST_ELEMENTS = 4 * CV_STRIP_ELEMENTS };

static bool may_be_chained(const cv_planned_call *planned)
{
    const cv_type *result = &planned->call->out[0].type;
    int64_t elements = planned->tile_rows * cv_shape_count(result->shape);
    bool is_elementwise = planned->kernel->is_elementwise && planned->kernel->is_elementwise(planned->call);
    return is_elementwise && result->scope != CV_PARTIAL && elements >= FEWEST_ELEMENTS;
}

/* That of the latest call before this one to write the operand's place. */
static int strip_of_input(const cv_planned_call *chain, int reader, const cv_operand *input)
{
    for (int writer = reader - 1; writer >= 0 && !input->data; writer--) {
        const cv_operand *result = &chain[writer].call->out[0];
        if (!result->data && result->local_offset == input->local_offset)
            return chain[writer].strip;
    }
    return 0;
}

static void mark_chain(cv_planned_call *calls, int first, int length)
{
    cv_planned_call *chain = calls + first;
    chain->chain_length = length;
    chain->scratch_bytes = (size_t)length * CV_STRIP_BYTES;

    for (int c = 0; c < length; c++) {
        const cv_call *call = chain[c].call;
        for (int i = 0; i < call->input_count; i++)
            chain[c].input_strips[i] = strip_of_input(chain, c, &call->in[i]);

        bool is_read_only_here = !call->out[0].data && call->out[0].last_reader < first + length;
        chain[c].strip = is_read_only_here ? 1 + c : 0;
    }
}

void cv_cpu_find_chains(const cv_segment *segment, cv_planned_call *calls)
{
    for (int first = 0; first < segment->call_count;) {
        int longest = (int)cv_min(CV_LONGEST_CHAIN, segment->call_count - first);
        int candidates = 0;
        while (candidates < longest && may_be_chained(&calls[first + candidates]))
            candidates++;

        /* A call alone is a chain too, so that threads can share its strips. */
        int length = candidates > 1 ? cv_chain_length(segment, first, candidates) : 1;
        if (candidates > 0)
            mark_chain(calls, first, length);
        first += length;
    }
}

static char *place_of(const cv_tile *tile, int strip, const void *whole, const cv_operand *operand, int64_t first)
{
    if (strip > 0)
        return (char *)tile->scratch + (size_t)(strip - 1) * CV_STRIP_BYTES;
    return (char *)whole + first * cv_dtype_size(operand->type.dtype);
}

void cv_move_to_strip(const cv_planned_call *planned, const cv_tile *tile, int64_t first, int64_t count, cv_tile *strip)
{
    const cv_call *call = planned->call;
    strip->strip_start = first;
    strip->strip_elements = count;

    for (int i = 0; i < call->input_count; i++)
        if (call->in[i].type.scope == call->out[0].type.scope)
            strip->in[i] = place_of(strip, planned->input_strips[i], tile->in[i], &call->in[i], first);
    strip->out[0] = place_of(strip, planned->strip, tile->out[0], &call->out[0], first);
}
