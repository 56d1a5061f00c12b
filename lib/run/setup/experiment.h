/* An experiment: a config, with what is settled after it is loaded. That is its data, and where it will run. */
#ifndef CV_RUN_SETUP_EXPERIMENT_H
#define CV_RUN_SETUP_EXPERIMENT_H

#include "base/hash.h"
#include "base/memory.h"
#include "config/config.h"
#include "config/load.h"
#include "data/data.h"

#include <jansson.h>

typedef struct {
    const cv_config *config;
    const char *checkpoint; /* that it was loaded from, if any */

    /* A copy of the config's tree, only to be written out. It learns trainer.slices when the data is opened, and which
     * texts are the paths of constants when a network is recorded. */
    cv_yaml *settled_spec;

    json_t *classes;             /* their names, if they have any */
    json_t *inherited_classes;   /* those of model.weights */
    json_t *own_classes;         /* those of the labels alone, until cv_experiment_fit_classes has merged the two */
    json_t *input_types;         /* that the checkpoint was trained on, if it says; see run/files/input_types.h */
    json_t *trained_recordings;  /* the same, if its x was recordings; see cv_recordings */
    const cv_yaml *trained_data; /* the data in the spec of the checkpoint, or of one that gives all the weights */
    int64_t label_offset;        /* what class 0 is called in the labels' file */
    const char *shown_layer;     /* whose output a prediction is; NULL for the last */
    bool covers_edges;           /* its windows and tiles leave nothing out, so that their outputs can be joined */

    /* Once the device is chosen: */
    int gpus;
    int ranks; /* 0 leaves it to the site */

    /* Once the data is open: */
    json_t *catalogue;
    cv_split splits[CV_SPLIT_COUNT];
    int slices;

    cv_arena arena;
} cv_experiment;

/* `path` is a spec, or a checkpoint, whose stored spec is then used. */
cv_experiment *cv_experiment_load(const char *path, cv_overrides overrides, cv_error *err);

/* From the text of a spec, which messages call `name`. */
cv_experiment *cv_experiment_parse(const char *name, const char *text, cv_overrides overrides, cv_error *err);

/* cv_experiment_load in two halves, between which the caller may change `*root`. Until the second has succeeded, the
 * experiment has no config. */
cv_experiment *cv_experiment_read(const char *path, cv_yaml **root, cv_error *err);
bool cv_experiment_configure(cv_experiment *e, cv_yaml *root, const char *path, cv_overrides overrides, cv_error *err);

/* Between those halves: takes out of the spec its splits, and what serves only them. */
void cv_experiment_forget_splits(const cv_experiment *e, cv_yaml *root);

/* A checkpoint's model, with no data. */
cv_experiment *cv_experiment_load_model(const char *checkpoint, cv_overrides overrides, cv_error *err);

/* Takes the classes and the data of model.weights, if that is a checkpoint. A file that cannot be read is reported
 * where the weights are checked; under a launcher, only rank 0 need have it. */
void cv_experiment_inherit(cv_experiment *e);

/* Another process's experiment, from the text of its settled spec. It borrows `checkpoint`, which may be NULL. */
cv_experiment *cv_experiment_rebuild(const char *spec, const char *checkpoint, cv_error *err);

void cv_experiment_free(cv_experiment *e);

#endif
