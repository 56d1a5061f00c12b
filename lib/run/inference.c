#include "run/inference.h"

#include "base/finite.h"
#include "base/os/machine.h"
#include "kernels/cpu.h"
#include "run/client.h"
#include "run/files/input_types.h"
#include "run/idle_entries.h"
#include "run/setup/constants.h"
#include "run/setup/splits.h"
#include "run/setup/start.h"

#include <inttypes.h>
#include <stdlib.h>

/* The inputs */

/* A checkpoint of format 1 has only their names, in its spec. */
static void name_inputs(cv_samples *samples, const cv_yaml *data)
{
    const cv_yaml *train = cv_yaml_get(data, "train");
    if (cv_yaml_get(train, "from"))
        train = cv_yaml_get(data, cv_yaml_text(train, "from"));
    samples->parts[CV_X] = (cv_sample_part){.exists = true, .name = cv_split_first_name(train)};

    const cv_yaml *named = cv_yaml_get(cv_yaml_get(train, "x"), "inputs");
    for (int i = 1; named && named->kind == CV_MAP && i < named->count && CV_Y + i < CV_MAX_SOURCES; i++)
        samples->parts[CV_Y + i] = (cv_sample_part){.exists = true, .name = named->keys[i]->text};
}

/* With no `needs`, it takes all. */
static void choose_inputs(cv_inference *inference, const cv_needs *needs)
{
    inference->input_count = 0;
    for (int part = 0; part < CV_MAX_SOURCES; part++)
        if (part != CV_Y && inference->samples.parts[part].exists && (!needs || needs->reads[part]))
            inference->inputs[inference->input_count++] = part;
}

const char *cv_inference_input_name(const cv_inference *inference, int index)
{
    return cv_input_name(&inference->samples.parts[inference->inputs[index]]);
}

static void copy_types(const cv_inference *inference, const cv_samples *samples, cv_type *types)
{
    for (int i = 0; i < inference->input_count; i++) {
        const cv_sample_part *part = &samples->parts[inference->inputs[i]];
        types[i] = (cv_type){.dtype = part->dtype, .shape = part->shape};
    }
}

bool cv_inference_trained_types(const cv_inference *inference, cv_type *types, cv_error *err)
{
    if (inference->knows_types) {
        copy_types(inference, &inference->samples, types);
        return true;
    }

    cv_split_feed feed;
    cv_experiment *e = cv_experiment_load(inference->e->checkpoint, (cv_overrides){0}, err);
    bool is_open = e && cv_experiment_open_data(e, 1u << CV_TRAIN, err);
    bool ok = is_open && cv_split_feed_describe(&feed, e, CV_TRAIN, CV_EVALUATING, err);
    if (ok)
        copy_types(inference, &feed.samples, types);
    else
        cv_error_prefix(err, "the checkpoint is too old to have its inputs' types, and its data cannot be opened");

    cv_experiment_free(e);
    return ok;
}

/* Starting */

static bool find_needs(const cv_inference *inference, cv_needs *needs, cv_error *err)
{
    cv_experiment *e = inference->e;
    cv_store store = {0};
    cv_network_source source = {.config = e->config, .constants = cv_experiment_constants(e), .store = &store};
    cv_network *network = cv_network_create(&source, &inference->samples, CV_EVALUATING, err);

    cv_value output = network ? cv_network_find(network, e->shown_layer, err) : NULL;
    bool ok = output && cv_network_find_needs(network, output, needs, err);

    cv_network_free(network);
    cv_store_close(&store);
    return ok;
}

/* Batches and slices bear on the bits only if the model mixes samples, and then they are the spec's. Otherwise small
 * samples go in batches that are large enough to be worth waking the threads for. */
static int64_t batch_size_for(const cv_inference *inference, cv_shape first_input)
{
    enum { WORTHWHILE_SAMPLES = 64, SMALL_BATCH_ELEMENTS = 1 << 18 };
    int64_t of_the_spec = inference->e->config->data.batch_size;
    if (inference->mixes_samples)
        return of_the_spec;

    int64_t small_batch = SMALL_BATCH_ELEMENTS / cv_shape_count(first_input);
    return cv_max(of_the_spec, cv_min(WORTHWHILE_SAMPLES, small_batch));
}

