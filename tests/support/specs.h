/* Small specs that several suites use. Each function writes spec.yaml. */
#ifndef CV_SUPPORT_SPECS_H
#define CV_SUPPORT_SPECS_H

#include <complex.h>

/* Layers that give their input back, and have a parameter so that `fit` takes them. */
#define LEARNS_NOTHING "{type: parameter, shape: [1], dtype: real}, input + 0 * _"

/* `data` and `layers` are what goes between the brackets of those keys, and `rest` is further lines of YAML. */
void write_spec(const char *data, const char *layers, const char *rest);
/* Fits y.npy to x.npy, unshuffled, by the mean squared error. */
void write_regression(const char *layers, const char *rest);
/* The same with the model y = w x. Also writes the starting w. */
void write_scaling(float complex start, const char *rest);
/* One linear layer that classifies the files of write_shards, in batches of 8. */
void write_shard_classifier(void);

#endif
