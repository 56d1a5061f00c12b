/* What a kind of learning-rate schedule says of itself. */
#ifndef CV_OPTIM_SCHEDULE_DEF_H
#define CV_OPTIM_SCHEDULE_DEF_H

#include "params/state.h"
#include "yaml/yaml.h"

/* Every schedule's settings begin with this. */
typedef struct {
    int64_t warmup_steps;
    enum { CV_COUNTS_EPOCHS, CV_COUNTS_STEPS } interval;
} cv_lr_schedule_settings;

/* clang-format off */
#define CV_WARMUP_ARG \
    {"warmup_steps", CV_ARG_INT, CV_NOT_NEGATIVE, .fallback = "0", CV_FIELD(cv_lr_schedule_settings, warmup_steps), \
     .help = "Step n of these has n / warmup_steps of the rate. A schedule that counts steps starts after them."}
#define CV_INTERVAL_ARG \
    {"interval", CV_ARG_WORD, .words = "epoch step", .fallback = "epoch", CV_FIELD(cv_lr_schedule_settings, interval), \
     .help = "What the schedule counts."}
/* clang-format on */

/* What its functions are given. */
typedef struct {
    const void *settings;
    void *memory; /* its own; zeros at first */
    double base;  /* the optimiser's lr */
    bool maximises;
} cv_lr_schedule_context;

typedef struct {
    cv_kind kind;
    size_t settings_size; /* of the struct that the argument table fills */
    /* After this many epochs or steps, as it counts them, and before any warm-up is applied. */
    double (*rate)(const cv_lr_schedule_context *context, int64_t intervals);

    /* Only for one that watches a column of the log, and so has something to remember: */
    size_t memory_size;
    void (*observe)(const cv_lr_schedule_context *context, double value);
    void (*list_state)(void *memory, const char *prefix, cv_state *state);
} cv_lr_schedule_def;

#endif
