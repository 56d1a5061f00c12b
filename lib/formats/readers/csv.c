/* Label lists and small tables, as spreadsheets save them. An array is one column of texts, or any columns of numbers.
 * What could be read in two ways is refused. */
#include "formats/readers/csv.h"

#include "base/spelling.h"
#include "formats/delimited/cell.h"
#include "formats/delimited/sheet.h"
#include "formats/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum { MOST_COLUMN_DIGITS = 8, THOUSANDS_GROUP = 3 };

typedef struct {
    int first, count;
} column_range;

bool cv_csv_recognises(const cv_input *input)
{
    static const char *const endings[] = {".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz", NULL};
    return cv_ends_with_any(input->name.text, endings);
}

static bool add_column_names(const cv_sheet *sheet, cv_names *keys, cv_error *err)
{
    if (!sheet->header)
        return true;

    for (int column = 0; column < sheet->columns; column++) {
        const char *name = sheet->header->cells[column];
        if (*name && cv_names_add(keys, name, strlen(name), err) < 0)
            return false;
    }
    return true;
}

static bool csv_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    cv_sheet sheet;
    bool ok = false;
    if (cv_sheet_read(&sheet, input, err))
        ok = add_column_names(&sheet, keys, err);

    cv_sheet_free(&sheet);
    return ok;
}

static bool refuse_key(const cv_sheet *sheet, const char *key, cv_error *err)
{
    if (!sheet->header)
        return cv_input_refuse(sheet->input, err,
                               "it has no header, so a key is a column's number from 0 to %d, not '%s'",
                               sheet->columns - 1, key);

    cv_spelling spelling = {.word = ""};
    for (int column = 0; column < sheet->columns; column++)
        cv_spelling_offer(&spelling, sheet->header->cells[column]);
    return cv_input_refuse(sheet->input, err, "it has no column '%s'; it has: %s", key, spelling.choices);
}

/* -1 if it is none. */
static int parse_column_number(const char *key)
{
    size_t length = strlen(key);
    if (length == 0 || length > MOST_COLUMN_DIGITS || strspn(key, DIGITS) != length)
        return -1;
    return (int)strtol(key, NULL, 10);
}

static int count_columns_named(const cv_table_row *header, const char *name)
{
    int count = 0;
    for (int column = 0; column < header->count; column++)
        if (cv_equal(header->cells[column], name))
            count++;
    return count;
}

/* A key is a column's name or, failing that, its number. */
static bool find_column(const cv_sheet *sheet, const char *key, int *column, cv_error *err)
{
    int matches = sheet->header ? count_columns_named(sheet->header, key) : 0;
    if (matches > 1)
        return cv_input_refuse(sheet->input, err, "two columns are called '%s'; give the number of one, counted from 0",
                               key);

    if (matches == 1)
        *column = cv_table_find_cell(sheet->header, key);
    else
        *column = parse_column_number(key);
    if (*column < 0 || *column >= sheet->columns)
        return refuse_key(sheet, key, err);
    return true;
}

/* Without a key, all are taken but the nameless index that pandas and R write. */
static bool choose_columns(const cv_sheet *sheet, column_range *columns, cv_error *err)
{
    const char *key = sheet->input->request.key;
    if (key) {
        columns->count = 1;
        return find_column(sheet, key, &columns->first, err);
    }

    bool has_index = sheet->header && *sheet->header->cells[0] == '\0';
    columns->first = has_index ? 1 : 0;
    columns->count = sheet->columns - columns->first;
    return true;
}

/* What the chosen cells have in them, taken together. */
typedef struct {
    bool has_complex;
    bool has_point;
    bool has_decimal_comma; /* one that cannot be grouping thousands */
    const cv_table_row *first_with_comma;
} number_survey;

/* Thousands come in groups of three, and not after a leading zero. */
static bool must_be_decimal(const char *cell, const char *comma)
{
    const char *first_digit = *cell == '-' ? cell + 1 : cell;
    return strspn(comma + 1, DIGITS) != THOUSANDS_GROUP || *first_digit == '0';
}

static bool survey_cell(number_survey *survey, const cv_table_row *row, const char *cell)
{
    cv_cell_number number;
    if (!cv_cell_parse_number(cell, &number))
        return false;

    if (number.is_complex)
        survey->has_complex = true;
    if (strchr(cell, '.'))
        survey->has_point = true;

    const char *comma = strchr(cell, ',');
    if (comma && must_be_decimal(cell, comma))
        survey->has_decimal_comma = true;
    if (comma && !survey->first_with_comma)
        survey->first_with_comma = row;
    return true;
}

static bool refuse_not_a_number(const cv_sheet *sheet, const cv_table_row *row, int column, column_range columns,
                                cv_error *err)
{
    const char *cell = cv_table_cell(row, column);
    cv_input_refuse(sheet->input, err, "line %d, column %d %s '%s', which is no number", row->line, column + 1,
                    *cell ? "has" : "is empty:", cell);
    if (columns.count > 1 && !cv_cell_is_missing(cell))
        cv_error_append(err, "; `key` picks one column");
    return false;
}

