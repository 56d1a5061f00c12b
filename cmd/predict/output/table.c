#include "predict/output/table.h"

#include "base/csv.h"
#include "run/setup/splits.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    cv_writer base;
    const cv_output *file;
    cv_csv_contents contents;

    json_t *class_names;
    double *probabilities;

    const float *labels; /* of the next item */
    int64_t written;     /* items */

    /* Lines gather in memory, and are written together. */
    FILE *lines;
    char *text;
    size_t size;
    bool is_in_a_line;
} table;

/* Cells */

static void begin_cell(table *t)
{
    if (t->is_in_a_line)
        fputc(',', t->lines);
    t->is_in_a_line = true;
}

static void end_line(table *t)
{
    fputc('\n', t->lines);
    t->is_in_a_line = false;
}

static void print_integer(table *t, int64_t number)
{
    begin_cell(t);
    fprintf(t->lines, "%" PRId64, number);
}

/* One cell that holds both texts. */
static void print_text(table *t, const char *prefix, const char *text)
{
    begin_cell(t);
    cv_csv_print_text(t->lines, prefix, text);
}

/* Nine digits give a float32 back exactly. */
static void print_numbers(table *t, const float *numbers, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        begin_cell(t);
        fprintf(t->lines, "%.9g", numbers[i]);
    }
}

/* Such as NAME; NAME_0, NAME_1; or NAME_real, NAME_imag. */
static void name_numbers(table *t, const char *name, cv_shape shape, bool is_complex)
{
    int64_t count = cv_shape_count(shape);
    for (int64_t i = 0; i < count; i++) {
        cv_short_text element;
        snprintf(element.text, sizeof element.text, count > 1 ? "%s_%" PRId64 : "%s", name, i);
        print_text(t, element.text, is_complex ? "_real" : "");
        if (is_complex)
            print_text(t, element.text, "_imag");
    }
}

/* Classes */

static int64_t class_count(const table *t)
{
    return cv_scoring_classes(t->contents.scoring);
}

static const char *class_name(const table *t, int64_t k)
{
    return json_string_value(json_array_get(t->class_names, k));
}

static void print_scores(table *t, const float *item)
{
    print_text(t, "", class_name(t, cv_scoring_best(t->contents.scoring, item)));

    cv_scoring_probabilities(t->contents.scoring, item, t->probabilities);
    for (int64_t k = 0; k < class_count(t); k++) {
        begin_cell(t);
        fprintf(t->lines, "%.6g", t->probabilities[k]);
    }
}

/* Labels */

static int64_t label_floats(const table *t)
{
    return cv_type_floats(t->contents.label);
}

/* By its number, or as a share for each class. */
static bool label_is_a_class(const table *t)
{
    if (t->contents.scoring.count == 0 || t->contents.label->dtype != CV_F32)
        return false;
    if (t->contents.scoring.is_binary)
        return t->contents.scoring.count == 1 && label_floats(t) == 1;
    return label_floats(t) == 1 || label_floats(t) == t->contents.scoring.count;
}

/* A number that is no class's, such as one that the loss ignores, leaves the cell empty. */
static void print_class_of_label(table *t, const float *label)
{
    float number = label_floats(t) > 1 ? (float)cv_scoring_best(t->contents.scoring, label) : roundf(label[0]);
    bool is_a_class = number >= 0 && number < (float)class_count(t);
    print_text(t, "", is_a_class ? class_name(t, (int64_t)number) : "");
}

static void print_label(table *t)
{
    if (label_is_a_class(t))
        print_class_of_label(t, t->labels);
    else
        print_numbers(t, t->labels, label_floats(t));
    t->labels += label_floats(t);
}

/* Where an item is from */

static bool names_files(const table *t)
{
    const cv_split *split = t->contents.split;
    return split && split->sources[CV_X].file_count > 1 && !t->contents.is_of_one_file;
}

static bool is_of_a_scene(const table *t)
{
    const cv_split *split = t->contents.split;
    return split ? cv_cut_is_of_scenes(&split->sources[CV_X].cut) : t->contents.plan.outer.ndim == 2;
}

/* Among all the rows of the split's files. */
static int64_t row_of_next_sample(const table *t)
{
    return cv_split_row(t->contents.split, t->contents.first_sample + t->written);
}

