/* A score for each group of a split: a classifier's accuracy, or else the NMSE. */
#ifndef CV_REPORT_FINDINGS_VIEWS_GROUPS_H
#define CV_REPORT_FINDINGS_VIEWS_GROUPS_H

#include "report/findings/shown.h"

/* Start from zeros. */
typedef struct {
    int64_t samples;
    double part, whole; /* the right labels and all that count, or the energies of the error and the target */
} cv_group_score;

void cv_group_score_add(cv_group_score *score, const cv_shown_sample *sample, const cv_shown *shown);

/* `scores` has one for each of the split's groups. */
bool cv_view_groups(json_t *findings, const cv_group_score *scores, const cv_split *split, const cv_shown *shown,
                    cv_error *err);

#endif
