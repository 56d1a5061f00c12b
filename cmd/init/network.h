/* The model of a first spec. */
#ifndef CV_INIT_NETWORK_H
#define CV_INIT_NETWORK_H

#include "data/data.h"

typedef struct {
    const cv_source *x;
    const cv_source *y; /* x, if there are no targets */
    int64_t classes;    /* 0 if y is values */

    cv_shape shape;   /* of the model's input: its channels, and then the spatial axes */
    int spatial_axes; /* 0 for a vector */
    bool keeps_shape; /* y has a class, or some values, for each position of x */
    cv_shape target;  /* that y is given, if it is values */
    FILE *out;
} cv_draft_network;

/* `has_positions` if y's classes are for the positions of a sample, and not one-hot. */
cv_draft_network cv_draft_network_plan(const cv_source *x, const cv_source *y, int64_t classes, bool has_positions);
void cv_draft_network_print(const cv_draft_network *d);

/* Such as [2, 128]. */
cv_short_text cv_list_of(cv_shape shape);

#endif
