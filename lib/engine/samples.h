/* All that a session knows of data: what the samples are like, and how to ask for the next batch. */
#ifndef CV_ENGINE_SAMPLES_H
#define CV_ENGINE_SAMPLES_H

#include "data/data.h"
#include "ir/type.h"
#include "model/types.h"

/* x, y or a further named input. */
typedef struct {
    bool exists;
    const char *name; /* NULL if it has none */
    cv_dtype dtype;
    cv_shape shape;
    bool replaces_entry; /* it is no input of the model, but stands for the entry of model.layers with its name */
} cv_sample_part;

/* What an input is called in a checkpoint, the library and an ONNX file. */
static inline const char *cv_input_name(const cv_sample_part *part)
{
    return part->name ? part->name : "input";
}

typedef struct {
    const char *split; /* its name, for messages */
    cv_sample_part parts[CV_MAX_SOURCES];
    bool target_is_input; /* y is x after its transforms */
    int64_t count;        /* the most that an epoch can have */
    int64_t max_rows;     /* the most that any rank can have in a slice */
    int signature;        /* that the parts' shapes are of; see data/split/signatures.h */
    int group_count;
    cv_idle_entries idle; /* of the model, which these samples need not suit */
} cv_samples;

/* Adds their shapes to an error that came of recording a model for them. */
void cv_samples_add_context(const cv_samples *samples, cv_error *err);

/* A source of batches, in an order that it can repeat. Epochs and batches count from 0. */
typedef struct cv_feed {
    /* Returns how many batches the epoch has. */
    int64_t (*seek)(struct cv_feed *self, int64_t epoch, int64_t batch);
    /* Valid until the next call on the feed. */
    const cv_batch *(*next)(struct cv_feed *self, cv_error *err);
    /* Makes the last few come again. */
    void (*go_back)(struct cv_feed *self, int64_t batches);
    /* From the next seek on, the parts whose bits are set need not be filled. */
    void (*skip)(struct cv_feed *self, uint64_t parts);
} cv_feed;

#endif
