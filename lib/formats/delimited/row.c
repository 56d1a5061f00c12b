/* Searching and copying rows. */
#include "formats/delimited/row.h"

#include "base/text.h"
#include "formats/delimited/cell.h"

int cv_row_find(const cv_row *row, const char *text)
{
    for (int column = 0; column < row->count; column++)
        if (cv_equal(row->cells[column], text))
            return column;
    return -1;
}

int cv_row_count_numbers(const cv_row *row)
{
    int numbers = 0;
    for (int column = 0; column < row->count; column++)
        if (cv_cell_is_number(row->cells[column]) && !cv_cell_is_imaginary_unit(row->cells[column]))
            numbers++;
    return numbers;
}

bool cv_row_names_labels(const cv_row *row)
{
    for (int column = 0; column < row->count; column++)
        if (cv_cell_names_labels(row->cells[column]))
            return true;
    return false;
}

bool cv_row_copy(cv_row *copy, const cv_row *row, cv_arena *arena, cv_error *err)
{
    size_t bytes = 0;
    for (int column = 0; column < row->count; column++)
        bytes += strlen(row->cells[column]) + 1;

    char *text = cv_arena_alloc(arena, bytes, 1, err);
    const char **cells = cv_arena_alloc(arena, row->count, sizeof(char *), err);
    if (!text || !cells)
        return false;

    for (int column = 0; column < row->count; column++) {
        cells[column] = text;
        text = stpcpy(text, row->cells[column]) + 1;
    }
    *copy = (cv_row){.cells = cells, .count = row->count, .line = row->line};
    return true;
}
