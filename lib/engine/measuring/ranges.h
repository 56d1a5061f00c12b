/* SSIM for each group takes the group's maximum for its range, and so needs that before the group's first sample. */
#ifndef CV_ENGINE_MEASURING_RANGES_H
#define CV_ENGINE_MEASURING_RANGES_H

#include "engine/measuring/tally.h"

/* If the tally has such a metric, goes through the targets of an epoch to find the maxima, and leaves the feed
 * anywhere. The tally must have been reset. All ranks call it together. */
bool cv_tally_find_ranges(cv_tally *tally, const cv_samples *samples, cv_feed *feed, int64_t epoch, cv_error *err);

#endif
