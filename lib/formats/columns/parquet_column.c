/* A Parquet column as an array. The parquet module decodes the column into entries, and this puts rows together.
 *
 * Each entry has a repetition level: 0 starts a row, and d goes on with the list at depth d. So a row [[a, b, c],
 * [d, e, f]] has the levels 0 2 2 1 2 2. A row's shape fixes its levels, and any other pattern is a ragged list.
 *
 * An entry also has a definition level, which is lower than usual for a null or an empty list. */
#include "formats/columns/parquet_column.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    BLOCK_ENTRIES = 4096,
    MOST_SKIPPED_ROWS = 1 << 16, /* beyond which it is quicker to seek than to read on */
};

typedef struct {
    cv_array base;
    const cv_parquet_functions *module;
    cv_column *column;
    cv_column_info info;
    cv_shape row_shape;
    char name[128]; /* for messages */
    char message[CV_PARQUET_MESSAGE_BYTES];

    /* A block of entries. */
    float values[BLOCK_ENTRIES];
    int16_t definitions[BLOCK_ENTRIES];
    int16_t repetitions[BLOCK_ENTRIES];
    int64_t filled;
    int64_t next;
    int64_t row; /* that the next entry belongs to */
} parquet_array;

static bool refuse_as_module_says(const parquet_array *p, cv_error *err)
{
    return cv_refuse(err, "%s: %s", p->base.path, p->message);
}

static bool refuse_row(const parquet_array *p, const char *problem, cv_error *err)
{
    return cv_refuse(err, "%s: row %" PRId64 " of %s %s", p->base.path, p->row, p->name, problem);
}

static bool refuse_ragged(const parquet_array *p, cv_error *err)
{
    return refuse_row(p, "is a list of another length than the first row's", err);
}

/* Makes the next entry available, if there is one. */
static bool peek(parquet_array *p, cv_error *err)
{
    if (p->next < p->filled)
        return true;

    p->next = 0;
    p->filled = p->module->read(p->column, BLOCK_ENTRIES, p->values, p->definitions, p->repetitions, p->message);
    if (p->filled < 0)
        return refuse_as_module_says(p, err);
    return true;
}

/* Of the entry that has been peeked at. The column's end counts as the start of a row. */
static int next_level(const parquet_array *p)
{
    return p->next < p->filled ? p->repetitions[p->next] : 0;
}

static bool check_present(const parquet_array *p, cv_error *err)
{
    if (p->next == p->filled)
        return refuse_row(p, "is missing: the file is damaged", err);
    if (p->definitions[p->next] != p->info.present)
        return refuse_row(p, p->info.depth > 0 ? "has a null or an empty list" : "is null", err);
    return true;
}

/* It stops at the start of the row group that holds `row`. */
static bool seek(parquet_array *p, int64_t row, cv_error *err)
{
    p->next = 0;
    p->filled = 0;
    p->row = p->module->seek(p->column, row, p->message);
    if (p->row < 0)
        return refuse_as_module_says(p, err);
    return true;
}

/* Only the first list at each depth is measured. If the others differ, reading the row will say so. */
static bool measure_first_row(parquet_array *p, cv_error *err)
{
    if (!seek(p, 0, err))
        return false;
    if (!peek(p, err))
        return false;
    if (!check_present(p, err))
        return false;

    int deepest_unmeasured = p->row_shape.ndim;
    for (;;) {
        p->next++;
        if (!peek(p, err))
            return false;

        int level = next_level(p);
        if (level <= 0)
            return seek(p, 0, err);
        if (level <= deepest_unmeasured) {
            deepest_unmeasured = level;
            p->row_shape.dim[level - 1]++;
        }
    }
}

static bool find_row_shape(parquet_array *p, int64_t rows, cv_error *err)
{
    if (p->info.depth >= CV_MAX_AXES)
        return refuse_row(p, "has too many levels of lists", err);

    p->row_shape.ndim = p->info.depth;
    for (int axis = 0; axis < p->row_shape.ndim; axis++)
        p->row_shape.dim[axis] = 1;

    if (rows == 0)
        return true;
    return measure_first_row(p, err);
}

/* Moves `index` on to the row's next element, and gives the level that this must have: 0 after the last. */
static int advance_index(int64_t *index, const cv_shape *shape)
{
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        index[axis]++;
        if (index[axis] < shape->dim[axis])
            return axis + 1;
        index[axis] = 0;
    }
    return 0;
}

