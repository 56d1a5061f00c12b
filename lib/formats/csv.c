/* Label lists and small tables, as spreadsheets save them. What could be read in two ways is refused. */
#include "formats/table.h"

#include <stdio.h>
#include <strings.h>

enum { LARGEST_FILE = 64 << 20, MOST_TITLES = 20 };

typedef struct {
    const cv_input *input;
    char *text;
    cv_table table;
    const cv_table_row *header, *rows; /* the first may be NULL */
    int64_t count;
    int columns;
} sheet;

static bool csv_recognises(const cv_input *input)
{
    static const char *const suffixes[] = {".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz", NULL};
    return cv_ends_with_any(input->path, suffixes);
}

static const char *cell_of(const cv_table_row *row, int column)
{
    return column < row->count ? row->cells[column] : "";
}

/* How many parts it has: 1 for 2.5 or 2,5; 2 for 1+2i or (1+2j); 0 if it is no number. A spreadsheet's (2.5) may be
 * negative. */
static int parse_number(const char *cell, double parts[2])
{
    char copy[128], *at = copy, *end;
    size_t length = strlen(cell);
    if (!length || length >= sizeof copy || cell[strspn(cell, "0123456789+-.,eEij()")])
        return 0;
    for (size_t i = 0; i <= length; i++)
        copy[i] = (char)(cell[i] == ',' ? '.' : cell[i]);
    if (copy[0] == '(' && copy[length - 1] == ')')
        *at++ = copy[length - 1] = '\0';
    parts[0] = strtod(at, &end);
    parts[1] = 0;
    if (end == at || !*end)
        return end != at && at == copy;
    at = end;
    parts[1] = strtod(at, &end);
    return end > at && strchr("+-", *at) && (cv_equal(end, "i") || cv_equal(end, "j")) ? 2 : 0;
}

static bool is_number(const char *cell)
{
    double parts[2];
    return parse_number(cell, parts) > 0;
}

static bool is_among(const char *cell, const char *const *words)
{
    while (*words && strcasecmp(cell, *words) != 0)
        words++;
    return *words != NULL;
}

static bool is_missing(const char *cell)
{
    return is_among(cell, (const char *[]){"", "na", "n/a", "#n/a", "nan", "null", "-", "?", "inf", "-inf", "#div/0!",
                                           "#value!", NULL});
}

static int find_column(const cv_table_row *row, const char *name)
{
    for (int column = 0; row && name && column < row->count; column++)
        if (cv_equal(row->cells[column], name))
            return column;
    return -1;
}

static bool holds_numbers(const cv_table_row *rows, int64_t count, int column)
{
    int64_t numbers = 0;
    for (int64_t i = 0; i < count; i++) {
        numbers += is_number(cell_of(&rows[i], column));
        if (!is_number(cell_of(&rows[i], column)) && !is_missing(cell_of(&rows[i], column)))
            return false;
    }
    return numbers > 0;
}

/* Whether the last column holds classes: below the first row, each of its texts comes more than once. */
static bool has_only_repeats(const sheet *s)
{
    enum { MOST_CLASSES = 1000 };
    int counts[MOST_CLASSES] = {0};
    cv_names texts = {0};
    cv_error ignored;
    bool ok = s->count > 1;
    for (int64_t i = 1; ok && i < s->count; i++) {
        int number = cv_names_add(&texts, cell_of(&s->rows[i], s->columns - 1), SIZE_MAX / 2, &ignored);
        ok = number >= 0 && number < MOST_CLASSES;
        if (ok)
            counts[number]++;
    }
    for (int i = 0; ok && i < texts.count; i++)
        ok = counts[i] > 1;
    cv_names_free(&texts);
    return ok;
}

/* 1 if the first row names the columns, 0 if it is data, and -1 if it could be either. */
static int judge_first_row(const sheet *s)
{
    int verdict = -1;
    for (int column = 0; column < s->columns; column++) {
        const char *cell = cell_of(s->rows, column);
        if (is_number(cell) || (!*cell && column))
            verdict = 0;
        if (is_number(cell) || (is_missing(cell) && (*cell || column)))
            continue;
        if (holds_numbers(s->rows + 1, s->count - 1, column) ||
            is_among(cell, (const char *[]){"label", "labels", "class", "target", "category", "group", NULL}))
            return 1;
        for (int64_t i = 1; i < s->count && verdict; i++)
            if (cv_equal(cell, cell_of(&s->rows[i], column)))
                verdict = 0;
    }
    return verdict < 0 && has_only_repeats(s) ? 1 : verdict;
}

