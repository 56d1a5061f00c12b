/* Wave functions, and where the cubic Schrodinger equation takes them. */
#ifndef CV_DATA_SYNTHETIC_SCHRODINGER_H
#define CV_DATA_SYNTHETIC_SCHRODINGER_H

#include "data/synthetic/generator.h"

extern const cv_generator cv_generator_schrodinger;

#endif
