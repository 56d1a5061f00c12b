/* The keys of a spec: for each, its type, its default, its help, what it can change and the field that it fills. */
#include "config/schema.h"

#include "comm/comm.h"
#include "config/config.h"
#include "model/model.h"
#include "objective/monitor.h"

/* Marks a key whose lists are of layers, for config/canonical.c. */
#define OF_LAYERS .members = cv_entry_args

#define DATA(member) CV_FIELD(cv_data_config, member)
static const cv_arg data_args[] = {
    {"train", CV_ARG_MAP, DATA(splits[CV_TRAIN]), .help = "The training split."},
    {"val", CV_ARG_MAP, DATA(splits[CV_VAL]), .help = "The validation split."},
    {"test", CV_ARG_MAP, DATA(splits[CV_TEST]), .effect = CV_DESCRIBES_RUN, .help = "A split for `eval` alone."},
    {"batch_size", CV_ARG_INT, CV_POSITIVE, .fallback = "64", DATA(batch_size),
     .help = "Global: the same on any number of ranks."},
    {"shuffle", CV_ARG_BOOL, .fallback = "true", DATA(shuffle), .help = "Shuffles the training split."},
    {"drop_last", CV_ARG_BOOL, .fallback = "false", DATA(drop_last),
     .help = "Leaves out training batches that are not full."},
    {"sharding", CV_ARG_WORD, .words = "global by_file", .fallback = "global", DATA(sharding),
     .help = "Index all rows, or stream files."},
    {"shuffle_buffer", CV_ARG_INT, CV_POSITIVE, .fallback = "1024", DATA(shuffle_buffer),
     .help = "Rows in each lane, under by_file."},
    {"mixed_shapes", CV_ARG_BOOL, .implied = "false", DATA(mixed_shapes),
     .help = "Lets files differ in the shape of their samples. A batch then holds samples of one shape."},
    {"classes", CV_ARG_TEXT, .many = true, DATA(classes), .help = "The names of the classes, from class 0 on."},
    {"transforms", CV_ARG_LIST, .fallback = "[]", OF_LAYERS, DATA(transforms),
     .help = "Layers without parameters, applied to x in every split."},
    {"target_transforms", CV_ARG_LIST, .fallback = "[]", OF_LAYERS, DATA(target_transforms), .help = "The same for y."},
    {"augment", CV_ARG_LIST, .fallback = "[]", OF_LAYERS, DATA(augment),
     .help = "Random changes to training samples, after the transforms."},
    {0},
};

#define MODEL(member) CV_FIELD(cv_model_config, member)
static const cv_arg model_args[] = {
    {"weights", CV_ARG_PATH, MODEL(weights), .effect = CV_DESCRIBES_RUN, .help = "A safetensors file to start from."},
    {"strict", CV_ARG_BOOL, .implied = "true", MODEL(strict), .effect = CV_DESCRIBES_RUN,
     .help = "False loads those of its tensors that fit, and lists the rest. True if left out."},
    {"match", CV_ARG_WORD, .words = "name order", .implied = "name", MODEL(match), .effect = CV_DESCRIBES_RUN,
     .help = "`order` pairs its modules with the layers by order and shape, whatever their names."},
    {"blocks", CV_ARG_MAP, OF_LAYERS, MODEL(blocks), .help = "Named lists of layers, usable as types."},
    {"block_defaults", CV_ARG_MAP, MODEL(block_defaults),
     .help = "Values for the $arguments that a block's use leaves out. `vars` fills this in."},
    {"networks", CV_ARG_MAP, MODEL(networks), .help = "Named lists of layers, whose uses all share their tensors."},
    {"layers", CV_ARG_LIST, .required = true, OF_LAYERS, MODEL(layers), .help = "The model."},
    {0},
};

