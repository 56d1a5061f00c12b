#include "formats/table.h"

/* From the last row, which is never a title. A comma may be a decimal one, so it counts only if the others are absent.
 */
static char find_delimiter(const char *text)
{
    const char *end = text + strlen(text), *start;
    while (end > text && strchr("\r\n \x1a", end[-1]))
        end--;
    for (start = end; start > text && !strchr("\r\n", start[-1]);)
        start--;
    for (const char *candidate = ";\t,"; *candidate; candidate++) {
        bool is_quoted = false;
        for (const char *at = end; at-- > start; is_quoted ^= *at == '"')
            if (*at == *candidate && !is_quoted)
                return *candidate;
    }
    start += strspn(start, " ");
    return start < end && memchr(start, ' ', end - start) && start + strspn(start, "0123456789+-.eEj() ") >= end ? ' '
                                                                                                                 : ',';
}

/* Cuts out the cell at `*at`, and returns what ended it: the delimiter, a newline, 0, or a quote that is never closed.
 */
static char take_cell(char **at, char delimiter, const char **cell, int *line)
{
    char *from = *at + strspn(*at, " "), *to = from;
    *cell = to;
    if (*from == '"') {
        for (from++; *from != '"' || from[1] == '"'; *to++ = *from++) {
            if (!*from)
                return '"';
            *line += *from == '\n';
            from += *from == '"';
        }
        from++;
    }
    while (*from && *from != delimiter && *from != '\r' && *from != '\n')
        *to++ = *from++;
    char ending = *from;
    *at = from + (ending != '\0') + (ending == '\r' && from[1] == '\n');
    while (to > *cell && strchr(" \t\x1a", to[-1]))
        to--;
    *to = '\0';
    if (ending == '\r')
        return '\n';
    return ending;
}

static bool take_row(cv_table *table, char **at, int *line, cv_error *err)
{
    cv_table_row row = {.line = ++*line};
    char ending = table->delimiter;
    for (int column = 0; ending == table->delimiter; column++) {
        row.cells = cv_arena_grow(&table->arena, row.cells, column, sizeof(char *), err);
        if (!row.cells)
            return false;
        ending = take_cell(at, table->delimiter, &row.cells[column], line);
        if (ending == '"')
            return cv_refuse(err, "a quote on line %d is never closed", row.line);
        if (*row.cells[column])
            row.count = column + 1;
        row.filled += *row.cells[column] != '\0';
    }
    if (!row.filled)
        return true;
    table->rows = cv_arena_grow(&table->arena, table->rows, table->count, sizeof row, err);
    if (table->rows)
        table->rows[table->count++] = row;
    return table->rows != NULL;
}

bool cv_table_split(cv_table *table, char *text, cv_error *err)
{
    int line = 0;
    *table = (cv_table){.delimiter = find_delimiter(text)};
    if (strncmp(text, "sep=", 4) == 0 && text[4] && strchr(";,\t|", text[4])) { /* Excel's own hint */
        table->delimiter = text[4];
        text += 5;
    }
    while (*text) {
        if (strncmp(text, "# ", 2) == 0)
            text += table->count ? strcspn(text, "\r\n") : 2; /* NumPy's comments, and its header */
        if (!take_row(table, &text, &line, err))
            return false;
    }
    return true;
}
