/* Parses each chosen cell, but works out no values. */
#include "formats/delimited/survey.h"

#include "formats/delimited/cell.h"
#include "formats/delimited/counts.h"

#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    THOUSANDS_GROUP = 3,
    LONGEST_PREAMBLE = 50, /* in rows, for advice */
};

typedef struct {
    cv_sheet *sheet;
    const cv_choice *choice;
    cv_sheet_survey *found;

    bool has_point;
    bool has_decimal_comma;        /* one that cannot be grouping thousands */
    int64_t first_line_with_comma; /* or 0 */

    /* A lone i is a stray word unless there are other complex numbers, without brackets. */
    bool has_bare_complex;
    bool has_lone_unit;
    cv_error first_lone_unit;

    /* A single column is known to be numbers or texts only at its end. */
    cv_cell_counts counts;
    bool has_other_cell;
    cv_error first_other_cell; /* its refusal, should the column be numbers */
} surveyor;

bool cv_sheet_check_ungrouped(const cv_sheet *sheet, const cv_row *row, const char *cell, cv_error *err)
{
    bool has_only_numerals = strspn(cell, DIGITS "+-., '") == strlen(cell);
    if (!has_only_numerals || !strpbrk(cell, ".,") || cv_cell_is_number(cell))
        return true;
    return cv_input_refuse(sheet->input, err,
                           "line %" PRId64 " has '%s'; save the numbers plainly, without grouping their thousands",
                           row->line, cell);
}

static bool refuse_not_a_number(const surveyor *s, const cv_row *row, int column, cv_error *err)
{
    const char *cell = cv_row_cell(row, column);
    if (!cv_sheet_check_ungrouped(s->sheet, row, cell, err))
        return false;

    cv_input_refuse(s->sheet->input, err, "line %" PRId64 ", column %d %s '%.200s', which is no number", row->line,
                    column + 1, *cell ? "has" : "is empty:", cell);
    if (cv_cell_is_missing(cell)) {
        cv_error_append(err, "; fill it in or remove the row");
        return false;
    }

    if (cv_choice_is_single(s->choice))
        cv_error_append(err, ", among numbers; correct it or, if they are all classes, give each a name");
    else if (s->choice->takes_all)
        cv_error_append(err, "; `key` picks one column, or a list of them");
    if (s->found->rows < LONGEST_PREAMBLE)
        cv_error_append(err, "; if the table starts further down, `skip` leaves out the lines above it");
    return false;
}

/* Thousands come in groups of three, and not after a leading zero. */
static void note_decimal_mark(surveyor *s, const cv_row *row, const cv_cell_term *term)
{
    if (!term->mark)
        return;
    if (*term->mark == '.') {
        s->has_point = true;
        return;
    }

    if (strspn(term->mark + 1, DIGITS) != THOUSANDS_GROUP || *term->digits == '0')
        s->has_decimal_comma = true;
    if (!s->first_line_with_comma)
        s->first_line_with_comma = row->line;
}

static bool survey_cell(surveyor *s, const cv_row *row, int column, cv_error *err)
{
    const char *cell = cv_row_cell(row, column);
    bool is_single = cv_choice_is_single(s->choice);
    if (is_single)
        cv_cell_counts_add(&s->counts, cell);

    cv_cell_number number;
    if (!cv_cell_parse_number(cell, &number)) {
        if (!is_single)
            return refuse_not_a_number(s, row, column, err);
        if (!s->has_other_cell)
            refuse_not_a_number(s, row, column, &s->first_other_cell);
        s->has_other_cell = true;
        return true;
    }

    if (cv_cell_is_imaginary_unit(cell) && !s->choice->selection.is_paired) {
        if (!s->has_lone_unit)
            refuse_not_a_number(s, row, column, &s->first_lone_unit);
        s->has_lone_unit = true;
    } else if (cv_cell_is_complex(&number)) {
        if (s->choice->selection.is_paired)
            return cv_input_refuse(s->sheet->input, err,
                                   "line %" PRId64 ", column %d has '%s', which is complex already, so it cannot be "
                                   "`real` or `imag`; give the column as `key`",
                                   row->line, column + 1, cell);
        s->found->is_complex = true;
        s->has_bare_complex = s->has_bare_complex || *cell != '(';
    }
    note_decimal_mark(s, row, &number.real);
    note_decimal_mark(s, row, &number.imaginary);
    return true;
}

