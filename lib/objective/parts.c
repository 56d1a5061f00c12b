#include "objective/parts.h"

#include <stdlib.h>
#include <string.h>

/* A row of the table. The one row for samples also has the mean of the finished ones. */
enum { SAMPLES, PEAK, SUM_OF_RESULTS, DEFINED_RESULTS, TOTALS };

typedef struct {
    double sum, count;
} running_mean;

static void add_result(running_mean *mean, double result)
{
    if (isnan(result))
        return;
    mean->sum += result;
    mean->count++;
}

static double value_of(running_mean mean)
{
    return mean.count > 0 ? mean.sum / mean.count : NAN;
}

bool cv_parts_create(cv_parts *parts, int64_t rows, int64_t length, cv_error *err)
{
    *parts = (cv_parts){.rows = rows, .width = TOTALS + length, .end_touched = rows};
    parts->table = cv_alloc(rows, parts->width * sizeof(double), err);
    return parts->table != NULL;
}

/* `eval` resets once for each group, so this must not take the time of them all. */
void cv_parts_reset(cv_parts *parts)
{
    int64_t touched = parts->end_touched - parts->first_touched;
    if (touched > 0)
        memset(parts->table + parts->first_touched * parts->width, 0, touched * parts->width * sizeof(double));

    parts->first_touched = parts->rows;
    parts->end_touched = 0;
}

static double *touch_row(cv_parts *parts, int64_t row)
{
    parts->first_touched = cv_min(parts->first_touched, row);
    parts->end_touched = cv_max(parts->end_touched, row + 1);
    return parts->table + row * parts->width;
}

void cv_parts_raise_peak(cv_parts *parts, int64_t group, double peak)
{
    double *row = touch_row(parts, group);
    row[PEAK] = fmax(row[PEAK], peak);
}

double cv_parts_peak(const cv_parts *parts, int64_t group)
{
    return parts->table[group * parts->width + PEAK];
}

static double result_of_row(const double *row, const cv_metric_by_part *metric)
{
    cv_findings found = {.args = metric->args, .sums = row + TOTALS, .classes = metric->classes, .peak = row[PEAK]};
    return metric->def->from_totals(&found);
}

static void finish_sample(double *row, int64_t width, const cv_metric_by_part *metric)
{
    running_mean mean = {.sum = row[SUM_OF_RESULTS], .count = row[DEFINED_RESULTS]};
    add_result(&mean, result_of_row(row, metric));

    memset(row, 0, width * sizeof(double));
    row[SUM_OF_RESULTS] = mean.sum;
    row[DEFINED_RESULTS] = mean.count;
}

void cv_parts_add(cv_parts *parts, const cv_metric_by_part *metric, int64_t group, const float *found)
{
    double *row = touch_row(parts, metric->per == CV_PER_GROUP ? group : 0);
    row[SAMPLES]++;
    row[PEAK] = fmax(row[PEAK], found[0]);
    for (int64_t i = TOTALS; i < parts->width; i++)
        row[i] += found[1 + i - TOTALS];

    if (metric->per == CV_PER_SAMPLE)
        finish_sample(row, parts->width, metric);
}

double cv_parts_mean(const cv_parts *parts, const cv_metric_by_part *metric)
{
    if (metric->per == CV_PER_SAMPLE)
        return value_of((running_mean){.sum = parts->table[SUM_OF_RESULTS], .count = parts->table[DEFINED_RESULTS]});

    running_mean mean = {0};
    for (int64_t group = parts->first_touched; group < parts->end_touched; group++) {
        const double *row = parts->table + group * parts->width;
        if (row[SAMPLES] > 0)
            add_result(&mean, result_of_row(row, metric));
    }
    return value_of(mean);
}

/* Metrics of scores */

typedef struct {
    int64_t part, sample;
} member;

static int compare_members(const void *a, const void *b)
{
    const member *left = a;
    const member *right = b;
    if (left->part != right->part)
        return left->part < right->part ? -1 : 1;
    return (left->sample > right->sample) - (left->sample < right->sample);
}

static void append_sample(cv_scores *to, const cv_scores *from, int64_t sample)
{
    int64_t scores = from->classes * from->pixels;
    memcpy(to->scores + to->samples * scores, from->scores + sample * scores, scores * sizeof(float));
    memcpy(to->labels + to->samples * from->pixels, from->labels + sample * from->pixels, from->pixels * sizeof(float));
    to->samples++;
}

/* `members` are sorted, and `part` has room for the scores of any of the parts. */
static bool average_parts(const cv_scores *all, const member *members, cv_scores *part, const cv_metric_def *def,
                          cv_transport *transport, double *value, cv_error *err)
{
    running_mean mean = {0};
    for (int64_t i = 0; i < all->samples; i++) {
        append_sample(part, all, members[i].sample);
        bool ends_part = i + 1 == all->samples || members[i + 1].part != members[i].part;
        if (!ends_part)
            continue;

        double result;
        if (!def->from_scores(part, transport, &result, err))
            return false;
        add_result(&mean, result);
        part->samples = 0;
    }

    *value = value_of(mean);
    return true;
}

bool cv_parts_mean_of_scores(const cv_scores *scores, const cv_metric_by_part *metric, cv_transport *transport,
                             double *mean, cv_error *err)
{
    cv_scores part = *scores;
    part.samples = 0;
    part.scores = cv_alloc(scores->samples * scores->classes, scores->pixels * sizeof(float), err);
    part.labels = cv_alloc(scores->samples, scores->pixels * sizeof(float), err);
    member *members = cv_alloc(scores->samples, sizeof *members, err);

    bool ok = part.scores && part.labels && members;
    if (ok) {
        for (int64_t i = 0; i < scores->samples; i++)
            members[i] = (member){.part = metric->per == CV_PER_GROUP ? (int64_t)scores->groups[i] : i, .sample = i};
        qsort(members, scores->samples, sizeof *members, compare_members);
        ok = average_parts(scores, members, &part, metric->def, transport, mean, err);
    }

    free(part.scores);
    free(part.labels);
    free(members);
    return ok;
}
