/* What a phase's layers put out for one batch, and what gradients their parameters get from it. */
#ifndef CV_ENGINE_MEASURING_LAYER_STATS_H
#define CV_ENGINE_MEASURING_LAYER_STATS_H

#include "engine/phase.h"

/* Any of the numbers may be infinite or NaN. */
typedef struct {
    bool has_output; /* a layer within a scan has one for each turn, and so none here */
    double rms;
    double zero_share;

    bool has_gradient;
    double gradient_norm; /* of the mean loss, for the tensors that this layer is the first to use */
} cv_layer_stats;

typedef struct {
    const cv_network *network; /* the phase's, for this batch */
    cv_layer_stats *layers;    /* by the network's layers, and then one for the loss's own parameters */
    int64_t samples;
    double loss;
    double gradient_norm; /* of all the layers */
} cv_phase_stats;

/* Runs the feed's next batch as training would, but updates no weight. The phase must not have trained, and may not
 * afterwards. The layers go into `arena`. All ranks call it together. */
bool cv_phase_stats_measure(cv_phase_stats *stats, cv_phase *phase, cv_feed *feed, cv_arena *arena, cv_error *err);

#endif
