#include "report/findings/views/groups.h"
#include "report/findings/sections.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_POINTS = 200, /* more numbers than this are taken for names, such as those of patients */
    MOST_ROWS = 30,    /* more groups than this are ranked, and only the worst are listed */
    WORST_ROWS = 10,
};

typedef struct {
    const char *name;
    int64_t samples;
    double number; /* that its name is, or NaN */
    double score;  /* NaN if it is undefined */
    double merit;  /* the score, with the sign that makes more better */
} group_row;

typedef struct {
    group_row *rows;
    int count;
    const char *heading; /* of the scores */
} group_table;

static void add_labels(cv_group_score *score, cv_values classes, cv_values labels, const cv_shown *shown)
{
    for (int64_t i = 0; i < cv_values_count(labels); i++) {
        if (!cv_shown_counts_label(shown, labels.floats[i]))
            continue;
        score->whole++;
        if (classes.floats[i] == labels.floats[i])
            score->part++;
    }
}

static void add_values(cv_group_score *score, cv_values output, cv_values target)
{
    for (int64_t i = 0; i < cv_values_count(target); i++) {
        double complex error = cv_values_at(output, i) - cv_values_at(target, i);
        score->part += creal(error * conj(error));
    }
    score->whole += cv_values_energy(target);
}

void cv_group_score_add(cv_group_score *score, const cv_shown_sample *sample, const cv_shown *shown)
{
    score->samples++;
    if (shown->classes > 0)
        add_labels(score, sample->of[CV_ROLE_CLASSES], sample->of[CV_ROLE_LABELS], shown);
    else
        add_values(score, sample->of[CV_ROLE_OUTPUT], sample->of[CV_ROLE_TARGET]);
}

static double number_named(const char *name)
{
    char *end = NULL;
    double number = strtod(name, &end);
    return end != name && *end == '\0' ? number : NAN;
}

static group_row make_row(const char *name, const cv_group_score *score, bool is_accuracy)
{
    group_row row = {.name = name, .samples = score->samples, .number = number_named(name)};
    double ratio = score->whole > 0 ? score->part / score->whole : NAN;

    row.score = is_accuracy ? 100 * ratio : 10 * log10(ratio);
    row.merit = is_accuracy ? row.score : -row.score;
    if (isnan(row.merit))
        row.merit = -INFINITY;
    return row;
}

static int by_number(const void *a, const void *b)
{
    const group_row *left = a;
    const group_row *right = b;
    return (left->number > right->number) - (left->number < right->number);
}

static int worst_first(const void *a, const void *b)
{
    const group_row *left = a;
    const group_row *right = b;
    if (left->merit == right->merit)
        return strcmp(left->name, right->name);
    return left->merit < right->merit ? -1 : 1;
}

static bool makes_a_curve(const group_table *table)
{
    for (int i = 0; i < table->count; i++) {
        if (!isfinite(table->rows[i].number) || !isfinite(table->rows[i].score))
            return false;
    }
    return table->count > 1 && table->count <= MOST_POINTS;
}

static void plot_curve(json_t *section, group_table *table)
{
    qsort(table->rows, table->count, sizeof *table->rows, by_number);

    json_t *plot = cv_plot_add(section, (cv_plot_spec){.title = table->heading, .x = "group"});
    json_t *series = cv_series_add(plot, NULL, CV_BLUE, CV_MARK_DOTTED_LINE);
    for (int i = 0; i < table->count; i++)
        cv_series_append(series, table->rows[i].number, table->rows[i].score);
}

static void list_groups(json_t *section, const group_table *table, int count)
{
    json_t *rows = cv_section_list(section, "table");
    json_array_append_new(rows, json_pack("[s, s, s]", "group", "samples", table->heading));

    for (int i = 0; i < count; i++) {
        const group_row *row = &table->rows[i];
        json_t *name = json_string(row->name); /* NULL unless it is UTF-8 */
        json_t *samples = json_sprintf("%.0f", (double)row->samples);
        json_t *score = isnan(row->score) ? json_string("undefined") : json_sprintf("%.2f", row->score);
        json_array_append_new(rows, json_pack("[o?, o, o]", name, samples, score));
    }
}

static void rank_groups(json_t *section, group_table *table)
{
    qsort(table->rows, table->count, sizeof *table->rows, worst_first);
    cv_section_note(section, "The plot ranks all %d groups, and the table has the %d worst.", table->count, WORST_ROWS);

    json_t *plot = cv_plot_add(section, (cv_plot_spec){.title = table->heading, .x = "groups, from the worst"});
    json_t *series = cv_series_add(plot, NULL, CV_BLUE, CV_MARK_LINE);
    int64_t points = cv_min(table->count, MOST_POINTS);
    for (int64_t i = 0; i < points; i++) {
        int64_t place = i * (table->count - 1) / (points - 1);
        cv_series_append(series, (double)place + 1, table->rows[place].score);
    }

    list_groups(section, table, WORST_ROWS);
}

bool cv_view_groups(json_t *findings, const cv_group_score *scores, const cv_split *split, const cv_shown *shown,
                    cv_error *err)
{
    bool is_accuracy = shown->classes > 0;
    group_table table = {
        .rows = cv_alloc(split->group_count, sizeof(group_row), err),
        .heading = is_accuracy ? "accuracy, %" : "NMSE, dB",
    };
    if (!table.rows)
        return false;

    /* A split that is held out from another has all of that one's groups, but perhaps no samples of some. */
    for (int group = 0; group < split->group_count; group++) {
        if (scores[group].samples > 0)
            table.rows[table.count++] = make_row(split->group_names[group], &scores[group], is_accuracy);
    }

    json_t *section = cv_section_add(findings, is_accuracy ? "Accuracy by group" : "Error by group");
    if (!is_accuracy)
        cv_section_note(section, "NMSE is the energy of a group's errors over that of its targets.");
    cv_shown_explain(shown, section, false);

    if (makes_a_curve(&table))
        plot_curve(section, &table);
    else if (table.count <= MOST_ROWS)
        list_groups(section, &table, table.count);
    else
        rank_groups(section, &table);

    free(table.rows);
    return true;
}
