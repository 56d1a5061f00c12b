/* The table's cells, and its forms for people. */
#include "study/table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define PLUS_MINUS "±"

/* Cells */

enum { SIGNIFICANT_DIGITS = 4, MOST_DECIMALS = 7, IN_ANY_FORM = -1 };

static int64_t decimals_for(double size, int digits)
{
    return (int64_t)fmax(0, digits - 1 - floor(log10(size)));
}

/* A column has one number of decimals, which gives its least mean four digits and its largest deviation two, unless its
 * means lie too far apart. */
static int choose_decimals(const cv_study *study, const char *figure)
{
    const double widest_ratio = 1e3;
    const double largest_plain = 1e7;

    double least = INFINITY;
    double largest = 0;
    double largest_deviation = 0;
    for (int i = 0; i < study->setting_count; i++) {
        cv_spread spread = cv_setting_spread(&study->settings[i], figure);
        double size = fabs(spread.mean);
        if (size > 0 && size < least)
            least = size;
        if (size > largest)
            largest = size;
        if (spread.deviation > largest_deviation)
            largest_deviation = spread.deviation;
    }
    if (largest == 0 || largest > widest_ratio * least || largest >= largest_plain)
        return IN_ANY_FORM;

    int64_t decimals = decimals_for(least, SIGNIFICANT_DIGITS);
    if (decimals > MOST_DECIMALS)
        return IN_ANY_FORM;
    if (largest_deviation > 0)
        decimals = cv_max(decimals, decimals_for(largest_deviation, 2));
    return (int)cv_min(decimals, MOST_DECIMALS);
}

static const char *spread_text(cv_arena *arena, cv_spread spread, int decimals, cv_error *err)
{
    if (spread.count == 0)
        return "";

    if (decimals == IN_ANY_FORM && spread.count == 1)
        return cv_arena_format(arena, err, "%.*g", SIGNIFICANT_DIGITS, spread.mean);
    if (decimals == IN_ANY_FORM)
        return cv_arena_format(arena, err, "%.*g " PLUS_MINUS " %.2g", SIGNIFICANT_DIGITS, spread.mean,
                               spread.deviation);
    if (spread.count == 1)
        return cv_arena_format(arena, err, "%.*f", decimals, spread.mean);
    return cv_arena_format(arena, err, "%.*f " PLUS_MINUS " %.*f", decimals, spread.mean, decimals, spread.deviation);
}

static const char *runs_text(cv_arena *arena, const cv_setting *setting, cv_error *err)
{
    if (setting->finished == setting->count)
        return cv_arena_format(arena, err, "%d", setting->count);
    return cv_arena_format(arena, err, "%d of %d", setting->finished, setting->count);
}

static bool fill_column(cv_study_table *table, int column, cv_error *err)
{
    const cv_study *study = table->study;
    bool is_of_key = column < table->key_columns;
    bool is_of_figure = column > table->key_columns;

    const char *heading = "runs";
    if (is_of_key)
        heading = study->keys.items[column];
    if (is_of_figure)
        heading = study->figures.items[column - table->key_columns - 1];
    table->cells[column] = heading;

    int decimals = is_of_figure ? choose_decimals(study, heading) : 0;
    for (int row = 1; row < table->rows; row++) {
        const cv_setting *setting = &study->settings[row - 1];
        const char **cell = &table->cells[row * table->columns + column];
        if (is_of_key)
            *cell = cv_setting_value(setting, heading);
        else if (is_of_figure)
            *cell = spread_text(&table->arena, cv_setting_spread(setting, heading), decimals, err);
        else
            *cell = runs_text(&table->arena, setting, err);

        if (!*cell)
            return false;
    }
    return true;
}

bool cv_study_table_make(cv_study_table *table, const cv_study *study, cv_error *err)
{
    table->study = study;
    table->rows = 1 + study->setting_count;
    table->key_columns = study->keys.count;
    table->columns = table->key_columns + 1 + study->figures.count;
    table->cells = cv_arena_alloc(&table->arena, (size_t)table->rows * table->columns, sizeof(char *), err);
    if (!table->cells)
        return false;

    for (int column = 0; column < table->columns; column++)
        if (!fill_column(table, column, err))
            return false;
    return true;
}

const char *cv_study_table_caption(cv_study_table *table, cv_error *err)
{
    const cv_study *study = table->study;
    const char *caption = "Figures of the best epoch";
    for (int i = 0; caption && i < study->repeats.count; i++) {
        const char *lead = i == 0 ? ", as mean " PLUS_MINUS " sample deviation over " : " and ";
        caption = cv_arena_format(&table->arena, err, "%s%s%s", caption, lead, study->repeats.items[i]);
    }
    if (!caption)
        return NULL;

    if (study->setting_count > 1 && study->figures.count > 0)
        caption = cv_arena_format(&table->arena, err, "%s; best %s first", caption, study->ranked_by);
    if (!caption)
        return NULL;

    int cut_short = 0;
    for (int i = 0; i < study->run_count; i++)
        cut_short += cv_equal(cv_history_status(&study->runs[i]), "out_of_time");
    if (cut_short > 0)
        return cv_arena_format(&table->arena, err, "%s. The time limit ended %d of the runs.", caption, cut_short);
    return cv_arena_format(&table->arena, err, "%s.", caption);
}

