/* The fast path of a recurrence. A group of sequences goes through its steps together. A step is one matrix product for
 * the group, and then the cell's formula on vectors of hidden units. */
#include "device/cpu/share.h"
#include "device/cpu/simd/multiply.h"
#include "ops/list.h"
#include "ops/recurrence/cells.h"

#include <string.h>

enum { SEQUENCES_IN_A_GROUP = 2 * CV_BLOCK_ROWS };

/* Sizes are in floats, for one sequence. */
typedef struct {
    const cv_recurrence *op;
    bool is_backward;
    bool keeps;                      /* it is backward, or a backward pass will read what it keeps */
    int64_t state, gates, kept;      /* of one step */
    int64_t depth, columns;          /* of the product; the columns are padded to whole vectors */
    int64_t left_row, weight_vector; /* strides of its factors */
} sizes;

static sizes sizes_of(const cv_planned_call *planned)
{
    const cv_recurrence *op = planned->call->attributes;
    sizes s = {.op = op, .is_backward = planned->call->op->primitive == CV_OP_RECURRENCE_GRAD};
    s.keeps = s.is_backward || !planned->call->out[1].is_unread;
    s.state = op->hidden * op->parts;
    s.gates = cv_cell_gates(op->cell) * s.state;
    s.kept = cv_cell_kept(op->cell) * s.state;
    s.depth = s.is_backward ? s.gates : s.state;
    s.columns = cv_round_up(s.is_backward ? s.state : s.gates, CV_LANES);
    s.left_row = cv_padded_row(s.depth);
    s.weight_vector = cv_padded_row(s.depth * CV_LANES);
    return s;
}

/* The product */

static void pack(cv_planned_call *planned, int part, void *scratch)
{
    const sizes s = sizes_of(planned);
    const cv_recurrence op = *s.op;
    const float *weight = (const float *)planned->call->in[s.is_backward ? 2 : 1].data;
    const int64_t width = s.is_backward ? s.state : s.gates;

    for (int64_t first = (int64_t)part * CV_LANES; first < s.columns;
         first += (int64_t)planned->pack_parts * CV_LANES) {
        float *to = planned->packed + first / CV_LANES * s.weight_vector;
        for (int64_t term = 0; term < s.depth; term++)
            for (int64_t column = first; column < first + CV_LANES; column++)
                *to++ = column < width ? cv_recurrent_factor(&op, weight, s.is_backward, term, column) : 0;
    }
}

static void multiply(const sizes *s, const float *left, const float *packed, int64_t sequences, float *products,
                     cv_prefetch_queue *prefetch)
{
    const cv_product product = {
        .rows = sequences,
        .columns = s->columns,
        .walk = {s->depth, .left_row = s->left_row, .left_term = 1, .right_vector = s->weight_vector,
                 .right_term = CV_LANES},
        .result_row = s->columns,
        .result_vector = CV_LANES,
        .prefetch = prefetch,
    };
    CV_FOR_ISA(cv_multiply)(&product, left, packed, products);
}

/* The cells. A formula takes single numbers, so vectors are spread into arrays, for a loop over their lanes that the
 * compiler turns back into vectors. `cell` and `parts` must be constants where these are inlined. */

typedef struct {
    float re[CV_LANES], im[CV_LANES];
} lanes;

/* Which units of a line are meant. A line has a number for each unit, and is one gate's, or one kept number's. */
typedef struct {
    int parts;
    int64_t first, remaining;
    int64_t line_floats;
} units;

CV_INLINE cv_cvec load_units(const float *lines, int line, units u)
{
    const float *from = lines + line * u.line_floats + u.first * u.parts;
    if (u.parts == 2)
        return cv_load_unzipped(from, 2 * u.remaining);
    return (cv_cvec){cv_load_up_to(from, u.remaining), cv_splat(0)};
}

CV_INLINE void spread(lanes *to, cv_cvec z)
{
    cv_store(to->re, z.re);
    cv_store(to->im, z.im);
}

CV_INLINE void store_units(float *lines, int line, units u, const lanes *from)
{
    float *to = lines + line * u.line_floats + u.first * u.parts;
    if (u.parts == 2)
        cv_store_zipped(to, (cv_cvec){cv_load(from->re), cv_load(from->im)}, 2 * u.remaining);
    else
        cv_store_up_to(to, cv_load(from->re), u.remaining);
}

CV_INLINE cv_complex get(const lanes *from, int lane, units u)
{
    return cv_complex_of(from->re[lane], u.parts == 2 ? from->im[lane] : 0);
}

CV_INLINE void set(lanes *to, int lane, cv_complex z)
{
    to->re[lane] = z.re;
    to->im[lane] = z.im;
}

