#include "ops/fft/plan.h"
#include "base/memory.h"
#include "math/elementary.h"

enum { WIDEST_VECTOR = 16 };

/* Radices */

static void add_pass(cv_fft_line *line, int radix)
{
    line->passes[line->pass_count++].radix = radix;
}

/* The largest odd factors go first, since the first pass needs no twiddles. False if one is too large. */
static bool factor(cv_fft_line *line, int64_t size)
{
    line->size = size;
    line->pass_count = 0;

    int odd[CV_MOST_PASSES];
    int odd_count = 0;
    for (int radix = 3; radix <= CV_LARGEST_RADIX; radix += 2)
        for (; size % radix == 0; size /= radix)
            odd[odd_count++] = radix;
    while (odd_count > 0)
        add_pass(line, odd[--odd_count]);

    while (size % 2 == 0) {
        int radix = size % 4 == 0 ? 4 : 2;
        if (size % 8 == 0 && size != 16)
            radix = 8;
        add_pass(line, radix);
        size /= radix;
    }
    return size == 1;
}

/* The least size from `least` on with no factor but 2, 3 and 5. */
static int64_t smooth_size(int64_t least)
{
    int64_t best = INT64_MAX;
    for (int64_t fives = 1; fives < 5 * least; fives *= 5) {
        for (int64_t odd = fives; odd < 3 * least; odd *= 3) {
            int64_t size = odd;
            while (size < least)
                size *= 2;
            best = cv_min(best, size);
        }
    }
    return best;
}

static void choose_passes(cv_fft_line *line, int64_t length)
{
    line->length = length;
    if (!factor(line, length))
        factor(line, smooth_size(2 * length - 1));

    int64_t span = 1;
    for (int p = 0; p < line->pass_count; p++) {
        line->passes[p].span = span;
        span *= line->passes[p].radix;
    }
}

/* Tables. They are laid out twice: first with no memory, to count their bytes. */

typedef struct {
    char *data;
    size_t used;
} tables;

static void *take(tables *from, int64_t count, size_t size)
{
    void *taken = from->data ? from->data + from->used : NULL;
    from->used += cv_round_up(count * (int64_t)size, sizeof(int64_t));
    return taken;
}

/* exp(-2 pi i k / n) */
static cv_cvec root_of_unity(int64_t k, int64_t n)
{
    cv_wave wave = cv_double_wave_at_turns((double)(k % n) / (double)n);
    return cv_cvec_of((float)wave.cosine, (float)-wave.sine);
}

static void make_pass_tables(cv_fft_pass *pass, tables *memory)
{
    const int64_t twiddles = (pass->radix - 1) * pass->span;
    const int64_t half = pass->radix / 2;
    float *re = take(memory, twiddles + WIDEST_VECTOR, sizeof(float));
    float *im = take(memory, twiddles + WIDEST_VECTOR, sizeof(float));
    cv_cvec *roots = take(memory, (half + 1) * half, sizeof(cv_cvec));
    if (!memory->data)
        return;

    for (int64_t i = 0; i < twiddles; i++) {
        cv_cvec w = root_of_unity((1 + i / pass->span) * (i % pass->span), pass->radix * pass->span);
        re[i] = w.re;
        im[i] = w.im;
    }
    for (int64_t i = 0; i < (half + 1) * half; i++)
        roots[i] = cv_cvec_conj(root_of_unity((1 + i / half) * (1 + i % half), pass->radix));

    pass->twiddles_re = re;
    pass->twiddles_im = im;
    pass->roots = (const float *)roots;
}

/* The last pass wants the points t with the same t % radix side by side, and so on within those. */
static int64_t place_of(const cv_fft_line *line, int64_t t)
{
    int64_t place = 0;
    for (int p = line->pass_count - 1; p >= 0; p--) {
        place += t % line->passes[p].radix * line->passes[p].span;
        t /= line->passes[p].radix;
    }
    return place;
}

static void make_chirp(cv_fft_line *line, cv_cvec *chirp, cv_cvec *filter)
{
    /* (t + 1)^2 = t^2 + 2 t + 1, and the chirp repeats after 2 n. */
    int64_t square = 0;
    for (int64_t t = 0; t < line->length; t++) {
        chirp[t] = root_of_unity(square, 2 * line->length);
        square = (square + 2 * t + 1) % (2 * line->length);

        filter[line->places[t]] = cv_cvec_conj(chirp[t]);
        filter[line->places[(line->size - t) % line->size]] = cv_cvec_conj(chirp[t]);
    }

    cv_fft_transform(line, filter);
    for (int64_t k = 0; k < line->size; k++)
        filter[k] = cv_cvec_of(filter[k].re / (float)line->size, filter[k].im / (float)line->size);

    line->chirp = (const float *)chirp;
    line->filter = (const float *)filter;
}

static void make_tables(cv_fft_line *line, tables *memory)
{
    for (int p = 0; p < line->pass_count; p++)
        make_pass_tables(&line->passes[p], memory);

    int64_t *places = take(memory, line->size, sizeof(int64_t));
    for (int64_t t = 0; places && t < line->size; t++)
        places[t] = place_of(line, t);
    line->places = places;
    if (line->size == line->length)
        return;

    cv_cvec *chirp = take(memory, line->length, sizeof(cv_cvec));
    cv_cvec *filter = take(memory, line->size, sizeof(cv_cvec));
    if (memory->data)
        make_chirp(line, chirp, filter);
}

/* Axes */

static void add_axis(cv_fft_plan *plan, int64_t length, int64_t inner)
{
    cv_fft_axis *axis = &plan->axes[plan->axis_count++];
    axis->inner = inner;
    axis->outer = plan->elements / (length * inner);
    choose_passes(&axis->line, length);
}

cv_fft_plan *cv_fft_plan_create(const cv_fft *op, const cv_type *type, cv_error *err)
{
    cv_fft_plan outline = {.is_inverse = op->inverse, .elements = cv_shape_count(type->shape)};
    int64_t strides[CV_MAX_AXES];
    cv_type_strides(type, strides);
    for (int axis = type->shape.ndim - 1; axis >= 0; axis--)
        if (op->axes >> axis & 1 && type->shape.dim[axis] > 1)
            add_axis(&outline, type->shape.dim[axis], strides[axis]);

    /* Lines of one point make a copy. */
    if (outline.axis_count == 0)
        add_axis(&outline, 1, outline.elements);

    tables memory = {.used = sizeof outline};
    for (int axis = 0; axis < outline.axis_count; axis++)
        make_tables(&outline.axes[axis].line, &memory);
    cv_fft_plan *plan = cv_alloc(1, memory.used, err);
    if (!plan)
        return NULL;

    *plan = outline;
    plan->bytes = memory.used;
    memory = (tables){.data = (char *)plan, .used = sizeof *plan};
    for (int axis = 0; axis < plan->axis_count; axis++)
        make_tables(&plan->axes[axis].line, &memory);
    return plan;
}