/* Forms. In each, a line break or another control character of a user's text becomes a space. */

static void print_character(FILE *out, char c)
{
    fputc(iscntrl((unsigned char)c) ? ' ' : c, out);
}

static int count_characters(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += ((unsigned char)*text & 0xc0) != 0x80;
    return count;
}

static void print_aligned_row(FILE *out, const cv_study_table *table, int row, const int *widths)
{
    int spaces_due = 0;
    for (int column = 0; column < table->columns; column++) {
        const char *cell = cv_study_table_cell(table, row, column);
        int padding = widths[column] - count_characters(cell);
        int before = column < table->key_columns ? 0 : padding;

        if (*cell) {
            fprintf(out, "%*s", spaces_due + before, "");
            spaces_due = -before;
        }
        for (const char *c = cell; *c; c++)
            print_character(out, *c);
        spaces_due += padding + 2;
    }
    fputc('\n', out);
}

bool cv_study_table_print(FILE *out, const cv_study_table *table, cv_error *err)
{
    int *widths = cv_alloc(table->columns, sizeof(int), err);
    if (!widths)
        return false;
    for (int row = 0; row < table->rows; row++)
        for (int column = 0; column < table->columns; column++)
            widths[column] = (int)cv_max(widths[column], count_characters(cv_study_table_cell(table, row, column)));

    for (int row = 0; row < table->rows; row++)
        print_aligned_row(out, table, row, widths);
    free(widths);
    return true;
}

/* An underscore within a word is no emphasis, and is left alone for those who read the source. */
static void print_markdown_cell(FILE *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        bool is_within_word = c > text && isalnum((unsigned char)c[-1]) && isalnum((unsigned char)c[1]);
        if (strchr("\\`*[]<>|&~$", *c) || (*c == '_' && !is_within_word))
            fputc('\\', out);
        print_character(out, *c);
    }
}

void cv_study_table_print_markdown(FILE *out, const cv_study_table *table)
{
    for (int row = 0; row < table->rows; row++) {
        for (int column = 0; column < table->columns; column++) {
            fputs("| ", out);
            print_markdown_cell(out, cv_study_table_cell(table, row, column));
            fputc(' ', out);
        }
        fputs("|\n", out);
        if (row > 0)
            continue;

        for (int column = 0; column < table->columns; column++)
            fputs(column < table->key_columns ? "| --- " : "| ---: ", out);
        fputs("|\n", out);
    }
}

/* NULL for a character that stands for itself. At a row's start, [ or * would belong to the \\ before it. */
static const char *latex_for(char c)
{
    static const struct {
        char character;
        const char *latex;
    } escapes[] = {
        {'\\', "\\textbackslash{}"},
        {'~', "\\textasciitilde{}"},
        {'^', "\\textasciicircum{}"},
        {'<', "\\textless{}"},
        {'>', "\\textgreater{}"},
        {'|', "\\textbar{}"},
        {'&', "\\&"},
        {'%', "\\%"},
        {'$', "\\$"},
        {'#', "\\#"},
        {'_', "\\_"},
        {'{', "\\{"},
        {'}', "\\}"},
        {'[', "{[}"},
        {'*', "{*}"},
    };
    for (int i = 0; i < CV_COUNT(escapes); i++)
        if (escapes[i].character == c)
            return escapes[i].latex;
    return NULL;
}

static void print_latex_cell(FILE *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (cv_starts_with(c, PLUS_MINUS)) {
            fputs("$\\pm$", out);
            c += strlen(PLUS_MINUS) - 1;
        } else if (c == text && *c == '-') {
            fputs("$-$", out);
        } else if (latex_for(*c)) {
            fputs(latex_for(*c), out);
        } else {
            print_character(out, *c);
        }
    }
}

void cv_study_table_print_latex(FILE *out, const cv_study_table *table)
{
    fputs("\\begin{tabular}{", out);
    for (int column = 0; column < table->columns; column++)
        fputc(column < table->key_columns ? 'l' : 'r', out);
    fputs("}\n\\hline\n", out);

    for (int row = 0; row < table->rows; row++) {
        for (int column = 0; column < table->columns; column++) {
            if (column > 0)
                fputs(" & ", out);
            print_latex_cell(out, cv_study_table_cell(table, row, column));
        }
        fputs(row == 0 ? " \\\\\n\\hline\n" : " \\\\\n", out);
    }
    fputs("\\hline\n\\end{tabular}\n", out);
}
