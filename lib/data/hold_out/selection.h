/* The state of choosing which samples are held out. They fall into strata, each of which gives its share: a stratum for
 * each class with `stratify`, and otherwise one for all. */
#ifndef CV_DATA_HOLD_OUT_SELECTION_H
#define CV_DATA_HOLD_OUT_SELECTION_H

#include "base/memory.h"
#include "data/split/spec.h"
#include "data/split/split.h"
#include "math/random.h"

typedef enum { CV_SAMPLE_STAYS, CV_SAMPLE_IS_HELD, CV_SAMPLE_IS_DROPPED } cv_fate;

typedef struct {
    const cv_split *whole;
    const cv_hold_out_spec *how;
    const char *name;    /* the part's */
    const cv_yaml *node; /* and its spec, to locate errors */
    cv_random key;

    int stratum_count;
    int *stratum_of;        /* by sample */
    int64_t *stratum_sizes; /* in samples */

    /* What goes whole to one side: the split's groups, or blocks. */
    int group_count;
    int *group_of; /* by sample; NULL if each is by itself */

    unsigned char *fates; /* by sample; each is a cv_fate */
    cv_arena arena;
} cv_selection;

/* The first five members must be set. At first every sample stays. Free the arena even if this fails. */
bool cv_selection_open(cv_selection *chosen, cv_error *err);

typedef struct {
    int64_t size;
    int stratum; /* of its first sample */
    bool is_held;
} cv_selected_group;

/* By the groups' numbers, in the selection's arena. */
cv_selected_group *cv_selection_list_groups(cv_selection *chosen, cv_error *err);

/* The group that comes at this turn, in the seeded order. */
cv_selected_group *cv_selection_group_at(const cv_selection *chosen, cv_selected_group *groups, int turn);

/* Gives each sample the fate of its group. */
void cv_selection_follow_groups(cv_selection *chosen, const cv_selected_group *groups);

#endif
