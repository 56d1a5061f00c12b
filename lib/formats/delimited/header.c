/* A header is a row that is unlike those under it. */
#include "formats/delimited/header.h"

#include "base/names.h"
#include "base/text.h"
#include "formats/delimited/cell.h"

#include <stdlib.h>

enum { MOST_CLASSES = 1000 };

static bool spells(const char *cell, int64_t number)
{
    bool has_leading_zero = cell[0] == '0' && cell[1] != '\0';
    return cv_cell_is_integer(cell) && *cell != '-' && !has_leading_zero && strtoll(cell, NULL, 10) == number;
}

bool cv_header_is_column_numbers(const cv_row *row)
{
    int first = *row->cells[0] == '\0' ? 1 : 0;
    for (int column = first; column < row->count; column++)
        if (!spells(row->cells[column], column - first))
            return false;
    return true;
}

static bool column_numbers_come_again(cv_head head)
{
    for (int i = 1; i < head.count; i++)
        if (head.rows[i].count == head.rows[0].count && cv_header_is_column_numbers(&head.rows[i]))
            return true;
    return false;
}

static bool first_column_counts_by(cv_head head, int64_t step)
{
    for (int i = 0; i < head.count; i++)
        if (!spells(head.rows[i].cells[0], i * step))
            return false;
    return true;
}

/* Whether 0,1,2 belongs with the rows under it, as among one-hot labels or in a table that numbers its rows. */
static bool column_numbers_fit_in(cv_head head)
{
    if (column_numbers_come_again(head))
        return true;
    return first_column_counts_by(head, 1) || first_column_counts_by(head, head.rows[0].count);
}

/* Other programs write 0 for 0.0 too, so a lone 0 is a header only over what pandas alone would write. */
static cv_header_row judge_lone_zero(cv_head below)
{
    cv_cell_counts counts = cv_head_count_column(below, 0);
    if (counts.integers > 0)
        return CV_HAS_NO_HEADER;
    if (counts.numbers == 0)
        return counts.words > 0 ? CV_HAS_HEADER : CV_HAS_NO_HEADER;

    for (int i = 0; i < below.count; i++)
        if (cv_ends_with(below.rows[i].cells[0], ".0") || cv_ends_with(below.rows[i].cells[0], "j)"))
            return CV_HAS_HEADER;
    return counts.has_complex ? CV_HAS_NO_HEADER : CV_HEADER_UNKNOWN;
}

/* pandas writes every float with a point, so it never mixes 2 and 2.5 in a column. If it wrote a column of floats or
 * texts, the whole number on top cannot be one of them. */
static cv_header_row judge_column_numbers(cv_head head)
{
    const cv_row *top = &head.rows[0];
    cv_head below = cv_head_below(head, 1);
    if (*top->cells[0] == '\0')
        return CV_HAS_HEADER;
    if (top->count == 1)
        return judge_lone_zero(below);

    bool has_mixed_column = false;
    bool has_column_without_integers = false;
    for (int column = 0; column < top->count; column++) {
        cv_cell_counts counts = cv_head_count_column(below, column);
        int64_t others = counts.numbers - counts.integers + counts.words;
        if (others > 0 && counts.integers > 0)
            has_mixed_column = true;
        else if (others > 0)
            has_column_without_integers = true;
    }

    if (has_column_without_integers && !has_mixed_column)
        return CV_HAS_HEADER;
    bool is_chance = has_mixed_column && top->count == 2;
    return is_chance || column_numbers_fit_in(head) ? CV_HAS_NO_HEADER : CV_HEADER_UNKNOWN;
}

/* Whether a cell is such as 2+3i or -j. Whoever writes (2+3j) writes no lone j. */
static bool has_bare_complex_number(cv_head head)
{
    for (int i = 0; i < head.count; i++) {
        for (int column = 0; column < head.rows[i].count; column++) {
            const char *cell = head.rows[i].cells[column];
            cv_cell_number number;
            if (*cell == '(' || cv_cell_is_imaginary_unit(cell) || !cv_cell_parse_number(cell, &number))
                continue;
            if (cv_cell_is_complex(&number))
                return true;
        }
    }
    return false;
}

/* What one cell says of the first row. Only the first column may have an empty name, as pandas and R give their index.
 * A lone i or j is a number only in a table of complex ones. */
static cv_header_row judge_top_cell(cv_head head, int column, bool is_complex)
{
    const char *cell = cv_row_cell(&head.rows[0], column);
    bool is_empty = *cell == '\0';
    bool is_number = cv_cell_is_imaginary_unit(cell) ? is_complex : cv_cell_is_number(cell);
    if (is_number || (is_empty && column > 0))
        return CV_HAS_NO_HEADER;
    if (!is_empty && cv_cell_is_missing(cell))
        return CV_HEADER_UNKNOWN;

    /* Such as 1'234, which is to be refused and not dropped. */
    if (!is_empty && cell[strspn(cell, "0123456789+-.,'() ")] == '\0')
        return CV_HEADER_UNKNOWN;

    cv_cell_counts counts = cv_head_count_column(cv_head_below(head, 1), column);
    if (cv_cell_counts_are_numbers(&counts) || cv_cell_names_labels(cell))
        return CV_HAS_HEADER;
    return CV_HEADER_UNKNOWN;
}