static void print_sample(table *t)
{
    const cv_source *x = &t->contents.split->sources[CV_X];
    int64_t row = row_of_next_sample(t);
    if (t->contents.is_of_one_file)
        print_integer(t, row - x->first_rows[cv_source_file_holding(x, row)]);
    else
        print_integer(t, row);

    if (names_files(t))
        print_text(t, "", x->paths[cv_source_file_holding(x, row)]);
}

static void print_place_in_scene(table *t)
{
    if (!t->contents.split) {
        print_integer(t, t->written / t->contents.plan.outer.dim[1]);
        print_integer(t, t->written % t->contents.plan.outer.dim[1]);
        return;
    }

    const cv_source *x = &t->contents.split->sources[CV_X];
    int file = cv_source_file_holding(x, row_of_next_sample(t));
    int64_t piece = row_of_next_sample(t) - x->first_rows[file];
    bool are_tiles = x->cut.way == CV_BY_TILE;
    print_integer(t, piece / x->grids[file].width * (are_tiles ? x->cut.hop[0] : 1));
    print_integer(t, piece % x->grids[file].width * (are_tiles ? x->cut.hop[1] : 1));
}

/* Lines */

static void print_header(table *t)
{
    const cv_csv_contents *contents = &t->contents;
    if (contents->split)
        print_text(t, "", "sample");
    if (names_files(t))
        print_text(t, "", "file");

    if (t->contents.scoring.count > 0)
        print_text(t, "", "class");
    else
        name_numbers(t, "output", contents->plan.item, contents->plan.is_complex);
    for (int64_t k = 0; k < class_count(t); k++)
        print_text(t, "p_", class_name(t, k));

    if (contents->label && label_is_a_class(t))
        print_text(t, "", "label");
    else if (contents->label)
        name_numbers(t, "label", contents->label->shape, contents->label->dtype == CV_C64);
    if (contents->split && contents->split->groups)
        print_text(t, "", "group");

    if (is_of_a_scene(t)) {
        print_text(t, "", "row");
        print_text(t, "", "column");
    }
    end_line(t);
}

static void print_item(table *t, const float *item)
{
    const cv_split *split = t->contents.split;
    if (split)
        print_sample(t);

    if (t->contents.scoring.count > 0)
        print_scores(t, item);
    else
        print_numbers(t, item, cv_plan_item_floats(&t->contents.plan));

    if (t->contents.label)
        print_label(t);
    if (split && split->groups)
        print_text(t, "", split->group_names[split->groups[row_of_next_sample(t)]]);
    if (is_of_a_scene(t))
        print_place_in_scene(t);

    end_line(t);
    t->written++;
}

static bool write_lines(table *t, cv_error *err)
{
    if (fflush(t->lines) != 0 || ferror(t->lines))
        return cv_fail(err, "out of memory");

    bool ok = cv_output_write(t->file, t->text, t->size, err);
    fseek(t->lines, 0, SEEK_SET);
    return ok;
}

static bool add_items(cv_writer *self, const float *items, int64_t count, cv_error *err)
{
    table *t = (table *)self;
    for (int64_t i = 0; i < count; i++)
        print_item(t, items + i * cv_plan_item_floats(&t->contents.plan));
    return write_lines(t, err);
}

static bool close_table(cv_writer *self, bool is_whole, cv_error *err)
{
    table *t = (table *)self;
    if (t->lines)
        fclose(t->lines);
    free(t->text);
    free(t->probabilities);
    json_decref(t->class_names);
    free(t);
    return is_whole;
}

static bool start(table *t, cv_error *err)
{
    t->class_names = cv_experiment_class_names(t->contents.e, class_count(t));
    t->probabilities = cv_alloc(class_count(t), sizeof(double), err);
    t->lines = open_memstream(&t->text, &t->size);
    if (!t->probabilities || !t->lines)
        return cv_fail(err, "out of memory");

    print_header(t);
    return write_lines(t, err);
}

cv_writer *cv_csv_writer_open(const cv_output *file, const cv_csv_contents *contents, cv_error *err)
{
    table *t = cv_alloc(1, sizeof *t, err);
    if (!t)
        return NULL;

    *t = (table){.base = {.add = add_items, .close = close_table}, .file = file, .contents = *contents};
    if (!start(t, err)) {
        close_table(&t->base, false, err);
        return NULL;
    }
    return &t->base;
}

void cv_csv_writer_give_labels(cv_writer *self, const float *labels)
{
    ((table *)self)->labels = labels;
}
