/* Finds where the data of a table starts. Above it may be titles, and then a header, and nothing says which. What could
 * be read in two ways is refused. */
#include "formats/delimited/sheet.h"

#include "base/names.h"
#include "formats/delimited/cell.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_FILE = 64 << 20,
    MOST_TITLES = 20,
    MOST_CLASSES = 1000,
    NOT_FOUND = -1,
};

static bool holds_numbers_from(const cv_sheet *sheet, int64_t first_row, int column)
{
    bool has_number = false;
    for (int64_t i = first_row; i < sheet->count; i++) {
        const char *cell = cv_table_cell(&sheet->rows[i], column);
        if (cv_cell_is_number(cell))
            has_number = true;
        else if (!cv_cell_is_missing(cell))
            return false;
    }
    return has_number;
}

bool cv_sheet_holds_numbers(const cv_sheet *sheet, int column)
{
    return holds_numbers_from(sheet, 0, column);
}

/* False if there are too many different texts. */
static bool count_texts_below_top(const cv_sheet *sheet, int column, cv_names *texts, int *counts)
{
    cv_error ignored;
    for (int64_t i = 1; i < sheet->count; i++) {
        const char *cell = cv_table_cell(&sheet->rows[i], column);
        int number = cv_names_add(texts, cell, strlen(cell), &ignored);
        if (number < 0 || number >= MOST_CLASSES)
            return false;
        counts[number]++;
    }
    return true;
}

/* Whether, below the first row, each text of the last column comes more than once. */
static bool ends_in_classes(const cv_sheet *sheet)
{
    int counts[MOST_CLASSES] = {0};
    cv_names texts = {0};
    bool is_counted = count_texts_below_top(sheet, sheet->columns - 1, &texts, counts);
    int class_count = texts.count;
    cv_names_free(&texts);
    if (!is_counted || class_count == 0)
        return false;

    for (int i = 0; i < class_count; i++)
        if (counts[i] == 1)
            return false;
    return true;
}

static bool top_cell_comes_again(const cv_sheet *sheet, int column)
{
    const char *top = cv_table_cell(&sheet->rows[0], column);
    for (int64_t i = 1; i < sheet->count; i++)
        if (cv_equal(top, cv_table_cell(&sheet->rows[i], column)))
            return true;
    return false;
}

/* What one cell says of the first row. Only the first column may have an empty name, as pandas and R give their index.
 */
static cv_header_row judge_top_cell(const cv_sheet *sheet, int column)
{
    const char *cell = cv_table_cell(&sheet->rows[0], column);
    bool is_empty = *cell == '\0';
    if (cv_cell_is_number(cell) || (is_empty && column > 0))
        return CV_HAS_NO_HEADER;
    if (!is_empty && cv_cell_is_missing(cell))
        return CV_HEADER_UNKNOWN;

    if (holds_numbers_from(sheet, 1, column) || cv_cell_names_labels(cell))
        return CV_HAS_HEADER;
    if (top_cell_comes_again(sheet, column))
        return CV_HAS_NO_HEADER;
    return CV_HEADER_UNKNOWN;
}

/* One cell that must be a name outweighs any that look like data, since a name can be a number. */
static cv_header_row judge_first_row(const cv_sheet *sheet)
{
    bool looks_like_data = false;
    for (int column = 0; column < sheet->columns; column++) {
        cv_header_row verdict = judge_top_cell(sheet, column);
        if (verdict == CV_HAS_HEADER)
            return CV_HAS_HEADER;
        if (verdict == CV_HAS_NO_HEADER)
            looks_like_data = true;
    }
    if (looks_like_data)
        return CV_HAS_NO_HEADER;

    /* Among classes that all repeat, a text that comes only at the top is a name. */
    return ends_in_classes(sheet) ? CV_HAS_HEADER : CV_HEADER_UNKNOWN;
}

/* A row near the top that has the key is the header. A key that is a number may be a column's number instead. */
static int64_t find_row_with_key(const cv_sheet *sheet)
{
    const char *key = sheet->input->request.key;
    if (!key || cv_cell_is_number(key))
        return NOT_FOUND;

    for (int64_t i = 0; i < cv_min(sheet->count, MOST_TITLES); i++)
        if (cv_table_find_cell(&sheet->rows[i], key) >= 0)
            return i;
    return NOT_FOUND;
}