/* The row that has the key is the header. Without one, a title is a lone text above wider rows, or above a name. */
static int64_t count_titles(const sheet *s, bool *is_keyed)
{
    const char *key = s->input->request.key;
    int64_t most = cv_min(s->count, MOST_TITLES), titles = 0;
    for (int64_t i = 0; key && !is_number(key) && i < most; i++)
        if (find_column(&s->rows[i], key) >= 0) {
            *is_keyed = true;
            return i;
        }
    if (s->columns == 1)
        return s->count > 2 && !is_number(s->rows[0].cells[0]) && !is_number(s->rows[1].cells[0]) &&
               !is_missing(s->rows[1].cells[0]) && holds_numbers(s->rows + 2, s->count - 2, 0);
    while (titles + 1 < most && s->rows[titles].count == 1 && !is_number(s->rows[titles].cells[0]))
        titles++;
    return titles;
}

static bool find_header(sheet *s, cv_error *err)
{
    bool is_keyed = false;
    int64_t titles = count_titles(s, &is_keyed);
    s->rows += titles;
    s->count -= titles;
    int verdict = s->input->request.header ? s->input->request.header == CV_HAS_HEADER
                  : is_keyed               ? 1
                                           : judge_first_row(s);
    if (verdict < 0)
        return cv_input_refuse(
            s->input, err,
            "cannot tell whether '%s' on line %d names a column or is a value; say `header: true` or `header: false`",
            s->rows->cells[0], s->rows->line);
    if (titles && !verdict && s->columns == 2 && s->table.delimiter == ',' && !s->input->request.header)
        return cv_input_refuse(s->input, err,
                               "line %d could be two columns under a title, or one with a decimal comma; save it with "
                               "decimal points, or say `header: false` for two columns",
                               s->rows->line);
    if (!verdict)
        return true;
    s->header = s->rows++;
    s->count--;
    s->columns = s->header->count;
    for (int64_t i = 0; i < s->count; i++)
        if (s->rows[i].count > s->columns)
            return cv_input_refuse(
                s->input, err,
                "line %d has %d cells, but the header names %d; is a decimal comma taken for a delimiter?",
                s->rows[i].line, s->rows[i].count, s->columns);
    return true;
}

static bool read_sheet(sheet *s, const cv_input *input, cv_error *err)
{
    *s = (sheet){input, cv_input_text(input, 0, input->size, LARGEST_FILE, err)};
    if (!s->text)
        return false;
    if (!cv_table_split(&s->table, s->text, err)) {
        cv_error_prefix(err, "%s", input->path);
        return false;
    }
    s->rows = s->table.rows;
    s->count = s->table.count;
    for (int64_t i = 0; i < s->count; i++)
        s->columns = (int)cv_max(s->columns, s->rows[i].count);
    return s->count ? find_header(s, err) : cv_input_refuse(input, err, "the file is empty");
}

static void sheet_free(sheet *s)
{
    cv_arena_free(&s->table.arena);
    free(s->text);
}

static bool csv_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    sheet s;
    bool ok = read_sheet(&s, input, err);
    for (int column = 0; ok && s.header && column < s.columns; column++)
        if (*s.header->cells[column])
            ok = cv_names_add(keys, s.header->cells[column], SIZE_MAX / 2, err) >= 0;
    sheet_free(&s);
    return ok;
}

/* A key is a column's name, or its number. Without one, all are taken but the nameless index that pandas and R write.
 */
static bool choose_columns(const sheet *s, int *first, int *count, cv_error *err)
{
    const char *key = s->input->request.key;
    *first = key ? find_column(s->header, key) : s->header && !*s->header->cells[0];
    *count = key ? 1 : s->columns - *first;
    if (key && *first < 0 && *key && !key[strspn(key, "0123456789")] && strlen(key) < 9)
        *first = (int)strtol(key, NULL, 10);
    for (int column = *first + 1; key && s->header && column < s->columns; column++)
        if (*first >= 0 && cv_equal(s->header->cells[column], key))
            return cv_input_refuse(s->input, err, "two columns are called '%s'; give the number of one, counted from 0",
                                   key);
    if (*first >= 0 && *first < s->columns)
        return true;
    cv_spelling spelling = {.word = ""};
    for (int column = 0; s->header && column < s->columns; column++)
        cv_spelling_offer(&spelling, s->header->cells[column]);
    if (s->header)
        return cv_input_refuse(s->input, err, "it has no column '%s'; it has: %s", key, spelling.choices);
    return cv_input_refuse(s->input, err, "it has no header, so a key is a column's number from 0 to %d, not '%s'",
                           s->columns - 1, key);
}