/* Where the slices are free, each thread has one. */
static void choose_batches(cv_inference *inference)
{
    int64_t batch_size = batch_size_for(inference, inference->samples.parts[CV_X].shape);
    int64_t slices = inference->mixes_samples ? cv_experiment_planned_slices(inference->e) : inference->threads;

    inference->sampling = (cv_sampling){
        .seed = inference->e->config->seed,
        .batch_size = batch_size,
        .slices = (int)cv_min(slices, batch_size),
        .is_evaluation = true,
    };
    inference->samples.max_rows = cv_ceil_div(batch_size, inference->sampling.slices);
}

static bool open_rank(cv_inference *inference, cv_error *err)
{
    cv_backend_settings settings = {
        .threads = inference->threads,
        .threads_for_a_slice = inference->threads / inference->sampling.slices,
        .spin = cv_spin_seconds(inference->threads),
        .deterministic = true,
        .instruction_set = cv_cpu_instruction_set(err),
    };
    if (settings.instruction_set < 0)
        return false;

    cv_rank *rank = &inference->rank;
    rank->transport = cv_transport_create_alone(err);
    rank->link = rank->transport;
    if (!rank->transport)
        return false;

    rank->backend = cv_cpu_open(&settings, err);
    return rank->backend != NULL;
}

static bool open_session(cv_inference *inference, cv_error *err)
{
    cv_experiment *e = inference->e;
    const cv_sampling *sampling = &inference->sampling;
    inference->session =
        cv_session_create(e->config, cv_experiment_constants(e), inference->rank, sampling->slices, err);
    if (!inference->session)
        return false;

    cv_context *context = &inference->session->context;
    inference->batch.rows = cv_arena_alloc(&context->arena, sampling->slices, sizeof(int64_t), err);
    inference->batch.keys = cv_arena_alloc(&context->arena, sampling->batch_size, sizeof(uint64_t), err);
    if (!inference->batch.rows || !inference->batch.keys)
        return false;

    inference->predictor.layer = e->shown_layer;
    if (!cv_predictor_open(&inference->predictor, context, &inference->samples, err))
        return false;
    return cv_start_tensors(inference->session, e, err);
}

static void stop(cv_inference *inference)
{
    cv_predictor_close(&inference->predictor);
    cv_session_free(inference->session);
    inference->session = NULL;

    cv_rank *rank = &inference->rank;
    if (rank->backend)
        rank->backend->ops->close(rank->backend);
    if (rank->transport)
        rank->transport->close(rank->transport, CV_OK);
    *rank = (cv_rank){0};
}

static bool start(cv_inference *inference, cv_error *err)
{
    cv_needs needs;
    if (!find_needs(inference, &needs, err))
        return false;
    if (inference->knows_types)
        choose_inputs(inference, &needs);
    inference->mixes_samples = needs.mixes_samples;
    choose_batches(inference);

    if (!open_rank(inference, err) || !open_session(inference, err)) {
        stop(inference);
        return false;
    }
    return true;
}

static bool read_inputs(cv_inference *inference, cv_error *err)
{
    cv_experiment *e = inference->e;
    inference->samples.split = "the input";
    inference->knows_types = e->input_types != NULL;

    if (!inference->knows_types)
        name_inputs(&inference->samples, e->trained_data);
    else if (!cv_input_types_read(e->input_types, inference->samples.parts))
        return cv_refuse(err, "%s: its metadata 'inputs' is malformed", e->checkpoint);

    choose_inputs(inference, NULL);
    return cv_experiment_find_idle_entries(e, &inference->samples.idle, err);
}

cv_inference *cv_inference_create(cv_experiment *e, int threads, cv_error *err)
{
    if (threads < 0 || threads > CV_MAX_THREADS) {
        cv_refuse(err, "the threads must be 1 to %d, or 0 for one on each core, not %d", CV_MAX_THREADS, threads);
        return NULL;
    }
    cv_inference *inference = cv_alloc(1, sizeof *inference, err);
    if (!inference)
        return NULL;

    inference->e = e;
    inference->threads = threads > 0 ? threads : cv_core_count();
    if (!read_inputs(inference, err) || (inference->knows_types && !start(inference, err))) {
        cv_inference_free(inference);
        return NULL;
    }
    return inference;
}

void cv_inference_free(cv_inference *inference)
{
    if (!inference)
        return;
    stop(inference);
    free(inference);
}

