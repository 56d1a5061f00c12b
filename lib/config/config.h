/* A spec as a typed struct. It is filled once, by config/load.h, and nothing changes it afterwards. */
#ifndef CV_CONFIG_CONFIG_H
#define CV_CONFIG_CONFIG_H

#include "data/data.h"
#include "device/settings.h"
#include "layers/layers.h"
#include "objective/objective.h"
#include "objective/registry.h"
#include "optim/optim.h"
#include "yaml/yaml.h"

#define CV_UNLIMITED INT64_MAX

/* `auto`, or a number above 0. */
typedef struct {
    bool is_auto;
    int64_t value; /* 0 if it is `auto` */
} cv_auto_int;

/* How many of an epoch's batches are used. */
typedef struct {
    enum { CV_ALL_BATCHES, CV_BATCH_COUNT, CV_BATCH_FRACTION } kind;
    int64_t count;
    double fraction; /* above 0 and below 1 */
} cv_batch_limit;

/* The members of these enums are in the order of the words in config/schema.c. */
typedef enum { CV_SHARDING_GLOBAL, CV_SHARDING_BY_FILE } cv_sharding;
typedef enum { CV_MATCH_BY_NAME, CV_MATCH_BY_ORDER } cv_weights_matching;
typedef enum { CV_DEVICE_AUTO, CV_DEVICE_CPU, CV_DEVICE_CUDA } cv_device_choice;
typedef enum { CV_PRECISION_FP32, CV_PRECISION_TF32 } cv_precision;

typedef struct {
    const cv_yaml *section;                /* all of `data`, which lib/data reads */
    const cv_yaml *splits[CV_SPLIT_COUNT]; /* NULL for one that is not there */
    int64_t batch_size;
    bool shuffle;
    bool drop_last;
    cv_sharding sharding;
    int64_t shuffle_buffer;
    bool mixed_shapes;
    const cv_yaml *classes;    /* a list of names, or NULL */
    const cv_yaml *transforms; /* these three are lists of layers */
    const cv_yaml *target_transforms;
    const cv_yaml *augment;
} cv_data_config;

/* The spec that a checkpoint holds, without the files that its run started from. */
typedef cv_yaml *cv_stored_spec_reader(cv_arena *arena, const char *path, cv_error *err);

/* The `weights` of a network. */
typedef struct {
    const char *network;    /* its name, in full */
    const cv_yaml *weights; /* a path */
    bool is_whole_model;    /* it was all of that file's model, as one that is brought along is */
} cv_network_file;

typedef struct {
    const char *weights; /* an absolute path, or NULL */
    bool strict;
    cv_weights_matching match;
    const cv_yaml *blocks; /* this and the next two are NULL if there are none */
    const cv_yaml *block_defaults;
    const cv_yaml *networks;
    const cv_yaml *layers;

    cv_network_file *network_files;
    int network_file_count;
} cv_model_config;

typedef struct {
    int64_t max_epochs; /* either may be CV_UNLIMITED */
    int64_t max_steps;
    double max_time; /* seconds, or infinity */
    cv_auto_int ranks;
    cv_auto_int threads;
    cv_device_choice device;
    cv_auto_int slices; /* as asked for; the data may allow fewer */
    bool deterministic;
    cv_precision precision;
    cv_kernel_choice kernels;
    bool cuda_graphs;
    int64_t accumulate_grad_batches;
    double gradient_clip_val; /* 0 for none */
    bool log_gradient_norm;
    cv_batch_limit limit_train_batches;
    cv_batch_limit limit_val_batches;
    int64_t check_val_every_n_epoch;
    double timeout; /* seconds */
} cv_trainer_config;

typedef struct {
    bool is_on;
    cv_monitor monitor;
    int64_t patience;
    double min_delta;
} cv_early_stopping_config;

typedef struct {
    cv_monitor monitor;    /* picks the best epoch */
    int64_t every_n_steps; /* 0 for only at the ends of epochs */

    /* Which epochs keep a checkpoint of their own. Either may be 0, for none. */
    int64_t top_k;
    int64_t every_n_epochs;
} cv_checkpoint_config;

enum { CV_MAX_PHASES = 16, CV_MAX_THREADS = 1024 };

/* A spec with `loss` has one phase, which has no name and trains everything at every step. */
typedef struct {
    const char *name;
    const cv_yaml *train; /* the names of networks or entries; NULL for all */
    int64_t every;
    cv_objective_config objective; /* only the last phase's has metrics */
    cv_optimizer_config optimizer;
    cv_lr_schedule_config schedule;
} cv_phase_config;

/* What is logged for each split, and where it comes from. The first is "loss". */
typedef struct {
    const char *name;
    int phase;
    int result; /* of that phase's objective */
} cv_column;

/* A column that has the gradient norm of a phase. */
typedef struct {
    const char *name;
    int phase;
} cv_norm_column;

typedef struct {
    bool is_on;
    double decay;
} cv_ema_config;

typedef struct {
    const char *name;
    int64_t seed;
    cv_data_config data;
    cv_model_config model;
    cv_phase_config phases[CV_MAX_PHASES];
    int phase_count;
    cv_column columns[CV_MAX_RESULTS];
    int column_count;
    cv_norm_column norm_columns[1 + CV_MAX_PHASES];
    int norm_column_count;
    cv_ema_config ema;
    cv_trainer_config trainer;
    cv_early_stopping_config early_stopping;
    cv_checkpoint_config checkpoint;

    /* Whether there is a val split, and trainer.limit_val_batches is not 0. */
    bool validates;

    /* The resolved spec. It serves only to be written out, and to locate errors. */
    const cv_yaml *tree;
} cv_config;

/* The last, whose loss, metrics and rate are the run's. */
static inline const cv_phase_config *cv_config_main_phase(const cv_config *config)
{
    return &config->phases[config->phase_count - 1];
}

/* Where a dotted key such as "trainer.slices" stands, for cv_yaml_refuse. NULL if the spec does not have it. */
const cv_yaml *cv_config_locate(const cv_config *config, const char *key);

#endif
