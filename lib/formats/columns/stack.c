/* A stack is stored as its first part is, with the new axis innermost. So in a stack of width 3, element i of part k is
 * element 3 i + k, whether the parts are in C's order or in Fortran's. */
#include "formats/columns/stack.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_ELEMENTS = 4096 };

typedef struct {
    cv_array base;
    cv_selection selection;
    const char *first_key;
    float block[2 * BLOCK_ELEMENTS]; /* of one part */
} stack_array;

bool cv_stack_must_reorder(const cv_array *stack, const cv_array *part)
{
    if (stack->part_count == 0)
        return false;

    const cv_array *first = stack->parts[0];
    if (!cv_shape_equal(first->shape, part->shape))
        return false;

    for (int axis = 0; axis < part->shape.ndim; axis++)
        if (part->shape.dim[axis] > 1 && part->strides[axis] != first->strides[axis])
            return true;
    return false;
}

/* Where `part` stores the element that `first` stores at `place`. */
static int64_t reorder(const cv_array *first, const cv_array *part, int64_t place)
{
    int64_t own_place = 0;
    for (int axis = 0; axis < part->shape.ndim; axis++) {
        int64_t index = place / first->strides[axis] % part->shape.dim[axis];
        own_place += index * part->strides[axis];
    }
    return own_place;
}

static bool read_part(const cv_array *stack, cv_array *part, int64_t first, int64_t count, float *out, cv_error *err)
{
    if (!cv_stack_must_reorder(stack, part))
        return cv_array_read(part, first, count, out, err);

    int64_t floats = cv_array_floats_per_element(part);
    for (int64_t i = 0; i < count; i++)
        if (!cv_array_read(part, reorder(stack->parts[0], part, first + i), 1, out + i * floats, err))
            return false;
    return true;
}

/* Fills in what one part gives to the stack's `count` elements from `first`. */
static bool interleave_part(stack_array *s, int index, int64_t first, int64_t count, float *out, cv_error *err)
{
    cv_array *part = s->base.parts[index];
    int64_t width = s->selection.width;
    int64_t column = index % width;
    int64_t component = index / width; /* 1 for an imaginary part */
    int64_t floats = cv_array_floats_per_element(&s->base);
    int64_t part_floats = cv_array_floats_per_element(part);

    int64_t start = cv_ceil_div(first - column, width);
    int64_t end = cv_ceil_div(first + count - column, width);
    assert(end - start <= BLOCK_ELEMENTS);
    if (end <= start)
        return true;

    if (!read_part(&s->base, part, start, end - start, s->block, err))
        return false;

    for (int64_t i = start; i < end; i++) {
        const float *from = s->block + (i - start) * part_floats;
        float *to = out + (i * width + column - first) * floats + component;
        to[0] = from[0];
        if (part->is_complex)
            to[1] = from[1];
    }
    return true;
}

static bool stack_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    stack_array *s = (stack_array *)self;
    assert(self->part_count == s->selection.count);

    /* A real part among complex ones leaves its imaginary halves as they are. */
    memset(out, 0, count * cv_array_element_bytes(self));

    int64_t block = (int64_t)BLOCK_ELEMENTS * s->selection.width;
    for (int64_t done = 0; done < count; done += block) {
        float *to = out + done * cv_array_floats_per_element(self);
        for (int index = 0; index < self->part_count; index++)
            if (!interleave_part(s, index, first + done, cv_min(block, count - done), to, err))
                return false;
    }
    return true;
}

cv_array *cv_stack_create(const char *path, cv_selection selection, cv_error *err)
{
    stack_array *s = cv_array_create(&(cv_input){.path = path}, sizeof *s, err);
    if (!s)
        return NULL;

    cv_array *stack = &s->base;
    s->selection = selection;
    stack->read = stack_read;
    stack->is_complex = selection.is_paired;
    stack->is_direct = true;

    stack->parts = cv_arena_alloc(&stack->arena, selection.count, sizeof(cv_array *), err);
    if (!stack->parts) {
        cv_array_close(stack);
        return NULL;
    }
    return stack;
}