/* As channels and frequencies do, they rise or fall all along the row. Any two fractions would do that. */
static bool could_numbers_be_names(const cv_row *row)
{
    int count = 0;
    int rises = 0;
    int falls = 0;
    bool are_whole = true;
    double previous = 0;
    for (int column = 0; column < row->count; column++) {
        cv_cell_number number;
        if (!cv_cell_parse_number(row->cells[column], &number) || cv_cell_is_imaginary_unit(row->cells[column]))
            continue;

        double value = cv_cell_value(&number.real);
        rises += count > 0 && value > previous;
        falls += count > 0 && value < previous;
        are_whole = are_whole && cv_cell_is_integer(row->cells[column]);
        previous = value;
        count++;
    }

    bool are_in_order = rises == count - 1 || falls == count - 1;
    return are_in_order && (are_whole || count > 2);
}

static bool is_mostly_numbers(const cv_row *row)
{
    return 2 * cv_row_count_numbers(row) >= row->count && !cv_row_names_labels(row);
}

bool cv_header_is_doubtful(const cv_row *row)
{
    enum { FEW_COLUMN_NUMBERS = 2, FEW_NUMBERS = 4 };
    if (cv_header_is_column_numbers(row))
        return *row->cells[0] != '\0' && row->count <= FEW_COLUMN_NUMBERS;
    return is_mostly_numbers(row) && cv_row_count_numbers(row) <= FEW_NUMBERS;
}

/* A word above numbers is a name, and outweighs cells that look like data, since a name can be a number. But in a row
 * that is mostly numbers, it could as well be a damaged value. */
cv_header_row cv_header_judge(cv_head head)
{
    const cv_row *top = &head.rows[0];
    int width = cv_head_width(head);
    if (top->count == width && cv_header_is_column_numbers(top))
        return judge_column_numbers(head);

    bool has_imaginary_unit = cv_row_find(top, "i") >= 0 || cv_row_find(top, "j") >= 0;
    bool is_complex = has_imaginary_unit && has_bare_complex_number(head);

    cv_header_row verdict = CV_HEADER_UNKNOWN;
    for (int column = 0; column < width; column++) {
        cv_header_row own = judge_top_cell(head, column, is_complex);
        if (own == CV_HAS_HEADER)
            return is_mostly_numbers(top) && !could_numbers_be_names(top) ? CV_HEADER_UNKNOWN : CV_HAS_HEADER;
        if (own == CV_HAS_NO_HEADER)
            verdict = CV_HAS_NO_HEADER;
    }
    return verdict;
}

/* The texts of a column, and how often each comes. */
typedef struct {
    cv_names texts;
    int64_t counts[MOST_CLASSES];
    bool are_too_many;
} classes;

static void add_class(classes *seen, const char *text)
{
    if (seen->are_too_many)
        return;

    cv_error ignored;
    int number = cv_names_add(&seen->texts, text, strlen(text), &ignored);
    if (number < 0 || number >= MOST_CLASSES)
        seen->are_too_many = true;
    else
        seen->counts[number]++;
}

static bool do_all_repeat(const classes *seen)
{
    if (seen->are_too_many || seen->texts.count == 0)
        return false;

    for (int i = 0; i < seen->texts.count; i++)
        if (seen->counts[i] == 1)
            return false;
    return true;
}

static bool share_a_cell(const cv_row *top, const cv_row *row)
{
    for (int column = 0; column < cv_min(top->count, row->count); column++)
        if (*top->cells[column] && cv_equal(top->cells[column], row->cells[column]))
            return true;
    return false;
}

/* A text that comes again is a value. Among classes that all repeat, one that comes only at the top is a name. */
static bool compare_with_rows(cv_table *table, const cv_row *top, classes *last_column, cv_header_row *verdict,
                              cv_error *err)
{
    for (;;) {
        const cv_row *row;
        if (!cv_table_next(table, &row, err))
            return false;
        if (!row)
            break;
        if (row->count == 0 || row->line == top->line)
            continue;

        if (share_a_cell(top, row)) {
            *verdict = CV_HAS_NO_HEADER;
            return true;
        }
        add_class(last_column, cv_row_cell(row, top->count - 1));
    }

    *verdict = do_all_repeat(last_column) ? CV_HAS_HEADER : CV_HEADER_UNKNOWN;
    return true;
}

bool cv_header_judge_texts(cv_table *table, const cv_row *top, cv_header_row *verdict, cv_error *err)
{
    if (!cv_table_seek(table, top->line, err))
        return false;

    classes last_column = {0};
    bool ok = compare_with_rows(table, top, &last_column, verdict, err);
    cv_names_free(&last_column.texts);
    return ok;
}