#define TRAINER(member) CV_FIELD(cv_trainer_config, member)
static const cv_arg trainer_args[] = {
    {"max_epochs", CV_ARG_INT, CV_POSITIVE, TRAINER(max_epochs), .effect = CV_STEERS_PROCESSES,
     .help = "1, or unlimited if max_steps or max_time is given."},
    {"max_steps", CV_ARG_INT, CV_POSITIVE, .limit = INT64_MAX, TRAINER(max_steps), .effect = CV_STEERS_PROCESSES,
     .help = "Optimiser steps."},
    {"max_time", CV_ARG_ANY, .effect = CV_STEERS_PROCESSES,
     .help = "HH:MM:SS or DD:HH:MM:SS, after which this command saves and ends; --resume goes on."},
    {"ranks", CV_ARG_INT, CV_POSITIVE, .limit = CV_MAX_RANKS, .words = "auto", .fallback = "auto", TRAINER(ranks.value),
     .effect = CV_STEERS_PROCESSES, .help = "Processes."},
    {"threads", CV_ARG_INT, CV_POSITIVE, .limit = CV_MAX_THREADS, .words = "auto", .fallback = "auto",
     TRAINER(threads.value), .effect = CV_STEERS_PROCESSES, .may_differ_by_host = true, .help = "In each rank."},
    {"device", CV_ARG_WORD, .words = "auto cpu cuda", .fallback = "auto", TRAINER(device),
     .effect = CV_STEERS_PROCESSES, .help = "Where to compute."},
    {"slices", CV_ARG_INT, CV_POSITIVE, .limit = CV_MAX_SLICES, .words = "auto", .fallback = "auto",
     TRAINER(slices.value), .help = "The parts of a batch."},
    {"deterministic", CV_ARG_BOOL, .fallback = "true", TRAINER(deterministic),
     .help = "False allows algorithms to be picked by timing."},
    {"precision", CV_ARG_WORD, .words = "fp32 tf32", .fallback = "fp32", TRAINER(precision), .help = "Of products."},
    {"kernels", CV_ARG_WORD, .words = "auto portable libraries", .fallback = "auto", TRAINER(kernels),
     .effect = CV_STEERS_PROCESSES,
     .help =
         "On CUDA, `portable` gives the CPU's bytes, and `libraries` calls NVIDIA's; `auto` does for large slices."},
    {"cuda_graphs", CV_ARG_BOOL, .fallback = "true", TRAINER(cuda_graphs), .effect = CV_STEERS_PROCESSES,
     .help = "Replays launches as CUDA graphs; the bits are the same."},
    {"accumulate_grad_batches", CV_ARG_INT, CV_POSITIVE, .fallback = "1", TRAINER(accumulate_grad_batches),
     .help = "Batches in a step."},
    {"gradient_clip_val", CV_ARG_REAL, CV_NOT_NEGATIVE, .implied = "0.0", TRAINER(gradient_clip_val),
     .help = "The largest 2-norm of the whole gradient; 0 for none."},
    {"log_gradient_norm", CV_ARG_BOOL, .implied = "false", TRAINER(log_gradient_norm),
     .help = "Logs each epoch's mean of that norm, before clipping, as gradient_norm."},
    {"limit_train_batches", CV_ARG_ANY, .implied = "1.0", .help = "A count, or a fraction, of an epoch's batches."},
    {"limit_val_batches", CV_ARG_ANY, .implied = "1.0", .help = "The same; 0 turns validation off."},
    {"check_val_every_n_epoch", CV_ARG_INT, CV_POSITIVE, .fallback = "1", TRAINER(check_val_every_n_epoch),
     .help = "The last epoch is always validated."},
    {"timeout", CV_ARG_REAL, CV_POSITIVE, .fallback = "600", TRAINER(timeout), .effect = CV_STEERS_PROCESSES,
     .help = "Seconds that a rank may be silent."},
    {0},
};

#define EARLY_STOPPING(member) CV_FIELD(cv_early_stopping_config, member)
static const cv_arg early_stopping_args[] = {
    CV_MONITOR_ARGS,
    {"patience", CV_ARG_INT, CV_NOT_NEGATIVE, .fallback = "3", EARLY_STOPPING(patience),
     .help = "Checks in a row that may fail to improve."},
    {"min_delta", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0", EARLY_STOPPING(min_delta),
     .help = "An improvement is larger than this."},
    {0},
};