static bool take_shape(stack_array *s, const cv_array *part, cv_error *err)
{
    cv_array *stack = &s->base;
    cv_shape shape = part->shape;
    if (s->selection.adds_axis) {
        if (shape.ndim == CV_MAX_AXES)
            return cv_refuse(err, "%s: '%s' has %d axes, which leaves none for a list of keys", stack->path,
                             s->first_key, CV_MAX_AXES);
        shape.dim[shape.ndim++] = s->selection.width;
    }
    if (!cv_array_set_shape(stack, shape, CV_LAST_AXIS_FASTEST, err))
        return false;

    for (int axis = 0; axis < part->shape.ndim; axis++)
        stack->strides[axis] = part->strides[axis] * s->selection.width;
    return true;
}

static bool start_from(stack_array *s, const cv_array *part, const char *key, cv_error *err)
{
    cv_array *stack = &s->base;
    stack->format = part->format;
    stack->traits = part->traits;
    *stack->traits.warning = '\0';
    snprintf(stack->element, sizeof stack->element, "%s%.15s", s->selection.is_paired ? "complex " : "", part->element);

    s->first_key = cv_arena_format(&stack->arena, err, "%s", key);
    if (!s->first_key)
        return false;
    return take_shape(s, part, err);
}

static bool check_part(const stack_array *s, const cv_array *part, const char *key, cv_error *err)
{
    const char *path = s->base.path;
    if (part->is_text)
        return cv_refuse(err, "%s: '%s' holds texts, and only numbers can be put together", path, key);
    if (part->is_complex && s->selection.is_paired)
        return cv_refuse(err, "%s: '%s' is complex already, so it cannot be `real` or `imag`; give it as `key`", path,
                         key);

    const cv_array *first = s->base.parts[0];
    if (!cv_shape_equal(first->shape, part->shape))
        return cv_refuse(err, "%s: '%s' has the shape %s and '%s' has %s, but they need one shape to be put together",
                         path, s->first_key, cv_shape_text(first->shape).text, key, cv_shape_text(part->shape).text);
    return true;
}

/* The stack keeps what all its parts agree on, and the warnings of each. */
static void merge_traits(cv_array *stack, const cv_array *part, const char *key)
{
    cv_traits *traits = &stack->traits;
    const cv_traits *own = &part->traits;
    bool is_encoded_alike = own->encoding == traits->encoding && own->bits == traits->bits;
    bool are_floats = own->encoding == CV_ENCODING_FLOAT && traits->encoding == CV_ENCODING_FLOAT;
    if (are_floats) {
        traits->bits = (int)cv_max(traits->bits, own->bits);
    } else if (!is_encoded_alike) {
        traits->encoding = CV_ENCODING_NONE;
        traits->bits = 0;
    }

    if (own->rate != traits->rate)
        traits->rate = 0;
    if (*own->warning && !strstr(traits->warning, own->warning))
        cv_array_warn(stack, "'%s': %s", key, own->warning);
}

bool cv_stack_add(cv_array *stack, cv_array *part, const char *key, cv_error *err)
{
    stack_array *s = (stack_array *)stack;
    assert(stack->part_count < s->selection.count);
    stack->parts[stack->part_count++] = part;

    if (stack->part_count == 1 && !start_from(s, part, key, err))
        return false;
    if (!check_part(s, part, key, err))
        return false;

    if (part->is_complex)
        stack->is_complex = true;
    if (!cv_equal(part->element, stack->parts[0]->element))
        snprintf(stack->element, sizeof stack->element, "%snumbers", stack->is_complex ? "complex " : "");
    merge_traits(stack, part, key);

    bool reads_any_stretch_quickly = part->is_held || (part->is_direct && !part->piece);
    if (!reads_any_stretch_quickly)
        stack->is_direct = false;
    stack->library_bytes += part->library_bytes;

    const uint64_t versions[] = {stack->version, part->version};
    stack->version = cv_hash_add((cv_hash){0}, versions, sizeof versions).low;
    return true;
}
