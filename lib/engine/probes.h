/* Probes, which tell for each layer whether its output for a batch is finite. */
#ifndef CV_ENGINE_PROBES_H
#define CV_ENGINE_PROBES_H

#include "engine/variants.h"

/* For a recorder: makes the probes the variant's outputs. */
bool cv_probes_record(cv_variant *variant, cv_error *err);

/* For the latest batch of that variant. */
bool cv_probe_is_finite(const cv_variant *variant, int layer);

#endif
