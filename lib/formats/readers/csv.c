/* Tables of text, as spreadsheets, instruments and scripts save them. An array is one column of texts, or any columns
 * of numbers. The file is gone through once to survey it and once to read it, and is never held. */
#include "formats/readers/csv.h"

#include "formats/columns/partition.h"
#include "formats/delimited/cell.h"
#include "formats/delimited/header.h"
#include "formats/delimited/survey.h"
#include "formats/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { PIECE_ELEMENTS = 1 << 14 };

typedef struct {
    cv_array base;
    cv_input input; /* with the descriptor of the array's watch */
    cv_sheet sheet;
    cv_choice choice;
    int64_t next_row; /* or INT64_MAX if the sheet has to be rewound */
} csv_array;

bool cv_csv_recognises(const cv_input *input)
{
    static const char *const endings[] = {".csv", ".tsv", ".txt", NULL};
    return cv_ends_with_any(input->name.text, endings);
}

/* A table whose columns are only numbered is one array. */
static bool add_column_names(const cv_sheet *sheet, cv_names *keys, cv_error *err)
{
    const cv_row *header = &sheet->header;
    if (header->count == 0 || cv_header_is_column_numbers(header))
        return true;

    for (int column = 0; column < header->count; column++) {
        const char *name = header->cells[column];
        if (*name && cv_names_add(keys, name, strlen(name), err) < 0)
            return false;
    }
    return cv_partition_list(sheet->input->path, keys, err);
}

static bool csv_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    cv_sheet sheet;
    bool ok = false;
    if (cv_sheet_open(&sheet, input, err))
        ok = add_column_names(&sheet, keys, err);

    cv_sheet_close(&sheet);
    return ok;
}

/* The survey has seen this row, so it is missing only from a file that has changed. */
static const cv_row *next_row(csv_array *c, cv_error *err)
{
    const cv_row *row;
    if (!cv_sheet_next(&c->sheet, &row, err))
        return NULL;
    if (!row)
        cv_refuse(err, CV_CHANGED, c->base.path);

    c->next_row++;
    return row;
}

static bool seek_row(csv_array *c, int64_t row, cv_error *err)
{
    if (row < c->next_row) {
        if (!cv_sheet_rewind(&c->sheet, err))
            return false;
        c->next_row = 0;
    }

    while (c->next_row < row)
        if (!next_row(c, err))
            return false;
    return true;
}

/* False if the cell is no number. */
static bool read_cell(const cv_row *row, cv_chosen_column chosen, float *real, float *imaginary)
{
    *real = chosen.value;
    *imaginary = 0;
    if (chosen.column == CV_FROM_FOLDER)
        return true;

    cv_cell_number number;
    if (!cv_cell_parse_number(cv_row_cell(row, chosen.column), &number))
        return false;

    *real = (float)cv_cell_value(&number.real);
    *imaginary = (float)cv_cell_value(&number.imaginary);
    return true;
}

static bool read_numbers(const csv_array *c, const cv_row *row, float *out)
{
    const cv_choice *choice = &c->choice;
    int width = choice->selection.width;
    for (int i = 0; i < width; i++) {
        float real;
        float imaginary;
        if (!read_cell(row, choice->columns[i], &real, &imaginary))
            return false;

        float unused;
        if (choice->selection.is_paired && !read_cell(row, choice->columns[width + i], &imaginary, &unused))
            return false;

        *out++ = real;
        if (c->base.is_complex)
            *out++ = imaginary;
    }
    return true;
}

/* It is asked for whole rows, since a piece is. */
static bool csv_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    csv_array *c = (csv_array *)self;
    int64_t width = c->choice.selection.width;
    if (!seek_row(c, first / width, err))
        return false;

    for (int64_t done = 0; done < count; done += width) {
        const cv_row *row = next_row(c, err);
        if (!row)
            return false;
        if (!read_numbers(c, row, out + done * cv_array_floats_per_element(self)))
            return cv_refuse(err, CV_CHANGED, self->path);
    }
    return true;
}

static bool check_text(const cv_sheet *sheet, const cv_row *row, int column, cv_error *err)
{
    const char *cell = cv_row_cell(row, column);
    if (!*cell)
        return cv_input_refuse(sheet->input, err, "line %" PRId64 ", column %d is empty", row->line, column + 1);

    if (sheet->is_header_inferred && cv_equal(cell, sheet->header.cells[column]))
        return cv_input_refuse(sheet->input, err,
                               "'%s' heads a column on line %" PRId64 ", but is a value on line %" PRId64
                               "; say `header: true` or `header: false`",
                               cell, sheet->header.line, row->line);
    return cv_sheet_check_ungrouped(sheet, row, cell, err);
}

