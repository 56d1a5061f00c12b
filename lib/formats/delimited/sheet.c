/* Finds where the data of a table starts. Above it may be comments, titles, a header and units, and nothing says which.
 * What could be read in two ways is refused. */
#include "formats/delimited/sheet.h"

#include "formats/columns/selection.h"
#include "formats/delimited/cell.h"
#include "formats/delimited/header.h"

#include <inttypes.h>

enum {
    DEEPEST_HEADER = 20, /* of those that are found by a key */
    NOT_FOUND = -1,
};

/* A key that is a number may be a column's number instead, so it shows nothing. */
static bool has_name(const cv_row *row, const char *key)
{
    return key && (!cv_cell_is_number(key) || cv_cell_is_imaginary_unit(key)) && cv_row_find(row, key) >= 0;
}

static bool has_requested_name(const cv_row *row, const cv_request *request)
{
    enum { MOST_KEYS_TRIED = 8 };
    cv_selection selection = cv_selection_of(request);
    if (selection.count == 0)
        return has_name(row, request->key);

    for (int i = 0; i < cv_min(selection.count, MOST_KEYS_TRIED); i++)
        if (has_name(row, cv_selection_key(request, i)))
            return true;
    return false;
}

static int find_row_with_key(cv_head head, const cv_request *request)
{
    for (int i = 0; i < cv_min(head.count, DEEPEST_HEADER); i++)
        if (has_requested_name(&head.rows[i], request))
            return i;
    return NOT_FOUND;
}

/* Leaves `names` alone unless the comment has a name for each column. Its writer may have used another delimiter. */
static bool split_comment(cv_table *table, const char *comment, int width, cv_row *names, cv_error *err)
{
    const char delimiters[] = {table->delimiter, ',', ' '};
    cv_splitter *splitter = &table->splitter;
    for (int i = 0; i < CV_COUNT(delimiters); i++) {
        if (!cv_splitter_start(splitter, comment, delimiters[i], err))
            return false;

        bool fits = !splitter->is_in_quotes && splitter->row.count == width;
        if (fits && cv_row_count_numbers(&splitter->row) < width)
            return cv_row_copy(names, &splitter->row, &table->arena, err);
    }
    return true;
}

/* NumPy writes its header as a comment. Of several that fit, it is the one with the key, or else the last. */
static bool find_names_in_comments(cv_sheet *sheet, int width, cv_row *names, cv_error *err)
{
    cv_table *table = &sheet->table;
    for (int i = 0; i < table->comment_count; i++) {
        if (!split_comment(table, table->comments[i], width, names, err))
            return false;
        if (has_requested_name(names, &sheet->input->request))
            break;
    }
    return true;
}

static bool refuse_unclear_header(const cv_sheet *sheet, const cv_row *top, cv_error *err)
{
    const char *question = "names a column or is a value";
    if (cv_header_is_column_numbers(top))
        question = "numbers a column, as pandas does, or is a value";

    int first_text = 0;
    while (first_text < top->count && cv_cell_is_number(top->cells[first_text]))
        first_text++;
    return cv_input_refuse(sheet->input, err,
                           "cannot tell whether '%s' on line %" PRId64 " %s; say `header: true` or `header: false`",
                           top->cells[first_text < top->count ? first_text : 0], top->line, question);
}

/* Whether the first row is the header. A comment with `names` may be the header instead. */
static bool judge_first_row(cv_sheet *sheet, cv_head head, const cv_row *names, bool *is_header, cv_error *err)
{
    const cv_request *request = &sheet->input->request;
    const cv_row *top = &head.rows[0];
    bool is_numbered = cv_header_is_column_numbers(top);
    cv_header_row verdict = cv_header_judge(head);

    if (request->header == CV_HAS_HEADER) {
        *is_header = names->count == 0 || verdict == CV_HAS_HEADER;
        return true;
    }

    /* pandas writes no comments. */
    bool is_comment_the_header =
        names->count > 0 && (is_numbered || (verdict != CV_HAS_HEADER && cv_row_names_labels(names)));
    if (is_comment_the_header)
        verdict = CV_HAS_NO_HEADER;

    bool is_all_texts = cv_row_count_numbers(top) == 0;
    if (verdict == CV_HEADER_UNKNOWN && is_all_texts && !cv_header_judge_texts(&sheet->table, top, &verdict, err))
        return false;
    if (verdict == CV_HEADER_UNKNOWN)
        return refuse_unclear_header(sheet, top, err);

    *is_header = verdict == CV_HAS_HEADER;
    sheet->is_header_inferred = *is_header;
    if (*is_header && cv_header_is_doubtful(top))
        sheet->doubtful_header_line = top->line;
    return true;
}

/* The title may be the header of one column, whose values such as 2,5 have been cut in two. */
static bool check_title(const cv_sheet *sheet, cv_head data, cv_error *err)
{
    bool could_be_one_column = cv_head_width(data) == 2 && sheet->table.delimiter == ',';
    if (!could_be_one_column || sheet->header.count > 0)
        return true;
    return cv_input_refuse(sheet->input, err,
                           "line %" PRId64 " could be two columns under a title, or one with a decimal comma; save it "
                           "with decimal points, or say `header: false` for two columns",
                           data.rows[0].line);
}

