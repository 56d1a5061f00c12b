/* Undersampled MRI of random heads. */
#ifndef CV_DATA_SYNTHETIC_PHANTOM_H
#define CV_DATA_SYNTHETIC_PHANTOM_H

#include "data/synthetic/generator.h"

extern const cv_generator cv_generator_phantom;

#endif
