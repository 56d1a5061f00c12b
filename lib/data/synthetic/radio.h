/* Bursts of digital modulations, to tell apart. */
#ifndef CV_DATA_SYNTHETIC_RADIO_H
#define CV_DATA_SYNTHETIC_RADIO_H

#include "data/synthetic/generator.h"

extern const cv_generator cv_generator_radio;

#endif