static bool hold_texts(csv_array *c, cv_error *err)
{
    cv_array *array = &c->base;
    if (!cv_array_hold(array, err))
        return false;
    if (!seek_row(c, 0, err))
        return false;

    int column = c->choice.columns[0].column;
    for (int64_t i = 0; i < array->shape.dim[0]; i++) {
        const cv_row *row = next_row(c, err);
        if (!row)
            return false;
        if (!check_text(&c->sheet, row, column, err))
            return false;

        const char *cell = cv_row_cell(row, column);
        if (!cv_array_set_text(array, i, cell, strlen(cell), err))
            return false;
    }
    return true;
}

static void warn_of_doubts(cv_array *array, const cv_sheet *sheet, const cv_sheet_survey *survey)
{
    if (survey->could_be_one_column)
        cv_array_warn(array, "its commas are taken to separate two columns (`header: false` confirms that); if they "
                             "are decimal commas, save it with points or put sep=; on its first line");
    if (sheet->doubtful_header_line)
        cv_array_warn(array,
                      "line %" PRId64 " is taken for a header, though it has numbers; `header: false` keeps it as data",
                      sheet->doubtful_header_line);
    if (sheet->doubtful_units_line)
        cv_array_warn(array, "line %" PRId64 " has no numbers, and is left out as a row of units",
                      sheet->doubtful_units_line);

    if (sheet->empty_rows == 1)
        cv_array_warn(array, "line %" PRId64 " is an empty row among the data, and is left out",
                      sheet->first_empty_line);
    if (sheet->empty_rows > 1)
        cv_array_warn(array, "%" PRId64 " empty rows among the data are left out, the first on line %" PRId64,
                      sheet->empty_rows, sheet->first_empty_line);
}

static bool survey_file(csv_array *c, const cv_input *input, cv_sheet_survey *survey, cv_error *err)
{
    if (!cv_input_watch(input, &c->base.watch, err))
        return false;
    c->input = *input;
    c->input.fd = c->base.watch.fd;

    if (!cv_sheet_open(&c->sheet, &c->input, err))
        return false;
    if (!cv_choice_make(&c->choice, &c->sheet, &c->base.arena, err))
        return false;

    c->next_row = INT64_MAX;
    return cv_sheet_survey_take(survey, &c->sheet, &c->choice, err);
}

static bool describe(csv_array *c, const cv_sheet_survey *survey, cv_error *err)
{
    cv_array *array = &c->base;
    cv_selection selection = c->choice.selection;
    cv_shape shape = {.ndim = selection.adds_axis ? 2 : 1, .dim = {survey->rows, selection.width}};
    if (!cv_array_set_shape(array, shape, CV_LAST_AXIS_FASTEST, err))
        return false;

    warn_of_doubts(array, &c->sheet, survey);
    if (survey->is_text)
        return hold_texts(c, err);

    array->is_complex = survey->is_complex;
    array->piece = cv_round_up(PIECE_ELEMENTS, selection.width);
    snprintf(array->element, sizeof array->element, "%snumbers", array->is_complex ? "complex " : "");
    return true;
}

static void csv_close(cv_array *self)
{
    cv_sheet_close(&((csv_array *)self)->sheet);
}

static cv_array *csv_open(const cv_input *input, cv_error *err)
{
    csv_array *c = cv_array_create(input, sizeof *c, err);
    if (!c)
        return NULL;
    c->base.read = csv_read;
    c->base.close = csv_close;

    cv_sheet_survey survey;
    if (!survey_file(c, input, &survey, err))
        goto failed;

    if (cv_choice_is_single(&c->choice) && c->choice.columns[0].column == CV_FROM_FOLDER) {
        cv_array_close(&c->base);
        return cv_partition_open(input, input->request.key, survey.rows, err);
    }
    if (!describe(c, &survey, err))
        goto failed;
    return &c->base;

failed:
    cv_array_close(&c->base);
    return NULL;
}

const cv_format_def cv_format_csv = {
    .name = "CSV",
    .listed_as = "CSV",
    .endings = {".csv"}, /* the others that it is read under promise nothing */
    .evidence = CV_TOLD_BY_VAGUE_NAME,
    .recognises = cv_csv_recognises,
    .list = csv_list,
    .open = csv_open,
    .is_table = true,
    .is_never_streamed = true,
    .is_slow_to_open = true,
    .opens_without_key = true,
    .takes_header_option = true,
};