static void take_header(cv_sheet *sheet, cv_head *head)
{
    sheet->header = head->rows[0];
    *head = cv_head_below(*head, 1);
}

/* Drops the titles and the header from `head`. */
static bool find_header(cv_sheet *sheet, cv_head *head, cv_error *err)
{
    const cv_request *request = &sheet->input->request;
    int row_with_key = find_row_with_key(*head, request);
    if (request->header == CV_HAS_NO_HEADER) {
        *head = cv_head_below(*head, row_with_key == NOT_FOUND ? cv_head_count_titles(*head) : row_with_key);
        return true;
    }

    cv_row names = {0};
    if (!find_names_in_comments(sheet, cv_head_width(*head), &names, err))
        return false;
    if (row_with_key != 0 && has_requested_name(&names, request)) {
        sheet->header = names;
        return true;
    }
    if (row_with_key != NOT_FOUND) {
        *head = cv_head_below(*head, row_with_key);
        take_header(sheet, head);
        return true;
    }

    int titles = cv_head_count_titles(*head);
    *head = cv_head_below(*head, titles);
    bool is_header = false;
    if (!judge_first_row(sheet, *head, &names, &is_header, err))
        return false;

    if (is_header)
        take_header(sheet, head);
    else
        sheet->header = names;
    return titles == 0 || check_title(sheet, *head, err);
}

static void drop_units(cv_sheet *sheet, cv_head *head)
{
    cv_units_row verdict = cv_head_judge_units(*head);
    if (verdict == CV_PERHAPS_UNITS)
        sheet->doubtful_units_line = head->rows[0].line;
    if (verdict != CV_NO_UNITS)
        *head = cv_head_below(*head, 1);
}

/* The data starts right after the last row that is not data, so that a missing value in its first row is seen. */
static bool find_first_line(cv_sheet *sheet, cv_head whole, cv_head data, cv_error *err)
{
    if (data.count == whole.count) {
        sheet->first_line = whole.rows[0].line;
        return true;
    }

    const cv_row *row;
    if (!cv_table_seek(&sheet->table, data.rows[-1].line, err))
        return false;
    if (!cv_table_next(&sheet->table, &row, err))
        return false;

    sheet->first_line = sheet->table.lines.number + 1;
    return true;
}

bool cv_sheet_open(cv_sheet *sheet, const cv_input *input, cv_error *err)
{
    *sheet = (cv_sheet){.input = input};
    if (!cv_table_open(&sheet->table, input, err))
        return false;

    cv_head whole;
    if (!cv_head_read(&whole, &sheet->table, err))
        return false;
    if (whole.count == 0 && input->request.skip > 0)
        return cv_input_refuse(input, err, "it has no rows after the %" PRId64 " lines that `skip` leaves out",
                               input->request.skip);
    if (whole.count == 0)
        return cv_input_refuse(input, err, "the file is empty");

    cv_head data = whole;
    if (!find_header(sheet, &data, err))
        return false;
    if (sheet->header.count > 0)
        drop_units(sheet, &data);

    sheet->columns = sheet->header.count > 0 ? sheet->header.count : cv_head_width(data);
    return find_first_line(sheet, whole, data, err);
}

void cv_sheet_close(cv_sheet *sheet)
{
    cv_table_close(&sheet->table);
}

bool cv_sheet_rewind(cv_sheet *sheet, cv_error *err)
{
    sheet->empty_rows = 0;
    sheet->has_given_row = false;
    return cv_table_seek(&sheet->table, sheet->first_line, err);
}

/* In a single column, pandas writes a missing value as "". That is a row of data, unlike an empty line. */
static bool is_empty_row(const cv_sheet *sheet, const cv_row *row)
{
    bool is_missing_value = sheet->columns == 1 && sheet->table.splitter.written_cells == 1;
    return row->count == 0 && !is_missing_value;
}

bool cv_sheet_next(cv_sheet *sheet, const cv_row **row, cv_error *err)
{
    int64_t empty_rows = 0;
    for (;;) {
        if (!cv_table_next(&sheet->table, row, err))
            return false;
        if (!*row)
            return true;
        if (!is_empty_row(sheet, *row))
            break;

        if (sheet->empty_rows + empty_rows == 0)
            sheet->first_empty_line = (*row)->line;
        empty_rows++;
    }

    if (sheet->has_given_row)
        sheet->empty_rows += empty_rows;
    sheet->has_given_row = true;

    if (sheet->header.count > 0 && (*row)->count > sheet->columns)
        return cv_input_refuse(sheet->input, err,
                               "line %" PRId64 " has %d cells, but the header names %d; is a decimal comma taken for a "
                               "delimiter? If the table starts further down, `skip` leaves out the lines above it",
                               (*row)->line, (*row)->count, sheet->columns);
    return true;
}
