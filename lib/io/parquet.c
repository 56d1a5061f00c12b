/* A Parquet column as an array. The module decodes it; this puts rows together from its entries.
 *
 * Each entry has a repetition level: 0 starts a row, and d goes on with the list at depth d. In a row of a given shape
 * the levels follow one fixed pattern, so any other pattern is a ragged list. */
#include "io/formats.h"
#include "io/parquet/column.h"

#include <stdio.h>

enum { ENTRIES = 4096 };

typedef struct {
    cv_array base;
    const cv_parquet_functions *module;
    cv_column *column;
    cv_column_info info;
    char name[128], message[CV_PARQUET_MESSAGE_BYTES];
    int64_t row; /* that the next entry belongs to */
    int64_t next, filled;
    float values[ENTRIES];
    int16_t definitions[ENTRIES], repetitions[ENTRIES];
} parquet;

static bool parquet_recognises(const unsigned char magic[CV_MAGIC_BYTES])
{
    return memcmp(magic, "PAR1", 4) == 0;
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
    if (p->next < p->filled) return true;
    p->next = 0;
    p->filled = p->module->read(p->column, ENTRIES, p->values, p->definitions, p->repetitions, p->message);
    return p->filled >= 0 || module_failed(p, err);
}

static bool check_present(const parquet *p, cv_error *err)
{
    if (p->next == p->filled) return refuse_row(p, "is missing: the file is damaged", err);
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
    cv_shape *shape = &p->base.shape;
    if (p->info.depth >= CV_MAX_RANK) return refuse_row(p, "has too many levels of lists", err);
    shape->rank = p->info.depth;
    for (int axis = 0; axis < shape->rank; axis++) shape->dim[axis] = 1;
    if (!p->base.rows) return true;
    if (!seek(p, 0, err) || !peek(p, err) || !check_present(p, err)) return false;
    for (int outermost = shape->rank;;) {
        p->next++;
        if (!peek(p, err)) return false;
        int level = p->next < p->filled ? p->repetitions[p->next] : 0;
        if (level <= 0) return seek(p, 0, err);
        if (level > outermost) continue;
        outermost = level;
        shape->dim[level - 1]++;
    }
}

/* With no `out`, the row is checked and skipped. */
static bool read_row(parquet *p, float *out, cv_error *err)
{
    static const char ragged[] = "is a list of another length than the first row's";
    const cv_shape *shape = &p->base.shape;
    int64_t index[CV_MAX_RANK] = {0};
    int level = 0;
    do {
        if (!peek(p, err)) return false;
        if (level && (p->next == p->filled || p->repetitions[p->next] != level)) return refuse_row(p, ragged, err);
        if (!check_present(p, err)) return false;
        if (out) *out++ = p->values[p->next];
        p->next++;
        for (level = shape->rank; level > 0 && ++index[level - 1] == shape->dim[level - 1]; level--)
            index[level - 1] = 0;
    } while (level > 0);
    if (!peek(p, err)) return false;
    if (p->next < p->filled && p->repetitions[p->next] != 0) return refuse_row(p, ragged, err);
    p->row++;
    return true;
}

static bool parquet_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    enum { FAR_AHEAD = 1 << 16 };
    parquet *p = (parquet *)self;
    if ((first < p->row || first > p->row + FAR_AHEAD) && !seek(p, first, err)) return false;
    while (p->row < first + count)
        if (!read_row(p, p->row < first ? NULL : out + (p->row - first) * cv_shape_count(self->shape), err))
            return false;
    return true;
}

static void parquet_close(cv_array *self)
{
    parquet *p = (parquet *)self;
    if (p->column) p->module->close(p->column);
    free(p);
}

static cv_array *parquet_open(const cv_input *input, cv_error *err)
{
    const cv_parquet_functions *module = cv_module_symbol("parquet", "cv_parquet_functions_v1", err);
    if (!module) cv_error_prefix(err, "%s is a Parquet file", input->path);
    parquet *p = module ? cv_alloc(1, sizeof *p, err) : NULL;
    if (!p) return NULL;
    p->module = module;
    p->base = (cv_array){
        .path = input->path, .format = "Parquet", .is_sequential = true, .read = parquet_read, .close = parquet_close};
    snprintf(p->name, sizeof p->name, input->key ? "column '%s'" : "its column", input->key);
    char opened[64];
    snprintf(opened, sizeof opened, "/proc/self/fd/%d", input->fd);
    p->column = module->open(opened, input->key, &p->info, p->message);
    p->base.rows = p->info.rows;
    if (p->column ? measure_first_row(p, err) : module_failed(p, err)) {
        snprintf(p->base.element, sizeof p->base.element, "%s", p->info.element);
        return &p->base;
    }
    parquet_close(&p->base);
    return NULL;
}

const cv_format_def cv_format_parquet = {.has_keys = true, .recognises = parquet_recognises, .open = parquet_open};
