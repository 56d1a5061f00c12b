/* Looks at the top of a text for its delimiter and its comments, and then makes rows of its lines. */
#include "formats/delimited/table.h"

#include "base/text.h"
#include "formats/delimited/delimiter.h"

#include <inttypes.h>
#include <string.h>

#define EXCEL_HINT "sep="

enum {
    MOST_COMMENTS = 32,
    MOST_VOTING_LINES = 64,
    ENOUGH_VOTING_BYTES = 1 << 20,
};

/* As NumPy writes one. Without the space it could be #N/A, or a column called #. */
static bool is_comment(const char *line)
{
    return line[0] == '#' && (line[1] == ' ' || line[1] == '\0');
}

static bool is_blank(const char *line)
{
    return line[strspn(line, " \t")] == '\0';
}

static bool keep_comment(cv_table *table, const char *line, cv_error *err)
{
    if (!table->comments)
        table->comments = cv_arena_alloc(&table->arena, MOST_COMMENTS, sizeof(char *), err);
    if (!table->comments)
        return false;

    const char *text = cv_arena_format(&table->arena, err, "%s", line + 1);
    if (!text)
        return false;

    if (table->comment_count < MOST_COMMENTS)
        table->comment_count++;
    table->comments[table->comment_count - 1] = text;
    return true;
}

/* A first line such as sep=; names the delimiter. */
static bool take_excel_hint(cv_table *table, const char *line)
{
    if (!cv_starts_with(line, EXCEL_HINT))
        return false;

    char named = line[strlen(EXCEL_HINT)];
    if (!named || !strchr(";,\t|", named))
        return false;

    table->delimiter = named;
    table->is_delimiter_stated = true;
    return true;
}

/* Stops before the first row. */
static bool look_at_top(cv_table *table, cv_error *err)
{
    cv_delimiter_votes votes = {0};
    int64_t lines_above = table->lines.number;
    size_t bytes = 0;

    while (votes.lines < MOST_VOTING_LINES && bytes < ENOUGH_VOTING_BYTES) {
        const char *line;
        if (!cv_lines_next(&table->lines, &line, err))
            return false;
        if (!line)
            break;

        bool is_above_rows = votes.lines == 0;
        if (is_above_rows && take_excel_hint(table, line)) {
            lines_above = table->lines.number;
        } else if (is_comment(line)) {
            if (is_above_rows && !keep_comment(table, line, err))
                return false;
        } else if (!is_blank(line)) {
            if (!cv_delimiter_vote(&votes, line, &table->splitter, err))
                return false;
            bytes += strlen(line);
        }
    }

    if (!table->is_delimiter_stated)
        table->delimiter = cv_delimiter_winner(&votes);
    return cv_lines_seek(&table->lines, lines_above, err);
}

bool cv_table_open(cv_table *table, const cv_input *input, cv_error *err)
{
    *table = (cv_table){.lines.input = input};
    if (!cv_lines_seek(&table->lines, cv_max(input->request.skip, 0), err))
        return false;
    return look_at_top(table, err);
}

void cv_table_close(cv_table *table)
{
    cv_lines_free(&table->lines);
    cv_splitter_free(&table->splitter);
    cv_arena_free(&table->arena);
}

static bool finish_quoted_cells(cv_table *table, cv_error *err)
{
    cv_splitter *splitter = &table->splitter;
    while (splitter->is_in_quotes) {
        const char *line;
        if (!cv_lines_next(&table->lines, &line, err))
            return false;
        if (!line || splitter->row_bytes > CV_LONGEST_LINE)
            return cv_input_refuse(table->lines.input, err, "a quote on line %" PRId64 " is never closed",
                                   splitter->row.line);
        if (!cv_splitter_continue(splitter, line, err))
            return false;
    }
    return true;
}

bool cv_table_next(cv_table *table, const cv_row **row, cv_error *err)
{
    *row = NULL;
    const char *line;
    do {
        if (!cv_lines_next(&table->lines, &line, err))
            return false;
    } while (line && is_comment(line));
    if (!line)
        return true;

    table->splitter.row.line = table->lines.number;
    if (!cv_splitter_start(&table->splitter, line, table->delimiter, err))
        return false;
    if (!finish_quoted_cells(table, err))
        return false;

    *row = &table->splitter.row;
    return true;
}

bool cv_table_seek(cv_table *table, int64_t line, cv_error *err)
{
    return cv_lines_seek(&table->lines, line - 1, err);
}
