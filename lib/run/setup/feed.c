#include "run/setup/feed.h"
#include "base/os/clock.h"
#include "run/setup/splits.h"

static int64_t seek(cv_feed *self, int64_t epoch, int64_t batch)
{
    cv_split_feed *feed = (cv_split_feed *)self;
    return cv_loader_seek(feed->loader, epoch, batch);
}

static const cv_batch *next(cv_feed *self, cv_error *err)
{
    cv_split_feed *feed = (cv_split_feed *)self;
    double start = cv_seconds();
    const cv_batch *batch = cv_loader_next(feed->loader, err);
    feed->seconds += cv_seconds() - start;
    return batch;
}

static void go_back(cv_feed *self, int64_t batches)
{
    cv_split_feed *feed = (cv_split_feed *)self;
    cv_loader_go_back(feed->loader, batches);
}

static void skip(cv_feed *self, uint64_t parts)
{
    cv_split_feed *feed = (cv_split_feed *)self;
    cv_loader_skip(feed->loader, parts);
}

cv_samples cv_split_feed_samples(const cv_split_feed *feed, int signature)
{
    const cv_split *split = feed->split;
    cv_samples samples = {
        .split = split->name,
        .target_is_input = split->target_is_input,
        .count = split->samples,
        .max_rows = cv_sampling_max_rows(&feed->sampling, split),
        .signature = signature,
        .group_count = split->group_count,
    };

    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const cv_source *source = &split->sources[i];
        samples.parts[i] = (cv_sample_part){
            .exists = source->exists,
            .name = source->name,
            .dtype = source->is_complex ? CV_C64 : CV_F32,
            .shape = cv_signature_shape(split, signature, i),
        };
    }
    return samples;
}

bool cv_split_feed_describe(cv_split_feed *feed, cv_experiment *e, cv_split_id split, cv_mode mode, cv_error *err)
{
    *feed = (cv_split_feed){
        .base = {.seek = seek, .next = next, .go_back = go_back, .skip = skip},
        .split = &e->splits[split],
    };
    if (!cv_experiment_sampling(e, split, mode == CV_TRAINING, &feed->sampling, err))
        return false;

    feed->samples = cv_split_feed_samples(feed, cv_split_largest_signature(feed->split));
    return true;
}

void cv_split_feed_expect_labels(const cv_split_feed *feed, const cv_config *config, const cv_objective *objective)
{
    cv_split *split = feed->split;
    cv_expected_targets *expected = &split->expected;
    const cv_loss *on_labels = cv_objective_on_classes(objective, true);
    if (on_labels && on_labels->y_holds == CV_Y_HOLDS_LABELS && !split->target_is_input) {
        expected->has_ignored_label = true;
        expected->ignored_label = on_labels->ignored_label;
    }

    /* Transforms may turn other numbers into labels, and then there is nothing to check them against. */
    bool has_input_transforms = split->target_is_input && cv_yaml_length(config->data.transforms) > 0;
    if (has_input_transforms || cv_yaml_length(config->data.target_transforms) > 0)
        return;

    if (on_labels && !split->target_is_input) {
        expected->kind = on_labels->y_holds == CV_Y_HOLDS_SHARES ? CV_CLASS_SHARES : CV_CLASS_NUMBERS;
        expected->classes = on_labels->classes;
    } else if (cv_objective_has_binary_targets(objective)) {
        expected->kind = CV_BINARY_TARGETS;
        expected->classes = 2;
    }
}

bool cv_split_feed_start(cv_split_feed *feed, cv_context *context, cv_error *err)
{
    cv_split_feed_stop(feed);

    const cv_placement *at = &context->placement;
    feed->loader = cv_loader_create(feed->split, &feed->sampling, at->first_slice, at->slices, err);
    if (!feed->loader)
        return false;

    feed->context = context;
    feed->host_bytes = cv_loader_bytes(feed->loader);
    context->host_bytes += feed->host_bytes;
    return true;
}

void cv_split_feed_stop(cv_split_feed *feed)
{
    if (!feed->loader)
        return;

    feed->context->host_bytes -= feed->host_bytes;
    cv_loader_free(feed->loader);
    feed->loader = NULL;
}
