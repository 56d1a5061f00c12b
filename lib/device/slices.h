/* A batch is cut into slices, whose sums are added in one fixed order, however they are shared among ranks. */
#ifndef CV_DEVICE_SLICES_H
#define CV_DEVICE_SLICES_H

enum { CV_MAX_SLICES = 4096 };

/* The order is a tree: a run of slices splits after the largest power of two below its length. Six slices add up as
 * ((0 + 1) + (2 + 3)) + (4 + 5). */
static inline int cv_tree_middle(int begin, int end)
{
    int half = 1;
    while (2 * half < end - begin)
        half *= 2;
    return begin + half;
}

#endif
