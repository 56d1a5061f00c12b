#include "predict/inputs.h"
#include "run/files/input_types.h"
#include "run/idle_entries.h"

bool cv_predict_feed_describe(cv_split_feed *feed, cv_experiment *e, cv_split_id split, cv_error *err)
{
    if (!cv_split_feed_describe(feed, e, split, CV_EVALUATING, err))
        return false;

    for (int index = 0; index < CV_MAX_SOURCES; index++)
        feed->split->sources[index].cut.request.is_read_once = true;

    cv_sampling *sampling = &feed->sampling;
    sampling->limit = -1;
    sampling->keeps_order = true;
    sampling->only_goes_forward = sampling->by_file;
    sampling->by_file = false;
    feed->samples.max_rows = cv_sampling_max_rows(sampling, feed->split);
    return true;
}

/* With no name, it is the first input. */
static int find_part(const cv_samples *samples, const char *name)
{
    if (!name)
        return CV_X;
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        if (samples->parts[i].exists && cv_equal(samples->parts[i].name, name))
            return i;
    return CV_NOT_GIVEN;
}

static int first_free_part(const cv_samples *samples)
{
    for (int i = CV_Y + 1; i < CV_MAX_SOURCES; i++)
        if (!samples->parts[i].exists)
            return i;
    return CV_NOT_GIVEN;
}

/* A window of a recording has no axis for a lone channel, where the samples of training may have had one. */
static int count_missing_axes(cv_shape window, cv_shape trained)
{
    bool has_one_channel = trained.ndim > 0 && cv_shape_count(trained) == trained.dim[trained.ndim - 1];
    return window.ndim == 1 && has_one_channel ? trained.ndim - 1 : 0;
}

static cv_shape with_added_axes(cv_shape shape, int count)
{
    for (int i = 0; i < count; i++)
        shape = cv_shape_in_rows(1, shape);
    return shape;
}

static bool place_source(cv_predict_inputs *inputs, const cv_samples *given, int source, const cv_cut *cut,
                         cv_error *err)
{
    cv_sample_part part = given->parts[source];
    int index = find_part(&inputs->samples, part.name);
    if (index == CV_NOT_GIVEN) {
        part.replaces_entry = true;
        index = first_free_part(&inputs->samples);
    }
    if (index == CV_NOT_GIVEN)
        return cv_refuse(err, "a model's inputs and the entries that files replace can be at most %d together",
                         CV_MAX_SOURCES - 1);

    if (cut->way == CV_BY_WINDOW)
        inputs->added_axes[index] = count_missing_axes(part.shape, inputs->samples.parts[index].shape);
    part.shape = with_added_axes(part.shape, inputs->added_axes[index]);

    inputs->samples.parts[index] = part;
    inputs->source_of[index] = source;
    return true;
}

bool cv_predict_inputs_arrange(cv_predict_inputs *inputs, cv_experiment *e, const cv_samples *given, cv_error *err)
{
    /* For a checkpoint that lacks the types, the split has every input, in order. */
    *inputs = (cv_predict_inputs){.samples = *given};
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        inputs->source_of[i] = e->input_types ? CV_NOT_GIVEN : i;
    if (!e->input_types)
        return true;

    memset(inputs->samples.parts, 0, sizeof inputs->samples.parts);
    if (!cv_input_types_read(e->input_types, inputs->samples.parts))
        return cv_refuse(err, "%s: its metadata 'inputs' is malformed", e->checkpoint);

    bool is_generated = cv_yaml_get(e->config->data.splits[CV_TEST], "task") != NULL;
    for (int source = 0; !is_generated && source < CV_MAX_SOURCES; source++)
        if (given->parts[source].exists &&
            !place_source(inputs, given, source, &e->splits[CV_TEST].sources[source].cut, err))
            return false;
    return cv_experiment_find_idle_entries(e, &inputs->samples.idle, err);
}

bool cv_predict_inputs_check(const cv_predict_inputs *inputs, const cv_network *network, cv_value output, cv_error *err)
{
    cv_needs needs;
    if (!cv_network_find_needs(network, output, &needs, err))
        return false;

    if (needs.reads[CV_X] && inputs->source_of[CV_X] == CV_NOT_GIVEN)
        return cv_refuse(err, "the model reads its first input; give its file as --input FILE");

    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        const char *name = inputs->samples.parts[i].name;
        if (needs.reads[i] && inputs->source_of[i] == CV_NOT_GIVEN)
            return cv_refuse(err, "the model also reads '%s'; give its file as %s=FILE", name, name);
    }
    return true;
}

cv_batch cv_predict_inputs_batch(const cv_predict_inputs *inputs, const cv_batch *given)
{
    cv_batch batch = *given;
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        int source = inputs->source_of[i];
        batch.values[i] = NULL;
        if (source == CV_NOT_GIVEN)
            continue;

        batch.values[i] = given->values[source];
        batch.shapes[i] = with_added_axes(given->shapes[source], inputs->added_axes[i]);
    }
    return batch;
}
