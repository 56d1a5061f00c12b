/* Running a model in the caller's own process. Begin at session.h. */
#ifndef CV_ENGINE_H
#define CV_ENGINE_H

#include "engine/layer_times.h"
#include "engine/measuring/evaluation.h"
#include "engine/measuring/layer_stats.h"
#include "engine/measuring/measurement.h"
#include "engine/predictor.h"
#include "engine/session.h"

#endif
