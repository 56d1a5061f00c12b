/* The brightest element of a sample, for PSNR and SSIM. */
#ifndef CV_OBJECTIVE_PEAK_H
#define CV_OBJECTIVE_PEAK_H

#include "ir/op.h"

/* Each sample's largest |y|^2. */
cv_value cv_peak_power(cv_graph *g, cv_value y);

#endif