/* One step of one sequence. Backward, each has the gradient of what it is named for, except `kept`, which forward may
 * be NULL. */
typedef struct {
    float *p, *q, *hidden, *kept;
    const float *bias;    /* or NULL */
    const float *product; /* forward, q less its bias; backward, what `hidden` gets through the next step's q */
    float *memory;
} step;

CV_INLINE void step_forward(cv_cell_kind cell, const step *at, units u)
{
    lanes p[CV_MOST_GATES], q[CV_MOST_GATES], kept[CV_MOST_KEPT], hidden, memory;
    spread(&memory, load_units(at->memory, 0, u));
    CV_UNROLL
    for (int gate = 0; gate < cv_cell_gates(cell); gate++) {
        cv_cvec product = load_units(at->product, gate, u);
        spread(&p[gate], load_units(at->p, gate, u));
        spread(&q[gate], at->bias ? cv_cvec_add(product, load_units(at->bias, gate, u)) : product);
    }

    CV_KEEP_LOOP
    for (int lane = 0; lane < CV_LANES; lane++) {
        cv_cell_input in;
        in.memory = get(&memory, lane, u);
        CV_UNROLL
        for (int gate = 0; gate < cv_cell_gates(cell); gate++) {
            in.p[gate] = get(&p[gate], lane, u);
            in.q[gate] = get(&q[gate], lane, u);
        }

        cv_cell_output out;
        cv_cell_step(cell, &in, &out);

        set(&hidden, lane, out.hidden);
        set(&memory, lane, out.memory);
        CV_UNROLL
        for (int k = 0; k < cv_cell_kept(cell); k++)
            set(&kept[k], lane, out.kept[k]);
    }

    store_units(at->hidden, 0, u, &hidden);
    store_units(at->memory, 0, u, &memory);
    if (!at->kept)
        return;

    CV_UNROLL
    for (int k = 0; k < cv_cell_kept(cell); k++)
        store_units(at->kept, k, u, &kept[k]);
}

CV_INLINE void step_backward(cv_cell_kind cell, const step *at, units u)
{
    lanes p[CV_MOST_GATES], q[CV_MOST_GATES], kept[CV_MOST_KEPT], hidden, memory;
    spread(&hidden, cv_cvec_add(load_units(at->hidden, 0, u), load_units(at->product, 0, u)));
    spread(&memory, load_units(at->memory, 0, u));
    CV_UNROLL
    for (int k = 0; k < cv_cell_kept(cell); k++)
        spread(&kept[k], load_units(at->kept, k, u));

    CV_KEEP_LOOP
    for (int lane = 0; lane < CV_LANES; lane++) {
        cv_cell_output out;
        out.hidden = get(&hidden, lane, u);
        out.memory = get(&memory, lane, u);
        CV_UNROLL
        for (int k = 0; k < cv_cell_kept(cell); k++)
            out.kept[k] = get(&kept[k], lane, u);

        cv_cell_input in;
        cv_cell_step_grad(cell, &out, &in);

        set(&memory, lane, in.memory);
        CV_UNROLL
        for (int gate = 0; gate < cv_cell_gates(cell); gate++) {
            set(&p[gate], lane, in.p[gate]);
            if (cv_cell_has_two_gradients(cell))
                set(&q[gate], lane, in.q[gate]);
        }
    }

    store_units(at->memory, 0, u, &memory);
    CV_UNROLL
    for (int gate = 0; gate < cv_cell_gates(cell); gate++) {
        store_units(at->p, gate, u, &p[gate]);
        if (cv_cell_has_two_gradients(cell))
            store_units(at->q, gate, u, &q[gate]);
    }
}

CV_INLINE void step_units(cv_cell_kind cell, int parts, const sizes *s, const step *at)
{
    for (int64_t first = 0; first < s->op->hidden; first += CV_LANES) {
        units u = {.parts = parts, .first = first, .remaining = s->op->hidden - first, .line_floats = s->state};
        if (s->is_backward)
            step_backward(cell, at, u);
        else
            step_forward(cell, at, u);
    }
}

CV_INLINE void step_cell(cv_cell_kind cell, const sizes *s, const step *at)
{
    if (s->op->parts == 2)
        step_units(cell, 2, s, at);
    else
        step_units(cell, 1, s, at);
}

static void take_step(const sizes *s, const step *at)
{
    if (s->op->cell == CV_CELL_RNN)
        step_cell(CV_CELL_RNN, s, at);
    else if (s->op->cell == CV_CELL_GRU)
        step_cell(CV_CELL_GRU, s, at);
    else
        step_cell(CV_CELL_LSTM, s, at);
}

