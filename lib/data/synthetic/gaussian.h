/* Gaussian noise, with no relation between x and y. */
#ifndef CV_DATA_SYNTHETIC_GAUSSIAN_H
#define CV_DATA_SYNTHETIC_GAUSSIAN_H

#include "data/synthetic/generator.h"

extern const cv_generator cv_generator_gaussian;

#endif