/* Such as 7, 0,5 or -1,25e-3. */
static bool could_be_one_number(const cv_row *row)
{
    if (row->count == 0 || row->count > 2 || !cv_cell_is_integer(row->cells[0]))
        return false;

    const char *after_comma = cv_row_cell(row, 1);
    char after_digits = after_comma[strspn(after_comma, DIGITS)];
    return after_digits == '\0' || after_digits == 'e' || after_digits == 'E';
}

static bool survey_row(surveyor *s, const cv_row *row, cv_error *err)
{
    const cv_choice *choice = s->choice;
    if (choice->takes_all && row->count > s->sheet->columns)
        return cv_input_refuse(s->sheet->input, err, "line %" PRId64 " has %d cells, but the rows at the top have %d",
                               row->line, row->count, s->sheet->columns);

    for (int i = 0; i < choice->selection.count; i++) {
        int column = choice->columns[i].column;
        if (column != CV_FROM_FOLDER && !survey_cell(s, row, column, err))
            return false;
    }

    if (s->found->could_be_one_column && !could_be_one_number(row))
        s->found->could_be_one_column = false;
    s->found->rows++;
    return true;
}

/* A header, `header: false`, sep=, or a key for the second column each say that there are two. */
static bool is_comma_in_doubt(const cv_sheet *sheet, const cv_choice *choice)
{
    if (sheet->table.delimiter != ',' || sheet->table.is_delimiter_stated || sheet->columns != 2)
        return false;
    if (sheet->header.count > 0 || sheet->input->request.header != CV_HEADER_UNKNOWN)
        return false;
    return choice->takes_all || (cv_choice_is_single(choice) && choice->columns[0].column == 0);
}

/* A comma is taken for a decimal one only if there are no points about, and something shows that it is: a cell such as
 * 2,5, or semicolons between the cells, which spreadsheets write where commas are decimal. */
static bool check_commas(const surveyor *s, cv_error *err)
{
    if (!s->first_line_with_comma)
        return true;

    bool shows_decimal = s->has_decimal_comma || s->sheet->table.delimiter == ';';
    if (!shows_decimal || s->has_point)
        return cv_input_refuse(s->sheet->input, err,
                               "a comma on line %" PRId64 " could be decimal or could group thousands; save the "
                               "numbers with points, and without grouping",
                               s->first_line_with_comma);
    return true;
}

static bool conclude(const surveyor *s, cv_error *err)
{
    cv_sheet_survey *found = s->found;
    found->is_text = cv_choice_is_single(s->choice) && found->rows > 0 && !cv_cell_counts_are_numbers(&s->counts);
    if (found->is_text) {
        found->is_complex = false;
        return true;
    }

    if (s->has_other_cell) {
        *err = s->first_other_cell;
        return false;
    }
    if (s->has_lone_unit && !s->has_bare_complex) {
        *err = s->first_lone_unit;
        return false;
    }
    return check_commas(s, err);
}

bool cv_sheet_survey_take(cv_sheet_survey *survey, cv_sheet *sheet, const cv_choice *choice, cv_error *err)
{
    *survey = (cv_sheet_survey){
        .is_complex = choice->selection.is_paired,
        .could_be_one_column = is_comma_in_doubt(sheet, choice),
    };
    if (!cv_sheet_rewind(sheet, err))
        return false;

    surveyor s = {.sheet = sheet, .choice = choice, .found = survey};
    for (;;) {
        const cv_row *row;
        if (!cv_sheet_next(sheet, &row, err))
            return false;
        if (!row)
            return conclude(&s, err);
        if (!survey_row(&s, row, err))
            return false;
    }
}
