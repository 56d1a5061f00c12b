/* libcsv calls back with each cell, and they are gathered in one buffer. That is made large enough beforehand, since a
 * callback cannot fail. */
#include "formats/delimited/splitter.h"

#include <string.h>

enum { PARSER_BUFFER_STEP = 1 << 16 };

/* Adds to the end of the latest cell. */
static void extend_cell(cv_splitter *s, const char *text, size_t length)
{
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;

    char *end = s->text + s->used - 1;
    memcpy(end, text, length);
    end[length] = '\0';
    s->used += length;

    if (length > 0)
        s->row.count = s->written_cells;
}

/* As within (  1.00+  2.00j), which numpy.savetxt writes when its format has a width. */
static bool is_within_brackets(const cv_splitter *s)
{
    return s->written_cells > 0 && s->text[s->last_cell] == '(' && s->text[s->used - 2] != ')';
}

/* `text` is NULL for an empty cell without quotes. */
static void take_cell(void *text, size_t length, void *context)
{
    cv_splitter *s = context;
    if (s->delimiter == ' ' && !text)
        return;

    if (s->delimiter != ' ' || !is_within_brackets(s)) {
        s->written_cells++;
        s->last_cell = s->used;
        s->text[s->used++] = '\0';
    }
    if (text)
        extend_cell(s, text, length);
}

static void end_row(int ending, void *context)
{
    cv_splitter *s = context;
    s->is_in_quotes = false;
}

/* The strict parser stops at a cell such as 5" disk or "big" dog, and the lax one would read on through the rows below.
 * Spreadsheets take the rest of such a cell as it stands. Returns where the next cell starts. */
static const char *finish_cell_as_written(cv_splitter *s, const char *start, const char *stop)
{
    csv_fini(&s->parser, take_cell, NULL, s);
    s->has_stray_quote = true;

    const char *end = strchrnul(stop, s->delimiter);
    while (stop > start && stop[-1] == ' ')
        stop--;
    extend_cell(s, stop, end - stop);
    return *end ? end + 1 : end;
}

static bool parse(cv_splitter *s, const char *text, size_t length, cv_error *err)
{
    const char *end = text + length;
    while (text < end) {
        const char *stop = text + csv_parse(&s->parser, text, end - text, take_cell, end_row, s);
        if (stop == end)
            break;
        if (csv_error(&s->parser) != CSV_EPARSE)
            return cv_fail(err, "out of memory for a cell");
        text = finish_cell_as_written(s, text, stop);
    }
    return true;
}

/* The cells are never longer than their lines, where a delimiter or an ending takes the place of each NUL. */
static bool reserve_text(cv_splitter *s, cv_error *err)
{
    if (s->row_bytes <= s->text_room)
        return true;

    char *text = realloc(s->text, 2 * s->row_bytes);
    if (!text)
        return cv_fail(err, "out of memory for a row");
    s->text = text;
    s->text_room = 2 * s->row_bytes;
    return true;
}

static bool point_at_cells(cv_splitter *s, cv_error *err)
{
    if (s->row.count > s->cell_room) {
        free(s->row.cells);
        s->cell_room = 0;
        s->row.cells = cv_alloc(s->row.count, sizeof(char *), err);
        if (!s->row.cells)
            return false;
        s->cell_room = s->row.count;
    }

    const char *cell = s->text;
    for (int column = 0; column < s->row.count; column++) {
        s->row.cells[column] = cell;
        cell += strlen(cell) + 1;
    }
    return true;
}

bool cv_splitter_continue(cv_splitter *s, const char *line, cv_error *err)
{
    size_t length = strlen(line);
    s->row_bytes += length + 1;
    if (!reserve_text(s, err))
        return false;

    s->is_in_quotes = true;
    if (!parse(s, line, length, err))
        return false;
    if (!parse(s, "\n", 1, err))
        return false;

    if (s->is_in_quotes)
        return true;
    return point_at_cells(s, err);
}

bool cv_splitter_start(cv_splitter *s, const char *line, char delimiter, cv_error *err)
{
    bool is_new = s->delimiter == '\0';
    if (is_new) {
        csv_init(&s->parser, CSV_STRICT | CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
        csv_set_blk_size(&s->parser, PARSER_BUFFER_STEP);
    }
    if (s->is_in_quotes)
        csv_fini(&s->parser, NULL, NULL, NULL);
    csv_set_delim(&s->parser, delimiter);

    s->delimiter = delimiter;
    s->row.count = 0;
    s->has_stray_quote = false;
    s->written_cells = 0;
    s->row_bytes = 0;
    s->used = 0;
    return cv_splitter_continue(s, line, err);
}

void cv_splitter_free(cv_splitter *s)
{
    csv_free(&s->parser);
    free(s->text);
    free(s->row.cells);
    *s = (cv_splitter){0};
}