/* With points about, a comma may group thousands. So it may if it always has three digits after it, unless semicolons
 * show that the file is from where commas are decimal. */
static bool survey_numbers(const sheet *s, int first, int columns, bool *is_complex, cv_error *err)
{
    const cv_table_row *with_comma = NULL;
    bool has_point = false, has_decimal_comma = s->table.delimiter == ';';
    for (const cv_table_row *row = s->rows; row < s->rows + s->count; row++)
        for (int column = first; column < first + columns; column++) {
            const char *cell = cell_of(row, column), *comma = strchr(cell, ',');
            double parts[2];
            int count = parse_number(cell, parts);
            if (!count)
                return cv_input_refuse(s->input, err, "line %d, column %d %s '%s', which is no number%s", row->line,
                                       column + 1, *cell ? "has" : "is empty:", cell,
                                       columns > 1 && !is_missing(cell) ? "; `key` picks one column" : "");
            *is_complex = *is_complex || count == 2;
            has_point = has_point || strchr(cell, '.');
            has_decimal_comma =
                has_decimal_comma || (comma && (strspn(comma + 1, "0123456789") != 3 || cell[*cell == '-'] == '0'));
            if (comma && !with_comma)
                with_comma = row;
        }
    return !with_comma || (has_decimal_comma && !has_point) ||
           cv_input_refuse(s->input, err,
                           "a comma on line %d could be decimal or could group thousands; save the numbers with "
                           "points, and without grouping",
                           with_comma->line);
}

static bool fill_numbers(cv_array *array, const sheet *s, int first, int columns, cv_error *err)
{
    float *out = survey_numbers(s, first, columns, &array->is_complex, err) ? cv_array_hold(array, err) : NULL;
    snprintf(array->element, sizeof array->element, array->is_complex ? "complex numbers" : "numbers");
    for (int64_t i = 0; out && i < s->count * columns; i++) {
        double parts[2] = {0};
        parse_number(cell_of(&s->rows[i / columns], first + (int)(i % columns)), parts);
        for (int part = 0; part <= array->is_complex; part++)
            *out++ = (float)parts[part];
    }
    return out != NULL;
}

static bool fill_texts(cv_array *array, const sheet *s, int column, cv_error *err)
{
    bool ok = cv_array_hold(array, err) != NULL;
    for (int64_t i = 0; ok && i < s->count; i++) {
        const char *cell = cell_of(&s->rows[i], column);
        if (!*cell)
            return cv_input_refuse(s->input, err, "line %d, column %d is empty", s->rows[i].line, column + 1);
        if (strpbrk(cell, ".,") && !cell[strspn(cell, "0123456789+-., '")] && !is_number(cell))
            return cv_input_refuse(s->input, err, "line %d has '%s'; save the numbers without grouping their thousands",
                                   s->rows[i].line, cell);
        ok = cv_array_set_text(array, i, cell, strlen(cell), err);
    }
    return ok;
}

static cv_array *csv_open(const cv_input *input, cv_error *err)
{
    sheet s;
    int first = 0, columns = 0;
    cv_array *array = read_sheet(&s, input, err) && choose_columns(&s, &first, &columns, err)
                          ? cv_array_create(input, sizeof *array, err)
                          : NULL;
    bool ok = array && cv_array_set_shape(array, (cv_shape){columns > 1 ? 2 : 1, {s.count, columns}}, false, err) &&
              (columns > 1 || holds_numbers(s.rows, s.count, first) ? fill_numbers(array, &s, first, columns, err)
                                                                    : fill_texts(array, &s, first, err));
    sheet_free(&s);
    return cv_array_unless_failed(array, ok);
}

const cv_format_def cv_format_csv = {"CSV", NULL, csv_recognises, csv_list, csv_open, .opens_without_key = true};
