/* Random numbers: Philox as a pure function of a key and an index. There is no state to save or share. */
#ifndef CV_MATH_RANDOM_H
#define CV_MATH_RANDOM_H

#include <stdint.h>

/* Keeps apart the numbers that one seed gives for different uses. Results depend on these values. */
typedef enum {
    CV_RANDOM_INIT = 1,
    CV_RANDOM_SHUFFLE,
    CV_RANDOM_SHUFFLE_BUFFER,
    CV_RANDOM_HOLD_OUT,
    CV_RANDOM_SYNTHETIC,
    CV_RANDOM_SAMPLE,
    CV_RANDOM_WINDOW_OFFSET,
} cv_random_purpose;

/* The key. Keys that differ in any member give independent numbers. */
typedef struct {
    uint64_t seed;
    cv_random_purpose purpose;
    uint64_t epoch;
    uint64_t sample;
    uint64_t stream; /* tells apart layers, tensors or shuffle buffers */
} cv_random;

/* From 0 to `bound` - 1. */
uint64_t cv_random_below(const cv_random *key, uint64_t index, uint64_t bound);

/* In (0, 1). */
double cv_random_uniform(const cv_random *key, uint64_t index);

/* Two independent standard normals. */
void cv_random_normals(const cv_random *key, uint64_t index, double pair[2]);

/* The item at `position` in the key's permutation of `count` items, in constant memory. */
int64_t cv_random_permute(const cv_random *key, int64_t position, int64_t count);

#endif