static bool survey_numbers(const cv_sheet *sheet, column_range columns, number_survey *survey, cv_error *err)
{
    for (int64_t i = 0; i < sheet->count; i++) {
        const cv_table_row *row = &sheet->rows[i];
        for (int column = columns.first; column < columns.first + columns.count; column++)
            if (!survey_cell(survey, row, cv_table_cell(row, column)))
                return refuse_not_a_number(sheet, row, column, columns, err);
    }
    return true;
}

/* A comma is taken for a decimal one only if there are no points about, and something shows that it is: a cell such as
 * 2,5, or semicolons between the cells, which spreadsheets write where commas are decimal. */
static bool check_commas(const cv_sheet *sheet, const number_survey *survey, cv_error *err)
{
    if (!survey->first_with_comma)
        return true;

    bool shows_decimal = survey->has_decimal_comma || sheet->table.delimiter == ';';
    if (!shows_decimal || survey->has_point)
        return cv_input_refuse(sheet->input, err,
                               "a comma on line %d could be decimal or could group thousands; save the numbers with "
                               "points, and without grouping",
                               survey->first_with_comma->line);
    return true;
}

static bool fill_numbers(cv_array *array, const cv_sheet *sheet, column_range columns, cv_error *err)
{
    number_survey survey = {0};
    if (!survey_numbers(sheet, columns, &survey, err))
        return false;
    if (!check_commas(sheet, &survey, err))
        return false;

    array->is_complex = survey.has_complex;
    snprintf(array->element, sizeof array->element, "%snumbers", array->is_complex ? "complex " : "");
    float *out = cv_array_hold(array, err);
    if (!out)
        return false;

    for (int64_t i = 0; i < sheet->count; i++) {
        for (int column = columns.first; column < columns.first + columns.count; column++) {
            cv_cell_number number = {0};
            cv_cell_parse_number(cv_table_cell(&sheet->rows[i], column), &number);
            *out++ = (float)number.real;
            if (array->is_complex)
                *out++ = (float)number.imaginary;
        }
    }
    return true;
}

/* Such as 1,234.5 or 1'234.5, which must not become the name of a class. */
static bool is_grouped_number(const char *cell)
{
    bool has_only_numerals = strspn(cell, DIGITS "+-., '") == strlen(cell);
    return has_only_numerals && strpbrk(cell, ".,") && !cv_cell_is_number(cell);
}

static bool fill_texts(cv_array *array, const cv_sheet *sheet, int column, cv_error *err)
{
    if (!cv_array_hold(array, err))
        return false;

    for (int64_t i = 0; i < sheet->count; i++) {
        const cv_table_row *row = &sheet->rows[i];
        const char *cell = cv_table_cell(row, column);
        if (!*cell)
            return cv_input_refuse(sheet->input, err, "line %d, column %d is empty", row->line, column + 1);
        if (is_grouped_number(cell))
            return cv_input_refuse(sheet->input, err,
                                   "line %d has '%s'; save the numbers without grouping their thousands", row->line,
                                   cell);

        if (!cv_array_set_text(array, i, cell, strlen(cell), err))
            return false;
    }
    return true;
}

static bool fill(cv_array *array, const cv_sheet *sheet, cv_error *err)
{
    column_range columns;
    if (!choose_columns(sheet, &columns, err))
        return false;

    bool is_one_column = columns.count == 1;
    cv_shape shape = {.ndim = is_one_column ? 1 : 2, .dim = {sheet->count, columns.count}};
    if (!cv_array_set_shape(array, shape, CV_LAST_AXIS_FASTEST, err))
        return false;

    if (is_one_column && !cv_sheet_holds_numbers(sheet, columns.first))
        return fill_texts(array, sheet, columns.first, err);
    return fill_numbers(array, sheet, columns, err);
}

static cv_array *csv_open(const cv_input *input, cv_error *err)
{
    cv_array *array = cv_array_create(input, sizeof *array, err);
    if (!array)
        return NULL;

    cv_sheet sheet;
    bool is_filled = false;
    if (cv_sheet_read(&sheet, input, err))
        is_filled = fill(array, &sheet, err);
    cv_sheet_free(&sheet);

    if (!is_filled) {
        cv_array_close(array);
        return NULL;
    }
    return array;
}

const cv_format_def cv_format_csv = {
    .name = "CSV",
    .listed_as = "CSV",
    .endings = {".csv"}, /* the others that it is read under promise nothing */
    .evidence = CV_TOLD_BY_VAGUE_NAME,
    .recognises = cv_csv_recognises,
    .list = csv_list,
    .open = csv_open,
    .is_slow_to_open = true,
    .opens_without_key = true,
    .takes_header_option = true,
};