/* With no `out`, the row is checked and skipped. */
static bool read_row(parquet_array *p, float *out, cv_error *err)
{
    if (!peek(p, err))
        return false;

    int64_t index[CV_MAX_AXES] = {0};
    int level;
    do {
        if (!check_present(p, err))
            return false;
        if (out)
            *out++ = p->values[p->next];
        p->next++;

        level = advance_index(index, &p->row_shape);
        if (!peek(p, err))
            return false;
        if (next_level(p) != level)
            return refuse_ragged(p, err);
    } while (level > 0);

    p->row++;
    return true;
}

/* It is asked for whole rows, since a piece is. */
static bool parquet_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    parquet_array *p = (parquet_array *)self;
    int64_t row_size = cv_shape_count(p->row_shape);
    int64_t first_row = first / row_size;

    bool is_within_reach = first_row >= p->row && first_row <= p->row + MOST_SKIPPED_ROWS;
    if (!is_within_reach && !seek(p, first_row, err))
        return false;
    while (p->row < first_row)
        if (!read_row(p, NULL, err))
            return false;

    for (int64_t i = 0; i < count / row_size; i++)
        if (!read_row(p, out + i * row_size, err))
            return false;
    return true;
}

static void parquet_close(cv_array *self)
{
    parquet_array *p = (parquet_array *)self;
    if (p->column)
        p->module->close(p->column);
}

/* The context of a cv_text_sink that adds to a set of names. */
typedef struct {
    cv_names *names;
    cv_error *err;
} collector;

static int collect(void *context, const char *text, size_t length)
{
    const collector *c = context;
    return cv_names_add(c->names, text, length, c->err);
}

/* A tensor is stored as one flat list. */
static bool unfold_tensor(parquet_array *p, int64_t rows, cv_shape *row_shape, cv_error *err)
{
    int outer_axes = row_shape->ndim - 1;
    if (outer_axes < 0 || outer_axes + p->info.tensor_ndim >= CV_MAX_AXES)
        return refuse_row(p, "is a tensor with too many axes", err);

    row_shape->ndim = outer_axes;
    for (int axis = 0; axis < p->info.tensor_ndim; axis++)
        row_shape->dim[row_shape->ndim++] = p->info.tensor_shape[axis];

    if (rows > 0 && cv_shape_count(*row_shape) != cv_shape_count(p->row_shape))
        return refuse_row(p, "does not fill the shape of its tensor: the file is damaged", err);
    return true;
}

static bool describe(parquet_array *p, int64_t rows, cv_error *err)
{
    if (!find_row_shape(p, rows, err))
        return false;

    cv_shape row_shape = p->row_shape;
    if (p->info.is_tensor && !unfold_tensor(p, rows, &row_shape, err))
        return false;

    cv_array *array = &p->base;
    snprintf(array->element, sizeof array->element, "%s", p->info.element);
    array->is_text = cv_equal(p->info.element, "text");
    array->traits.encoding = p->info.encoding;
    array->traits.bits = p->info.bits;
    array->piece = cv_round_up(BLOCK_ENTRIES, cv_shape_count(p->row_shape));
    return cv_array_set_shape(array, cv_shape_in_rows(rows, row_shape), CV_LAST_AXIS_FASTEST, err);
}

static bool open_column(parquet_array *p, const cv_parquet_table *table, int index, cv_error *err)
{
    cv_array *array = &p->base;
    collector texts = {.names = &array->texts, .err = err};
    cv_text_sink sink = {.add = collect, .context = &texts};
    p->column = p->module->open(table->file, index, sink, &p->info, p->message);
    if (!p->column)
        return refuse_as_module_says(p, err);

    if (!describe(p, table->contents.rows, err))
        return false;
    if (!array->is_text)
        return true;

    /* Texts are numbered as they are met, so all are read at once, while the collector lives. */
    if (!cv_array_hold(array, err))
        return false;
    return parquet_read(array, 0, cv_shape_count(array->shape), array->buffer, err);
}

cv_array *cv_parquet_column_open(const cv_parquet_table *table, int index, cv_error *err)
{
    parquet_array *p = cv_array_create(table->input, sizeof *p, err);
    if (!p)
        return NULL;

    p->module = table->module;
    p->base.read = parquet_read;
    p->base.close = parquet_close;
    snprintf(p->name, sizeof p->name, "column '%s'", table->contents.names[index]);

    if (!open_column(p, table, index, err)) {
        cv_array_close(&p->base);
        return NULL;
    }
    return &p->base;
}
