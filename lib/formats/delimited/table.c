/* Finds the delimiter of a text, and cuts the text into cells in place. */
#include "formats/delimited/table.h"

#include "base/text.h"

#include <string.h>

#define DOS_END_OF_FILE "\x1a"
#define EXCEL_HINT "sep="
#define NUMPY_COMMENT "# "

typedef struct {
    const char *start, *end;
} span;

static span last_line(const char *text)
{
    const char *end = text + strlen(text);
    while (end > text && strchr("\r\n " DOS_END_OF_FILE, end[-1]))
        end--;

    const char *start = end;
    while (start > text && !strchr("\r\n", start[-1]))
        start--;
    return (span){start, end};
}

/* From the end, since the line may start within quotes. */
static bool has_unquoted(span line, char wanted)
{
    bool is_quoted = false;
    for (const char *at = line.end; at > line.start; at--) {
        if (at[-1] == wanted && !is_quoted)
            return true;
        if (at[-1] == '"')
            is_quoted = !is_quoted;
    }
    return false;
}

static bool is_numbers_with_spaces(span line)
{
    const char *start = line.start + strspn(line.start, " ");
    if (start >= line.end)
        return false;

    bool has_space = memchr(start, ' ', line.end - start) != NULL;
    bool has_only_numbers = start + strspn(start, "0123456789+-.eEj() ") >= line.end;
    return has_space && has_only_numbers;
}

/* From the last row, which is never a title. A comma may be a decimal one, so it is tried after the others. */
static char find_delimiter(const char *text)
{
    span line = last_line(text);
    for (const char *candidate = ";\t,"; *candidate; candidate++)
        if (has_unquoted(line, *candidate))
            return *candidate;
    return is_numbers_with_spaces(line) ? ' ' : ',';
}

/* A cell is written over its own text, which is never shorter. */
typedef struct {
    char *from; /* the next character to read */
    char *to;   /* where the current cell ends so far */
    int line;
    char delimiter;
} scanner;

typedef enum { NEXT_CELL, END_OF_ROW, UNCLOSED_QUOTE } cell_ending;

/* Within quotes, "" stands for one. False if they are never closed. */
static bool copy_quoted(scanner *s)
{
    s->from++;
    while (*s->from) {
        if (*s->from == '"') {
            s->from++;
            if (*s->from != '"')
                return true;
        }
        if (*s->from == '\n')
            s->line++;
        *s->to++ = *s->from++;
    }
    return false;
}

static void copy_unquoted(scanner *s)
{
    char *from = s->from;
    char *to = s->to;
    char delimiter = s->delimiter;
    while (*from && *from != delimiter && *from != '\r' && *from != '\n')
        *to++ = *from++;

    s->from = from;
    s->to = to;
}

static cell_ending pass_ending(scanner *s)
{
    char ending = *s->from;
    if (ending == '\0')
        return END_OF_ROW;

    s->from++;
    if (ending == '\r' && *s->from == '\n')
        s->from++;
    return ending == s->delimiter ? NEXT_CELL : END_OF_ROW;
}

static cell_ending take_cell(scanner *s, const char **cell)
{
    s->from += strspn(s->from, " ");
    s->to = s->from;
    *cell = s->to;

    if (*s->from == '"' && !copy_quoted(s))
        return UNCLOSED_QUOTE;
    copy_unquoted(s);
    cell_ending ending = pass_ending(s);

    while (s->to > *cell && strchr(" \t" DOS_END_OF_FILE, s->to[-1]))
        s->to--;
    *s->to = '\0';
    return ending;
}

static bool take_row(scanner *s, cv_arena *arena, cv_table_row *row, cv_error *err)
{
    s->line++;
    *row = (cv_table_row){.line = s->line};

    cell_ending ending = NEXT_CELL;
    for (int column = 0; ending == NEXT_CELL; column++) {
        row->cells = cv_arena_grow(arena, row->cells, column, sizeof(char *), err);
        if (!row->cells)
            return false;

        ending = take_cell(s, &row->cells[column]);
        if (ending == UNCLOSED_QUOTE)
            return cv_refuse(err, "a quote on line %d is never closed", row->line);
        if (*row->cells[column])
            row->count = column + 1;
    }
    return true;
}

static bool append_row(cv_table *table, cv_table_row row, cv_error *err)
{
    table->rows = cv_arena_grow(&table->arena, table->rows, table->count, sizeof row, err);
    if (!table->rows)
        return false;

    table->rows[table->count] = row;
    table->count++;
    return true;
}

/* A first line such as sep=; names the delimiter. */
static void take_excel_hint(scanner *s)
{
    if (!cv_starts_with(s->from, EXCEL_HINT))
        return;

    char named = s->from[strlen(EXCEL_HINT)];
    if (named && strchr(";,\t|", named)) {
        s->delimiter = named;
        s->from += strlen(EXCEL_HINT) + 1;
    }
}

/* NumPy writes its header as a comment, so a comment before any row is a row. */
static void pass_comment(scanner *s, bool is_first_row)
{
    if (!cv_starts_with(s->from, NUMPY_COMMENT))
        return;

    if (is_first_row)
        s->from += strlen(NUMPY_COMMENT);
    else
        s->from += strcspn(s->from, "\r\n");
}

bool cv_table_split(cv_table *table, char *text, cv_error *err)
{
    scanner s = {.from = text, .delimiter = find_delimiter(text)};
    take_excel_hint(&s);
    *table = (cv_table){.delimiter = s.delimiter};

    while (*s.from) {
        pass_comment(&s, table->count == 0);

        cv_table_row row;
        if (!take_row(&s, &table->arena, &row, err))
            return false;
        if (row.count > 0 && !append_row(table, row, err))
            return false;
    }
    return true;
}

int cv_table_find_cell(const cv_table_row *row, const char *text)
{
    for (int column = 0; column < row->count; column++)
        if (cv_equal(row->cells[column], text))
            return column;
    return -1;
}
