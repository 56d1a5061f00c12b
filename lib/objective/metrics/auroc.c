/* The exact area under the ROC curve: the chance that a member of a class outranks a non-member, with ties counted
 * half. For two classes it is that of class 1; for more, the mean over the classes that occur, each against the rest.
 *
 * An item is a sample, or a pixel of one. Items are ranked for class k by its log-odds, which orders them as the
 * softmax probability does, but does not round to 1 when a model is sure, which would make false ties:
 *
 *   s[k] - log (sum over j != k of exp s[j])  =  s[k] - m - log (sum over j != k of exp (s[j] - m))
 *
 * with m the largest of the other scores. For every class but the top one, m is the top score, and the sum is the
 * item's whole sum less one term. So one pass over an item's scores serves all its classes. */
#include "math/elementary.h"
#include "objective/metric.h"

#include <math.h>
#include <stdlib.h>

/* Terms are added in fixed point. A sum then does not depend on their order, and one can be taken out again exactly,
 * so items that should tie do. Each sum has a term of 1, so this is far finer than the scores, which are floats. */
#define FIXED_ONE 0x1p39

enum { OPERATIONS_BETWEEN_HEARTBEATS = 1 << 20 };

typedef struct {
    int64_t first_score;
    int32_t label, top_class;
    uint64_t whole_sum;
    double top_log_odds;
} item;

typedef struct {
    const cv_scores *scores;
    item *items; /* those that are not ignored */
    int64_t item_count;
    double *members; /* the log-odds of one class's */
    cv_transport *transport;
    int64_t operations;
} ranking;

/* A large split takes minutes, in which this rank must not be taken for frozen. */
static void count_work(ranking *r, int64_t operations)
{
    r->operations += operations;
    if (r->operations < OPERATIONS_BETWEEN_HEARTBEATS)
        return;

    cv_error ignored; /* the next exchange will meet the same failure */
    cv_transport_heartbeat(r->transport, &ignored);
    r->operations = 0;
}

static double score_of(const ranking *r, const item *it, int64_t k)
{
    return r->scores->scores[it->first_score + k * r->scores->pixels];
}

static uint64_t term(double score, double largest)
{
    return (uint64_t)(FIXED_ONE * (score < largest ? cv_double_exp(score - largest) : 1));
}

static double log_odds_from(double score, double largest_other, uint64_t sum_of_others)
{
    return score - largest_other - cv_double_log((double)sum_of_others / FIXED_ONE);
}

static double log_odds(const ranking *r, const item *it, int64_t k)
{
    if (k == it->top_class)
        return it->top_log_odds;

    double score = score_of(r, it, k);
    double top = score_of(r, it, it->top_class);
    return log_odds_from(score, top, it->whole_sum - term(score, top));
}

/* False if the item cannot be ranked. */
static bool summarise(const ranking *r, item *it)
{
    int64_t classes = r->scores->classes;
    for (int64_t k = 0; k < classes; k++) {
        if (isnan(score_of(r, it, k)))
            return false;
        if (score_of(r, it, k) > score_of(r, it, it->top_class))
            it->top_class = (int32_t)k;
    }

    double top = score_of(r, it, it->top_class);
    double second = -INFINITY;
    for (int64_t k = 0; k < classes; k++)
        if (k != it->top_class)
            second = fmax(second, score_of(r, it, k));

    uint64_t sum_below_top = 0;
    for (int64_t k = 0; k < classes; k++) {
        it->whole_sum += term(score_of(r, it, k), top);
        if (k != it->top_class)
            sum_below_top += term(score_of(r, it, k), second);
    }
    it->top_log_odds = log_odds_from(top, second, sum_below_top);
    return !isnan(it->top_log_odds);
}

static bool list_items(ranking *r)
{
    const cv_scores *s = r->scores;
    for (int64_t i = 0; i < s->samples * s->pixels; i++) {
        if (s->labels[i] == (float)s->ignored_label)
            continue;

        item *it = &r->items[r->item_count++];
        int64_t sample = i / s->pixels;
        it->first_score = sample * s->classes * s->pixels + i % s->pixels;

        bool is_a_class = s->labels[i] >= 0 && s->labels[i] < (float)s->classes;
        it->label = is_a_class ? (int32_t)s->labels[i] : -1;
        if (!summarise(r, it))
            return false;
        count_work(r, s->classes);
    }
    return true;
}

static int compare_log_odds(const void *a, const void *b, void *context)
{
    double x = *(const double *)a;
    double y = *(const double *)b;
    count_work(context, 1);
    return (x > y) - (x < y);
}

/* How many of the sorted values are below `value`; with `counts_ties`, also those equal to it. */
static int64_t count_below(const double *sorted, int64_t count, double value, bool counts_ties)
{
    int64_t low = 0, high = count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (sorted[middle] < value || (counts_ties && sorted[middle] == value))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double area_for_class(ranking *r, int64_t k)
{
    const item *end = r->items + r->item_count;
    int64_t members = 0;
    for (const item *it = r->items; it < end; it++) {
        if (it->label == k)
            r->members[members++] = log_odds(r, it, k);
        count_work(r, 1);
    }

    int64_t others = r->item_count - members;
    if (!members || !others)
        return NAN;

    qsort_r(r->members, members, sizeof *r->members, compare_log_odds, r);
    double wins = 0;
    for (const item *it = r->items; it < end; it++) {
        if (it->label == k)
            continue;

        double rival = log_odds(r, it, k);
        int64_t below = count_below(r->members, members, rival, false);
        bool has_tie = below < members && r->members[below] == rival;
        int64_t tied = has_tie ? count_below(r->members + below, members - below, rival, true) : 0;
        wins += (double)(members - below) - (double)tied / 2;
        count_work(r, 1);
    }
    return wins / ((double)members * (double)others);
}

static double mean_area(ranking *r)
{
    double sum = 0;
    double defined = 0;
    for (int64_t k = r->scores->classes == 2 ? 1 : 0; k < r->scores->classes; k++) {
        double area = area_for_class(r, k);
        if (isnan(area))
            continue;
        sum += area;
        defined++;
    }
    return defined > 0 ? sum / defined : NAN;
}

static bool auroc_from_scores(const cv_scores *scores, cv_transport *transport, double *value, cv_error *err)
{
    ranking r = {.scores = scores, .transport = transport};
    r.items = cv_alloc(scores->samples * scores->pixels, sizeof *r.items, err);
    r.members = cv_alloc(scores->samples * scores->pixels, sizeof *r.members, err);
    bool ok = r.items && r.members;
    if (ok)
        *value = list_items(&r) ? mean_area(&r) : NAN;

    free(r.items);
    free(r.members);
    return ok;
}

const cv_metric_def cv_metric_auroc = {
    .kind = {.name = "auroc",
             .help = "The exact area under the ROC curve, with ties counted half: of class 1 for two classes, else the "
                     "mean of each against the rest.",
             .args = cv_metric_args},
    .maximises = true,
    .compares = CV_COMPARES_CLASSES,
    .from_scores = auroc_from_scores,
    .working_bytes = sizeof(item) + sizeof(double),
};