/* Sequences */

/* Step `t` of a sequence of the tile, without what is in the scratch. The inputs among these are never written. */
static step step_of(const sizes *s, const cv_tile *tile, int64_t sequence, int64_t t)
{
    const int64_t line = sequence * s->op->steps + t;
    if (!s->is_backward)
        return (step){
            .p = (float *)tile->in[0] + line * s->gates,
            .bias = tile->in[2],
            .hidden = (float *)tile->out[0] + line * s->state,
            .kept = s->keeps ? (float *)tile->out[1] + line * s->kept : NULL,
        };

    float *dq = tile->out[cv_cell_has_two_gradients(s->op->cell) ? 1 : 0];
    return (step){
        .hidden = (float *)tile->in[0] + line * s->state,
        .kept = (float *)tile->in[1] + line * s->kept,
        .p = (float *)tile->out[0] + line * s->gates,
        .q = dq + line * s->gates,
    };
}

static size_t scratch_bytes(const sizes *s)
{
    return SEQUENCES_IN_A_GROUP * (s->columns + s->left_row + s->state) * sizeof(float);
}

/* A step's operands come from memory while the product before it runs. */
static void queue_step(const sizes *s, const cv_tile *tile, int64_t first, int64_t count, int64_t t,
                       cv_prefetch_queue *queue)
{
    queue->count = 0;
    for (int64_t i = count - 1; i >= 0; i--) {
        const step at = step_of(s, tile, first + i, t);
        cv_queue_prefetch(queue, at.hidden, at.hidden + s->state);
        if (at.kept)
            cv_queue_prefetch(queue, at.kept, at.kept + s->kept);
        cv_queue_prefetch(queue, at.p, at.p + s->gates);
    }
}

static int64_t step_taken_after(const sizes *s, int64_t taken)
{
    return cv_step_at(s->op, s->is_backward ? s->op->steps - 1 - taken : taken);
}

/* The product's left factor is a copy, because whole sequences lie so far apart that they would evict each other. */
static void run_group(const sizes *s, const float *packed, const cv_tile *tile, int64_t first, int64_t count)
{
    float *products = tile->scratch;
    float *left = products + SEQUENCES_IN_A_GROUP * s->columns;
    float *memories = left + SEQUENCES_IN_A_GROUP * s->left_row;
    memset(tile->scratch, 0, scratch_bytes(s));

    for (int64_t taken = 0; taken < s->op->steps; taken++) {
        const int64_t t = step_taken_after(s, taken);
        for (int64_t i = 0; i < count; i++) {
            step at = step_of(s, tile, first + i, t);
            at.product = products + i * s->columns;
            at.memory = memories + i * s->state;
            take_step(s, &at);

            const float *done = s->is_backward ? at.q : at.hidden;
            for (int64_t j = 0; j < s->depth; j += CV_LANES)
                cv_store(left + i * s->left_row + j, cv_load_up_to(done + j, s->depth - j));
        }

        if (taken + 1 == s->op->steps)
            return;

        cv_prefetch_queue queue;
        queue_step(s, tile, first, count, step_taken_after(s, taken + 1), &queue);
        multiply(s, left, packed, count, products, &queue);
    }
}

/* An item is half a block of sequences, which is the least that keeps the processor's multipliers busy. */
enum { SEQUENCES_IN_AN_ITEM = CV_BLOCK_ROWS / 2 };

static void run_items(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_planned_call *planned = context;
    const sizes s = sizes_of(planned);
    const int64_t last = cv_min(end * SEQUENCES_IN_AN_ITEM, tile->rows * s.op->sequences);

    for (int64_t first = begin * SEQUENCES_IN_AN_ITEM; first < last;) {
        int64_t count = cv_even_piece(last - first, SEQUENCES_IN_A_GROUP);
        run_group(&s, planned->packed, tile, first, count);
        first += count;
    }
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const sizes s = sizes_of(planned);
    planned->packed_bytes = s.columns / CV_LANES * s.weight_vector * sizeof(float);
    planned->pack_parts = cv_pack_parts_for(planned);
    planned->scratch_bytes = scratch_bytes(&s);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const sizes s = sizes_of(planned);
    const int64_t items = cv_ceil_div(tile->rows * s.op->sequences, SEQUENCES_IN_AN_ITEM);
    const int64_t step_work = s.kept + s.depth * s.columns / CV_PRODUCTS_FOR_A_FLOAT;
    cv_share(tile, items, SEQUENCES_IN_AN_ITEM * s.op->steps * step_work, run_items, planned);
}

const cv_kernel CV_FOR_ISA(cv_recurrence_kernel) = {.plan = plan, .pack = pack, .run = run};