/* Running */

static bool start_with_types(cv_inference *inference, const cv_rows *inputs, cv_error *err)
{
    for (int i = 0; i < inference->input_count; i++) {
        cv_sample_part *part = &inference->samples.parts[inference->inputs[i]];
        part->dtype = inputs[i].type.dtype;
        part->shape = inputs[i].type.shape;
    }
    return start(inference, err);
}

cv_variant *cv_inference_prepare(cv_inference *inference, const cv_rows *inputs, cv_error *err)
{
    if (!inference->session && !start_with_types(inference, inputs, err))
        return NULL;

    /* A variant is chosen by the shapes of the parts that have values. */
    static float stand_in;
    for (int i = 0; i < inference->input_count; i++) {
        int part = inference->inputs[i];
        cv_dtype trained = inference->samples.parts[part].dtype;
        if (inputs[i].type.dtype != trained) {
            cv_refuse(err, "the model takes %s numbers as '%s', not %s ones", cv_dtype_name(trained),
                      cv_inference_input_name(inference, i), cv_dtype_name(inputs[i].type.dtype));
            return NULL;
        }
        inference->batch.values[part] = &stand_in;
        inference->batch.shapes[part] = inputs[i].type.shape;
    }
    return cv_variants_get(&inference->predictor.variants, &inference->batch, err);
}

/* Of so many samples of the inputs, from number `first` on. */
static void fill_batch(cv_inference *inference, const cv_rows *inputs, int64_t first, int64_t samples)
{
    cv_batch *batch = &inference->batch;
    batch->samples = samples;
    for (int slice = 0; slice < inference->sampling.slices; slice++)
        batch->rows[slice] = cv_slice_size(samples, slice, inference->sampling.slices);

    /* A pass only reads them. */
    for (int i = 0; i < inference->input_count; i++)
        batch->values[inference->inputs[i]] = (float *)inputs[i].values + first * cv_type_floats(&inputs[i].type);
}

static void fill_keys(cv_inference *inference, int64_t first_sample)
{
    for (int64_t row = 0; row < inference->batch.samples; row++)
        inference->batch.keys[row] = cv_sampling_key(&inference->sampling, 0, first_sample + row);
}

static bool check_finite(const cv_inference *inference, const cv_rows *inputs, int64_t first_sample, cv_error *err)
{
    const cv_batch *batch = &inference->batch;
    for (int i = 0; i < inference->input_count; i++) {
        const float *values = batch->values[inference->inputs[i]];
        int64_t bad_row = cv_first_row_not_finite(values, batch->samples, cv_type_floats(&inputs[i].type));
        if (bad_row >= 0)
            return cv_refuse(err, "sample %" PRId64 " of '%s' holds a NaN or an infinity", first_sample + bad_row,
                             cv_inference_input_name(inference, i));
    }
    return true;
}

/* A slice that is longer than any tile gains nothing, and what passes between the stages leaves the cache. */
int64_t cv_inference_batch_size(const cv_inference *inference, const cv_variant *variant)
{
    const cv_sampling *sampling = &inference->sampling;
    if (inference->mixes_samples)
        return sampling->batch_size;

    int64_t most = cv_min(sampling->batch_size, batch_size_for(inference, variant->network->samples.parts[CV_X].shape));
    return cv_min(most, sampling->slices * cv_program_largest_tile(variant->pass.program));
}

bool cv_inference_run(cv_inference *inference, cv_variant *variant, const cv_rows *inputs, int64_t first_sample,
                      int64_t samples, float *outputs, cv_error *err)
{
    const int64_t batch_size = cv_inference_batch_size(inference, variant);
    const int64_t output_floats = cv_type_floats(cv_predictor_output(variant));
    const bool draws = cv_graph_keys(variant->network->graph) != NULL;

    for (int64_t done = 0; done < samples; done += batch_size) {
        fill_batch(inference, inputs, done, cv_min(batch_size, samples - done));
        if (draws)
            fill_keys(inference, first_sample + done);
        if (!check_finite(inference, inputs, first_sample + done, err))
            return false;

        float *place = outputs + done * output_floats;
        if (!cv_predictor_run(&inference->predictor, variant, &inference->batch, first_sample + done, place, err))
            return false;
    }
    return true;
}
