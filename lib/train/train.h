/* What the commands do: load an experiment, and fit, evaluate, time or describe it. */
#ifndef CV_TRAIN_H
#define CV_TRAIN_H

#include "config/schema.h"
#include "launch/launch.h"
#include "run/experiment.h"

#include <stdio.h>

bool cv_experiment_choose_device(const cv_site *site, cv_experiment *e, cv_error *err);
/* The spec without the keys that cannot change a checkpoint: where it runs, for how long, and how often it saves. */
cv_yaml *cv_experiment_essence(cv_experiment *e, cv_error *err);
/* Of a copy of the spec, which this spoils. Hosts may keep the same data in different places and have different cores,
 * so paths, the name and the threads do not count. */
bool cv_experiment_hash(cv_yaml *spec, cv_hash *hash, cv_error *err);
/* Launches cv_train_job with `task`, an object that this takes over. `ranks` and `threads` of 0 follow the spec. */
json_t *cv_experiment_launch(cv_site *site, cv_experiment *e, json_t *task, int ranks, int threads, cv_error *err);

typedef struct {
    const char *out; /* NULL for a new runs/NAME/N */
    bool resume;
    const char *resume_from;
} cv_fit_options;

/* These check all that they can, and then launch the ranks. They return new objects. */

/* The run's summary, with its `folder` and, if it was interrupted, the `signal`. */
json_t *cv_fit(cv_site *site, cv_experiment *experiment, const cv_fit_options *options, cv_error *err);
/* The loss, the samples and each metric, on the split of this name. */
json_t *cv_eval(cv_site *site, cv_experiment *experiment, const char *name, cv_error *err);
/* {"runs": [...]}: at one rank, and at trainer.ranks. */
json_t *cv_bench(cv_site *site, cv_experiment *experiment, int64_t steps, cv_error *err);
/* {"passed", "workers", "cases", "primitives"}: small networks that use every primitive, against the portable CPU code.
 * `only` may give the number of the one to run. */
json_t *cv_selftest(cv_site *site, const char *only, cv_overrides overrides, cv_error *err);
/* What the ranks of all of these run. */
json_t *cv_train_job(cv_worker *worker, const json_t *brief, cv_error *err);

/* Prints what is in a spec, a checkpoint or a data file. For a data file, the overrides are a source's options. */
bool cv_inspect(const char *path, cv_overrides overrides, FILE *out, cv_error *err);
/* A source from the command line: a file and options, over those of `defaults` if that is given. */
cv_yaml *cv_source_from_words(cv_arena *arena, const cv_yaml *defaults, const char *path, cv_overrides options,
                              cv_error *err);

/* The reference: every layer, loss, metric, optimiser, schedule and task; their names; or those of one name. */
void cv_reference_print_all(FILE *out);
void cv_reference_print_index(FILE *out);
bool cv_reference_print(const char *name, FILE *out, cv_error *err);

typedef struct {
    const char *input, *output, *layer;
} cv_predict_options;

/* {"samples", "output"}. The overrides are options of the input, further named inputs, or keys of the spec. */
json_t *cv_predict(cv_site *site, const char *checkpoint, const cv_predict_options *options, cv_overrides overrides,
                   cv_error *err);
/* What a report shows of a checkpoint: {"split", "layers", "classes", "confusion", "pictures"}. */
json_t *cv_examine(cv_site *site, const char *checkpoint, cv_error *err);
bool cv_export(const char *checkpoint, const char *path, cv_error *err);
bool cv_diff(const char *first, const char *second, FILE *out, bool *are_equal, cv_error *err);
/* A spec for a data file, for the caller to free. `labels` may be NULL. */
char *cv_starter_spec(const char *path, const char *labels, cv_overrides options, cv_error *err);
json_t *cv_json_schema(void);
/* A spec's values as text, by dotted key. */
json_t *cv_spec_flatten(const cv_yaml *root);

#endif
