/* The groups of a split's samples, such as patients or signal-to-noise ratios. */
#ifndef CV_DATA_SPLIT_GROUPS_H
#define CV_DATA_SPLIT_GROUPS_H

#include "base/memory.h"
#include "data/split/split.h"

/* Reads the source CV_GROUP, and sets the split's groups, numbered in ascending order of their values. */
bool cv_split_read_groups(cv_split *split, cv_arena *arena, cv_error *err);

/* A split's rows, sorted by group: those of group g are from rows[first[g]] up to rows[first[g + 1]], and ascend. */
typedef struct {
    int64_t *rows;
    int64_t *first;
    int *order;    /* the groups that have any rows, as they are met */
    int count;     /* of those */
    bool are_runs; /* each group's samples come one after another */
} cv_grouping;

bool cv_split_group(const cv_split *split, cv_grouping *grouping, cv_arena *arena, cv_error *err);

#endif
