/* The exact area under the ROC curve: the chance that a member of a class outranks a non-member, with ties counted
 * half. For two classes it is that of class 1; for more, the mean over the classes that occur, each against the rest.
 */
#include "train/metrics.h"

#include <math.h>

typedef struct {
    double key;
    bool is_member;
} ranked;

static int compare_keys(const void *a, const void *b)
{
    double x = ((const ranked *)a)->key, y = ((const ranked *)b)->key;
    return (x > y) - (x < y);
}

/* The log-odds of class k. It orders samples as the softmax probability does, but does not round to 1 when a model is
 * sure, which would make false ties. */
static double log_odds(const cv_scores *s, const float *scores, int64_t k)
{
    double largest = -INFINITY, sum = 0;
    for (int64_t other = 0; other < s->classes; other++)
        if (other != k) largest = fmax(largest, scores[other * s->pixels]);
    for (int64_t other = 0; other < s->classes; other++)
        if (other != k) sum += exp(scores[other * s->pixels] - largest);
    return scores[k * s->pixels] - largest - log(sum);
}

static double area_for_class(const cv_scores *s, int64_t k, ranked *items)
{
    int64_t count = 0;
    for (int64_t i = 0; i < s->samples * s->pixels; i++) {
        if (s->labels[i] == (float)s->ignored_label) continue;
        const float *scores = s->scores + i / s->pixels * s->classes * s->pixels + i % s->pixels;
        items[count] = (ranked){log_odds(s, scores, k), s->labels[i] == (float)k};
        if (isnan(items[count++].key)) return NAN;
    }
    qsort(items, count, sizeof *items, compare_keys);
    double wins = 0, members = 0, others = 0;
    for (int64_t start = 0, end = 0; start < count; start = end) {
        double tied_members = 0;
        for (; end < count && items[end].key == items[start].key; end++) tied_members += items[end].is_member;
        double tied_others = (double)(end - start) - tied_members;
        wins += tied_members * (others + tied_others / 2);
        members += tied_members;
        others += tied_others;
    }
    return members > 0 && others > 0 ? wins / (members * others) : NAN;
}

bool cv_auroc(const cv_scores *s, double *value, cv_error *err)
{
    ranked *items = cv_alloc(s->samples * s->pixels, sizeof *items, err);
    if (!items) return false;
    double sum = 0, defined = 0;
    for (int64_t k = s->classes == 2 ? 1 : 0; k < s->classes; k++) {
        double area = area_for_class(s, k, items);
        if (isnan(area)) continue;
        sum += area;
        defined++;
    }
    free(items);
    *value = defined > 0 ? sum / defined : NAN;
    return true;
}
