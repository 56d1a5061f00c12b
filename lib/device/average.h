/* One step of a moving average of the weights, for any back end's compiler. */
#ifndef CV_DEVICE_AVERAGE_H
#define CV_DEVICE_AVERAGE_H

#include "math/elementary.h"

/* decay average + (1 - decay) weight. In this form, an average that equals its weight stays exactly so. */
CV_FORMULA float cv_moved_average(float average, float weight, float decay)
{
    return cv_without_subnormal(weight + decay * (average - weight));
}

#endif
