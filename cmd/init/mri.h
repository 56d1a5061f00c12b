/* A first spec for volumes of k-space and their images, as fastMRI has them. */
#ifndef CV_INIT_MRI_H
#define CV_INIT_MRI_H

#include "data/data.h"

/* The split's key under `data`, and its sources. `folder` is as for cv_suggest_split. */
void cv_mri_print_split(const cv_guess *guess, cv_split_id split, const char *folder, FILE *out);

/* The rest of `data`, the model, the loss and the metrics. */
void cv_mri_print_model(const cv_guess *guess, FILE *out);

#endif
