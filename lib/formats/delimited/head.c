/* Keeps the first rows, and finds those that are neither a header nor data. */
#include "formats/delimited/head.h"

#include "base/text.h"
#include "formats/delimited/cell.h"

enum {
    MOST_ROWS = 128,
    FEWEST_ROWS = 4,
    ENOUGH_BYTES = 1 << 20,
    MOST_TITLES = 20,
};

bool cv_head_read(cv_head *head, cv_table *table, cv_error *err)
{
    cv_row *rows = cv_arena_alloc(&table->arena, MOST_ROWS, sizeof *rows, err);
    if (!rows)
        return false;
    *head = (cv_head){.rows = rows};

    size_t bytes = 0;
    while (head->count < MOST_ROWS && (head->count < FEWEST_ROWS || bytes < ENOUGH_BYTES)) {
        const cv_row *row;
        if (!cv_table_next(table, &row, err))
            return false;
        if (!row)
            break;
        if (row->count == 0)
            continue;

        if (!cv_row_copy(&rows[head->count], row, &table->arena, err))
            return false;
        head->count++;
        bytes += table->splitter.row_bytes;
    }
    return true;
}

int cv_head_width(cv_head head)
{
    int width = 0;
    for (int i = 0; i < head.count; i++)
        width = (int)cv_max(width, head.rows[i].count);
    return width;
}

cv_cell_counts cv_head_count_column(cv_head head, int column)
{
    cv_cell_counts counts = {0};
    for (int i = 0; i < head.count; i++)
        cv_cell_counts_add(&counts, cv_row_cell(&head.rows[i], column));
    return counts;
}

static bool holds_only_numbers(cv_head head, int column)
{
    cv_cell_counts counts = cv_head_count_column(head, column);
    return counts.numbers > 0 && counts.words == 0;
}

static bool starts_with_text(const cv_row *row)
{
    return !cv_cell_is_number(row->cells[0]) || cv_cell_is_imaginary_unit(row->cells[0]);
}

/* In a single column, two texts above the numbers could also be a name and a stray value. So the first must be unlike a
 * name, by having several words or standing apart, or the second must be a name for certain. */
static bool has_title_above_name(cv_head head)
{
    if (head.count <= 2)
        return false;

    const cv_row *title = &head.rows[0];
    const cv_row *name = &head.rows[1];
    if (!starts_with_text(title) || !starts_with_text(name) || cv_cell_is_missing(name->cells[0]))
        return false;

    bool looks_like_title = strchr(title->cells[0], ' ') || name->line > title->line + 1;
    bool has_unit = cv_cell_is_word(name->cells[0]) && strpbrk(name->cells[0], "([");
    bool is_surely_name = has_unit || cv_row_names_labels(name);
    if (!is_surely_name && (!looks_like_title || cv_row_names_labels(title)))
        return false;
    return holds_only_numbers(cv_head_below(head, 2), 0);
}

/* Notes such as Gain,20 are known by what follows them: a wider row with no number, and then one with numbers. */
static int count_notes_above_header(cv_head head, int width)
{
    int notes = 0;
    while (head.rows[notes].count < width && starts_with_text(&head.rows[notes]))
        notes++;

    cv_head rest = cv_head_below(head, notes);
    if (rest.count < 2 || rest.rows[0].count < width || cv_row_count_numbers(&rest.rows[0]) > 0)
        return 0;

    for (int column = 0; column < width; column++) {
        bool is_named = !cv_cell_is_missing(rest.rows[0].cells[column]);
        bool is_an_index = column == 0 && *rest.rows[0].cells[0] == '\0';
        if (!is_named && !is_an_index)
            return 0;
    }
    return cv_row_count_numbers(&rest.rows[rest.count - 1]) > 0 ? notes : 0;
}

int cv_head_count_titles(cv_head head)
{
    int width = cv_head_width(head);
    if (width == 1)
        return has_title_above_name(head) ? 1 : 0;

    int notes = count_notes_above_header(head, width);
    if (notes > 0)
        return notes;

    /* A lone text above wider rows. */
    int most = (int)cv_min(head.count, MOST_TITLES) - 1;
    int titles = 0;
    while (titles < most && head.rows[titles].count == 1 && starts_with_text(&head.rows[titles]))
        titles++;
    return titles;
}

/* A dash stands for no unit, but also for no value. */
static bool is_all_dashes(const cv_row *row)
{
    for (int column = 0; column < row->count; column++)
        if (!cv_equal(row->cells[column], "-"))
            return false;
    return row->count > 1;
}

/* One bare word could be a stray value, even if it is a known unit such as A. So could several that are not known. */
cv_units_row cv_head_judge_units(cv_head head)
{
    if (head.count < 2)
        return CV_NO_UNITS;
    if (is_all_dashes(&head.rows[0]))
        return CV_PERHAPS_UNITS;

    int units = 0;
    int other_words = 0;
    bool has_brackets = false;
    for (int column = 0; column < head.rows[0].count; column++) {
        const char *cell = head.rows[0].cells[column];
        bool has_no_unit = *cell == '\0' || cv_equal(cell, "-");
        if (has_no_unit || !holds_only_numbers(cv_head_below(head, 1), column))
            continue;

        if (cv_cell_is_unit(cell)) {
            units++;
            has_brackets = has_brackets || *cell == '(' || *cell == '[';
        } else if (cv_cell_is_word(cell)) {
            other_words++;
        } else {
            return CV_NO_UNITS;
        }
    }

    if (other_words == 0 && (units > 1 || has_brackets))
        return CV_UNITS;
    return units > 0 || other_words > 1 ? CV_PERHAPS_UNITS : CV_NO_UNITS;
}
