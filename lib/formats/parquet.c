/* A Parquet column as an array. The module decodes it; this puts rows together from its entries.
 *
 * Each entry has a repetition level: 0 starts a row, and d goes on with the list at depth d. In a row of a given shape
 * the levels follow one fixed pattern, so any other pattern is a ragged list. */
#include "formats/format.h"
#include "formats/parquet/column.h"

#include <stdio.h>

enum { ENTRIES = 4096 };

typedef struct {
    cv_array base;
    const cv_parquet_functions *module;
    cv_column *column;
    cv_column_info info;
    cv_shape row_shape;
    char name[128], message[CV_PARQUET_MESSAGE_BYTES];
    int64_t row; /* that the next entry belongs to */
    int64_t next, filled;
    float values[ENTRIES];
    int16_t definitions[ENTRIES], repetitions[ENTRIES];
} parquet;

static bool parquet_recognises(const cv_input *input)
{
    return memcmp(input->magic, "PAR1", 4) == 0;
}

static bool module_failed(const parquet *p, cv_error *err)
{
    return cv_refuse(err, "%s: %s", p->base.path, p->message);
}

static bool refuse_row(const parquet *p, const char *problem, cv_error *err)
{
    return cv_refuse(err, "%s: row %" PRId64 " of %s %s", p->base.path, p->row, p->name, problem);
}

/* Makes the next entry available, if there is one. */
static bool peek(parquet *p, cv_error *err)
{
    if (p->next < p->filled)
        return true;
    p->next = 0;
    p->filled = p->module->read(p->column, ENTRIES, p->values, p->definitions, p->repetitions, p->message);
    return p->filled >= 0 || module_failed(p, err);
}

static bool check_present(const parquet *p, cv_error *err)
{
    if (p->next == p->filled)
        return refuse_row(p, "is missing: the file is damaged", err);
    return p->definitions[p->next] == p->info.present ||
           refuse_row(p, p->info.depth ? "has a null or an empty list" : "is null", err);
}

static bool seek(parquet *p, int64_t row, cv_error *err)
{
    p->next = p->filled = 0;
    p->row = p->module->seek(p->column, row, p->message);
    return p->row >= 0 || module_failed(p, err);
}

/* The first row's lists give the shape. If they are ragged themselves, reading that row will say so. */
static bool measure_first_row(parquet *p, cv_error *err)
{
    cv_shape *shape = &p->row_shape;
    if (p->info.depth >= CV_MAX_AXES)
        return refuse_row(p, "has too many levels of lists", err);
    shape->ndim = p->info.depth;
    for (int axis = 0; axis < shape->ndim; axis++)
        shape->dim[axis] = 1;
    if (!p->info.rows)
        return true;
    if (!seek(p, 0, err) || !peek(p, err) || !check_present(p, err))
        return false;
    for (int outermost = shape->ndim;;) {
        p->next++;
        if (!peek(p, err))
            return false;
        int level = p->next < p->filled ? p->repetitions[p->next] : 0;
        if (level <= 0)
            return seek(p, 0, err);
        if (level > outermost)
            continue;
        outermost = level;
        shape->dim[level - 1]++;
    }
}

/* With no `out`, the row is checked and skipped. */
static bool read_row(parquet *p, float *out, cv_error *err)
{
    static const char ragged[] = "is a list of another length than the first row's";
    const cv_shape *shape = &p->row_shape;
    int64_t index[CV_MAX_AXES] = {0};
    int level = 0;
    do {
        if (!peek(p, err))
            return false;
        if (level && (p->next == p->filled || p->repetitions[p->next] != level))
            return refuse_row(p, ragged, err);
        if (!check_present(p, err))
            return false;
        if (out)
            *out++ = p->values[p->next];
        p->next++;
        for (level = shape->ndim; level > 0 && ++index[level - 1] == shape->dim[level - 1]; level--)
            index[level - 1] = 0;
    } while (level > 0);
    if (!peek(p, err))
        return false;
    if (p->next < p->filled && p->repetitions[p->next] != 0)
        return refuse_row(p, ragged, err);
    p->row++;
    return true;
}

static bool parquet_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    enum { FAR_AHEAD = 1 << 16 };
    parquet *p = (parquet *)self;
    int64_t each = cv_shape_count(p->row_shape), row = first / each;
    if ((row < p->row || row > p->row + FAR_AHEAD) && !seek(p, row, err))
        return false;
    while (p->row < row + count / each)
        if (!read_row(p, p->row < row ? NULL : out + (p->row - row) * each, err))
            return false;
    return true;
}

static void parquet_close(cv_array *self)
{
    parquet *p = (parquet *)self;
    if (p->column)
        p->module->close(p->column);
}

static const cv_parquet_functions *load_module(const cv_input *input, cv_error *err)
{
    const cv_parquet_functions *module = cv_module_symbol("parquet", "cv_parquet_functions_v1", err);
    if (!module)
        cv_error_prefix(err, "%s is a Parquet file", input->path);
    return module;
}

typedef struct {
    cv_names *names;
    cv_error *err;
} collector;

static int collect(void *context, const char *text, size_t length)
{
    const collector *c = context;
    return cv_names_add(c->names, text, length, c->err);
}

static bool parquet_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    char message[CV_PARQUET_MESSAGE_BYTES];
    const cv_parquet_functions *module = load_module(input, err);
    return module &&
           (module->list(cv_input_path(input).text, (cv_text_sink){collect, &(collector){keys, err}}, message) >= 0 ||
            cv_input_refuse(input, err, "%s", message));
}

/* Texts are numbered as they are met, so all are read now. */
static bool describe(parquet *p, cv_error *err)
{
    cv_array *array = &p->base;
    cv_shape shape = cv_shape_in_rows(p->info.rows, p->row_shape);
    snprintf(array->element, sizeof array->element, "%s", p->info.element);
    array->piece = cv_round_up(ENTRIES, cv_shape_count(p->row_shape));
    array->is_text = cv_equal(p->info.element, "text");
    return cv_array_set_shape(array, shape, false, err) &&
           (!array->is_text ||
            (cv_array_hold(array, err) && parquet_read(array, 0, cv_shape_count(shape), array->buffer, err)));
}

static cv_array *parquet_open(const cv_input *input, cv_error *err)
{
    const cv_parquet_functions *module = load_module(input, err);
    parquet *p = module ? cv_array_create(input, sizeof *p, err) : NULL;
    if (!p)
        return NULL;
    p->module = module;
    p->base.read = parquet_read;
    p->base.close = parquet_close;
    snprintf(p->name, sizeof p->name, "column '%s'", input->request.key);
    collector texts = {&p->base.texts, err};
    p->column = module->open(cv_input_path(input).text, input->request.key, (cv_text_sink){collect, &texts}, &p->info,
                             p->message);
    return cv_array_unless_failed(&p->base,
                                  p->column ? measure_first_row(p, err) && describe(p, err) : module_failed(p, err));
}

const cv_format_def cv_format_parquet = {"Parquet", NULL, parquet_recognises, parquet_list, parquet_open};