#define CHECKPOINT(member) CV_FIELD(cv_checkpoint_config, member)
static const cv_arg checkpoint_args[] = {
    CV_MONITOR_ARGS,
    {"every_n_steps", CV_ARG_INT, CV_POSITIVE, CHECKPOINT(every_n_steps), .effect = CV_STEERS_PROCESSES,
     .help = "Also saves within an epoch."},
    {"every_n_epochs", CV_ARG_INT, CV_NOT_NEGATIVE, CHECKPOINT(every_n_epochs), .effect = CV_STEERS_PROCESSES,
     .help = "Keeps epochs n, 2n and so on, as epoch-N.safetensors; 0 for none."},
    {"top_k", CV_ARG_INT, CV_NOT_NEGATIVE, CHECKPOINT(top_k), .effect = CV_STEERS_PROCESSES,
     .help = "Keeps so many of the best epochs, as epoch-N.safetensors; 0 for none."},
    {0},
};

#define PHASE(member) CV_FIELD(cv_phase_config, member)
const cv_arg cv_phase_args[] = {
    {"name", CV_ARG_TEXT, .required = true, PHASE(name), .help = "The log has its loss as loss_NAME."},
    {"train", CV_ARG_TEXT, .many = true, PHASE(train),
     .help = "The networks and top-level entries that learn from it; all, if left out."},
    {"loss", CV_ARG_ANY, .required = true},
    {"optimizer", CV_ARG_ANY, .help = "A copy of the spec's, if left out."},
    {"lr_scheduler", CV_ARG_ANY, .help = "A copy of the spec's, if left out."},
    {"every", CV_ARG_INT, CV_POSITIVE, .fallback = "1", PHASE(every), .help = "It runs on steps n, 2n and so on."},
    {0},
};

static const cv_arg ema_args[] = {
    {"decay", CV_ARG_REAL, CV_ZERO_TO_BELOW_ONE, .required = true, CV_FIELD(cv_ema_config, decay),
     .help = "The share of the average that each step keeps."},
    {0},
};

/* A row without a field is read by config/load.c, config/phases.c or config/compose. */
#define TOP(member) CV_FIELD(cv_config, member)
const cv_arg cv_spec_args[] = {
    {"extends", CV_ARG_PATH, .many = true, .help = "Specs to start from. Mappings merge; anything else replaces."},
    {"vars", CV_ARG_MAP, .help = "Values by name, which the rest of the spec refers to as $name."},
    {"name", CV_ARG_TEXT, TOP(name), .effect = CV_DESCRIBES_RUN, .may_differ_by_host = true,
     .help = "The file's name, if left out."},
    {"seed", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = INT64_MAX, .fallback = "0", TOP(seed),
     .help = "Of weights and shuffling."},
    {"data", CV_ARG_SECTION, .members = data_args, .required = true, TOP(data)},
    {"model", CV_ARG_SECTION, .members = model_args, .required = true, TOP(model)},
    {"loss", .type = CV_ARG_ANY},
    {"phases", CV_ARG_LIST, .members = cv_phase_args, .help = "In place of `loss`, where parts of a model take turns."},
    {"metrics", CV_ARG_ANY, .fallback = "[]"},
    {"optimizer", CV_ARG_ANY, .fallback = "adam"},
    {"lr_scheduler", .type = CV_ARG_ANY},
    {"ema", CV_ARG_SECTION, .members = ema_args, TOP(ema),
     .help = "A moving average of the weights, which is what is validated and saved."},
    {"trainer", CV_ARG_SECTION, .members = trainer_args, .fallback = "{}", TOP(trainer)},
    {"early_stopping", CV_ARG_SECTION, .members = early_stopping_args, TOP(early_stopping)},
    {"checkpoint", CV_ARG_SECTION, .members = checkpoint_args, .fallback = "{}", TOP(checkpoint)},
    {0},
};

bool cv_spec_has_section(const char *key)
{
    return cv_args_find(cv_spec_args, key) != NULL;
}
