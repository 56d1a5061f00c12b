/* A sum of arrays in the order of a tree, as a back end is given it. lib/comm/tree.c draws the tree.
 *
 * It is written in postfix. Each term goes on a stack, and then its `additions` each replace the top two by their sum:
 *
 *     ((a + b) + (c + d)) + e        terms       a  b  c  d  e
 *                                    additions   0  1  0  2  1 */
#ifndef CV_DEVICE_TREE_SUM_H
#define CV_DEVICE_TREE_SUM_H

#include <stddef.h>
#include <stdint.h>

enum {
    CV_MOST_TREE_TERMS = 64,
    CV_TREE_DEPTH = 13, /* of the stack, in a tree of CV_MAX_SLICES */
};

typedef struct {
    char *data; /* it may be overwritten */
    int64_t additions;
} cv_tree_term;

/* Each array has doubles, and then floats. The struct has no padding, so that equal sums have equal bytes. */
typedef struct {
    char *total; /* it may be the first term */
    size_t double_bytes, bytes;
    int64_t count;
    cv_tree_term terms[CV_MOST_TREE_TERMS];
} cv_tree_sum;

#endif