static bool is_lone_text(const cv_table_row *row)
{
    return row->count == 1 && !cv_cell_is_number(row->cells[0]);
}

/* In a single column, a title shows only as a second text above the numbers. */
static bool has_title_above_name(const cv_sheet *sheet)
{
    if (sheet->count <= 2)
        return false;

    const cv_table_row *title = &sheet->rows[0];
    const cv_table_row *name = &sheet->rows[1];
    if (!is_lone_text(title) || !is_lone_text(name) || cv_cell_is_missing(name->cells[0]))
        return false;
    return holds_numbers_from(sheet, 2, 0);
}

/* A title is a lone text above wider rows. */
static int64_t count_titles(const cv_sheet *sheet)
{
    if (sheet->columns == 1)
        return has_title_above_name(sheet) ? 1 : 0;

    int64_t most = cv_min(sheet->count, MOST_TITLES) - 1;
    int64_t titles = 0;
    while (titles < most && is_lone_text(&sheet->rows[titles]))
        titles++;
    return titles;
}

static void drop_rows(cv_sheet *sheet, int64_t count)
{
    sheet->rows += count;
    sheet->count -= count;
}

static bool take_header(cv_sheet *sheet, cv_error *err)
{
    sheet->header = &sheet->rows[0];
    sheet->columns = sheet->header->count;
    drop_rows(sheet, 1);

    for (int64_t i = 0; i < sheet->count; i++) {
        const cv_table_row *row = &sheet->rows[i];
        if (row->count > sheet->columns)
            return cv_input_refuse(
                sheet->input, err,
                "line %d has %d cells, but the header names %d; is a decimal comma taken for a delimiter?", row->line,
                row->count, sheet->columns);
    }
    return true;
}

/* Takes the header, if the user has not said whether there is one. */
static bool infer_header(cv_sheet *sheet, bool has_titles, cv_error *err)
{
    const cv_table_row *first = &sheet->rows[0];
    cv_header_row verdict = judge_first_row(sheet);
    if (verdict == CV_HAS_HEADER)
        return take_header(sheet, err);
    if (verdict == CV_HEADER_UNKNOWN)
        return cv_input_refuse(
            sheet->input, err,
            "cannot tell whether '%s' on line %d names a column or is a value; say `header: true` or `header: false`",
            first->cells[0], first->line);

    /* The title may be the header of one column, whose values such as 2,5 have been cut in two. */
    if (has_titles && sheet->columns == 2 && sheet->table.delimiter == ',')
        return cv_input_refuse(sheet->input, err,
                               "line %d could be two columns under a title, or one with a decimal comma; save it with "
                               "decimal points, or say `header: false` for two columns",
                               first->line);
    return true;
}

static bool find_data(cv_sheet *sheet, cv_error *err)
{
    int64_t row_with_key = find_row_with_key(sheet);
    bool has_key = row_with_key != NOT_FOUND;
    int64_t titles = has_key ? row_with_key : count_titles(sheet);
    drop_rows(sheet, titles);

    cv_header_row requested = sheet->input->request.header;
    if (requested == CV_HAS_NO_HEADER)
        return true;
    if (requested == CV_HAS_HEADER || has_key)
        return take_header(sheet, err);
    return infer_header(sheet, titles > 0, err);
}

bool cv_sheet_read(cv_sheet *sheet, const cv_input *input, cv_error *err)
{
    *sheet = (cv_sheet){.input = input};
    sheet->text = cv_input_text(input, 0, input->size, LARGEST_FILE, err);
    if (!sheet->text)
        return false;
    if (!cv_table_split(&sheet->table, sheet->text, err)) {
        cv_error_prefix(err, "%s", input->path);
        return false;
    }
    if (sheet->table.count == 0)
        return cv_input_refuse(input, err, "the file is empty");

    sheet->rows = sheet->table.rows;
    sheet->count = sheet->table.count;
    for (int64_t i = 0; i < sheet->count; i++)
        sheet->columns = (int)cv_max(sheet->columns, sheet->rows[i].count);
    return find_data(sheet, err);
}

void cv_sheet_free(cv_sheet *sheet)
{
    cv_arena_free(&sheet->table.arena);
    free(sheet->text);
}
