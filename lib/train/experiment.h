/* An experiment, and the networks recorded from it. Nothing here needs a device. */
#ifndef CV_EXPERIMENT_H
#define CV_EXPERIMENT_H

#include "model/model.h"
#include "train/metrics.h"
#include "train/optimizers.h"
#include "train/train.h"

/* A figure of the log that decides something. */
typedef struct {
    cv_split_id split;
    int figure; /* 0 is the loss; then the metrics; then the parts of a list of losses */
    bool maximises;
} cv_monitor;

/* clang-format off */
#define CV_MONITOR_ARGS \
    {"monitor", CV_ARG_TEXT, .help = "A column of the log: val_loss, or train_loss with no validation."}, \
    {"mode", CV_ARG_WORD, .words = "min max", .help = "Which way is better; follows from the figure."}
/* clang-format on */

struct cv_experiment {
    cv_arena arena;
    cv_yaml *spec, *data, *trainer;
    const char *checkpoint; /* that it was loaded from, if any */
    const cv_loss_def *losses[CV_MAX_LOSSES];
    const cv_optimizer_def *optimizer;
    const cv_schedule_def *schedule; /* NULL for a constant rate */
    const cv_metric_def *metrics[CV_MAX_METRICS];
    const char *figure_names[CV_MAX_FIGURES];
    int loss_count, metric_count, figure_count;
    bool validates;
    cv_monitor best, stopping, plateau;
    json_t *classes; /* their names, if labels are text */
    int64_t label_offset;
    const char *shown_layer; /* whose output a prediction is; NULL for the last */
    int gpus, ranks;         /* once the device is chosen; ranks of 0 is for the site to settle */
                             /* Once the data is open: */
    json_t *catalogue;
    cv_split splits[CV_SPLIT_COUNT];
    int slices;
};

extern const cv_arg cv_spec_args[];

/* cv_experiment_load in two steps, between which `*root` may be changed. The second frees the experiment on failure. */
cv_experiment *cv_experiment_read(const char *path, cv_yaml **root, cv_error *err);
cv_experiment *cv_experiment_finish(cv_experiment *e, cv_yaml *root, const char *path, cv_overrides overrides,
                                    cv_error *err);
/* The classes' names; or failing those, their numbers as the labels' file has them. */
json_t *cv_experiment_class_names(const cv_experiment *e, int64_t count);
/* Checks `written` against the whole schema, and fills in the first half of the experiment. */
bool cv_experiment_resolve(cv_experiment *e, const cv_yaml *written, cv_error *err);
bool cv_experiment_choose_device(const cv_site *site, cv_experiment *e, cv_error *err);
/* Looks at the splits whose bits are set, and settles trainer.slices. */
bool cv_experiment_open_data(cv_experiment *e, unsigned wanted, cv_error *err);
bool cv_experiment_sampling(const cv_experiment *e, cv_split_id split, bool training, cv_sampling *sampling,
                            cv_error *err);
/* The spec without the keys that cannot change a checkpoint: where it runs, for how long, and how often it saves. */
cv_yaml *cv_experiment_essence(cv_experiment *e, cv_error *err);
/* Of a copy of the spec, which this spoils. Hosts may keep the same data in different places and have different cores,
 * so paths, the name and the threads do not count. */
bool cv_experiment_hash(cv_yaml *spec, cv_hash *hash, cv_error *err);
cv_hash cv_experiment_fingerprint(const cv_experiment *e);
/* For the layer `constant`; the context is the experiment. */
const cv_yaml *cv_experiment_describe_constant(void *context, const char *tensor, const cv_yaml *entry, cv_type *type,
                                               cv_error *err);

/* Launches cv_train_job with `task`, an object that this takes over. `ranks` and `threads` of 0 follow the spec. */
json_t *cv_experiment_launch(cv_site *site, cv_experiment *e, json_t *task, int ranks, int threads, cv_error *err);
/* The other end: the experiment as a worker gets it. */
cv_experiment *cv_experiment_receive(const json_t *brief, cv_error *err);

typedef enum {
    CV_FOR_TRAINING,
    CV_FOR_EVALUATION,
    CV_FOR_DIAGNOSIS, /* the training forward pass, with a sum for each layer that is NaN if its output is not finite */
    CV_FOR_WATCHING,  /* the evaluation forward pass alone: the caller says what to keep */
    CV_FOR_CENSUS,    /* the denominator of each loss, and nothing else */
    CV_FOR_PREDICTION, /* it keeps the output */
    CV_FOR_DISPLAY,    /* it keeps all that a report shows */
} cv_purpose;

enum { CV_SHOWN_INPUT, CV_SHOWN_OUTPUT, CV_SHOWN_TARGET, CV_SHOWN_CLASS, CV_SHOWN_LABEL, CV_SHOWN_COUNT };

typedef struct {
    cv_graph *graph;
    cv_arena arena;
    cv_error err;
    cv_model model;
    cv_value inputs[CV_MAX_SOURCES];
    cv_loss losses[CV_MAX_LOSSES];
    const cv_loss *on_classes, *on_values; /* the first of each kind, which metrics use */
    /* Kept totals, which lie end to end in a tally. The first two are the numerator and denominator of what is
     * minimised. */
    cv_value *sums;
    int sum_count;
    int64_t sum_length, figure_offsets[CV_MAX_FIGURES];
    bool has_figures;
    cv_value scores, peaks;          /* kept, with the labels, if a metric needs every sample's */
    cv_value factors[CV_MAX_LOSSES]; /* settings, for those of a list whose denominators need a census */
    bool needs_census;
    cv_value shown[CV_SHOWN_COUNT]; /* kept, in row-major order */
    const cv_tensor *tensors;
    int tensor_count;
} cv_network;

/* Also tells the split which labels are valid. */
cv_network *cv_network_create(cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err);
void cv_network_free(cv_network *network);
/* Of one layer, or with -1 of all. A complex number counts as one. */
int64_t cv_network_parameters(const cv_network *network, int layer);
/* Adds shared doubles to the sums. */
bool cv_network_keep_sum(cv_network *network, cv_value total);
/* Whether a tensor starts from a measurement of the training split. */
bool cv_network_measures(const cv_network *network);
/* Creates the network, checks the split's labels against it, and warns of unused layers. */
cv_network *cv_network_check(cv_experiment *e, cv_split_id split, cv_purpose purpose, cv_error *err);

#endif
