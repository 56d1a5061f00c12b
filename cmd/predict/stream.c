#include "predict/stream.h"

#include "base/log.h"
#include "launch/signals.h"
#include "predict/output/predictions.h"
#include "predict/pipe.h"
#include "run/setup/doubts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    cv_pipe pipe;
    cv_inference *inference;
    cv_variant *variant;
    int64_t most; /* samples at once */
    float *samples, *outputs;
    cv_predictions predictions;

    /* The stream, as a source with one file of unknown length. */
    const char *path;
    int64_t first_rows[2];
    cv_grid grid;
    json_t *recordings;
} streamer;

/* Starting */

static bool check_inputs(const cv_inference *inference, cv_error *err)
{
    for (int i = 0; i < inference->input_count; i++)
        if (inference->inputs[i] != CV_X)
            return cv_refuse(err, "a stream gives only the first input, but the model also reads '%s'",
                             cv_inference_input_name(inference, i));
    return true;
}

static void describe_as_split(streamer *s, cv_split *split)
{
    s->path = "standard input";
    s->first_rows[1] = CV_UNKNOWN_LENGTH;
    s->grid = (cv_grid){.length = CV_UNKNOWN_LENGTH, .has_channels_last = true};
    s->recordings = cv_recordings_describe(&s->pipe.traits, &s->pipe.cut);

    *split = (cv_split){.name = cv_split_names[CV_TEST], .samples = CV_UNKNOWN_LENGTH};
    split->sources[CV_X] = (cv_source){
        .exists = true,
        .file_count = 1,
        .paths = &s->path,
        .first_rows = s->first_rows,
        .recordings = s->recordings,
        .cut = s->pipe.cut,
        .grids = &s->grid,
        .stretch_rows = s->first_rows,
        .stretch_starts = s->first_rows,
        .stretch_count = 1,
    };
}

static bool open_model(streamer *s, cv_experiment *e, cv_error *err)
{
    s->inference = cv_inference_create(e, (int)e->config->trainer.threads.value, err);
    if (!s->inference || !check_inputs(s->inference, err))
        return false;

    cv_split_spec specs[CV_SPLIT_COUNT];
    cv_split_specs_read(e->config->data.section, specs);
    const cv_shape *trained = s->inference->knows_types ? &s->inference->samples.parts[CV_X].shape : NULL;
    if (!cv_pipe_describe(&s->pipe, &specs[CV_TEST].sources[CV_X].cut, trained, err))
        return false;

    s->variant = cv_inference_prepare(s->inference, &(cv_rows){.type = s->pipe.sample}, err);
    return s->variant != NULL;
}

static bool check_destination(const cv_destination *destination, cv_value output, cv_error *err)
{
    if (!cv_predictions_check(destination, output, NULL, err))
        return false;

    cv_guard guard = {.checkpoint = destination->e->checkpoint};
    bool ok = cv_guard_add_input(&guard, "/dev/stdin", err);
    ok = ok && cv_destination_check_paths(destination, &guard, err);
    cv_guard_close(&guard);
    return ok;
}

static bool start(streamer *s, cv_experiment *e, cv_error *err)
{
    if (isatty(STDIN_FILENO))
        return cv_refuse(err, "--input - reads raw samples, and standard input is a terminal; pipe them in");
    if (!open_model(s, e, err))
        return false;

    cv_value output = cv_predictor_output(s->variant);
    describe_as_split(s, &e->splits[CV_TEST]);
    if (!check_destination(&s->predictions.destination, output, err))
        return false;
    cv_warn_of_doubts(e, 1u << CV_TEST);

    /* How the samples happen to arrive must not bear on the outputs. */
    s->most = s->inference->mixes_samples ? 1 : cv_inference_batch_size(s->inference, s->variant);
    s->samples = cv_alloc(s->most, cv_type_bytes(&s->pipe.sample), err);
    s->outputs = cv_alloc(s->most, cv_type_bytes(output), err);
    return s->samples && s->outputs && cv_pipe_start(&s->pipe, s->most, err);
}

/* Running */

static bool answer(streamer *s, int64_t count, cv_error *err)
{
    cv_rows input = {.values = s->samples, .type = s->pipe.sample};
    if (!cv_inference_run(s->inference, s->variant, &input, s->predictions.added, count, s->outputs, err))
        return false;

    cv_rows outputs = {.values = s->outputs, .type = *cv_predictor_output(s->variant)};
    return cv_predictions_add(&s->predictions, outputs, (cv_rows){0}, count, err);
}

static bool answer_the_edge(streamer *s, cv_error *err)
{
    s->grid.length = cv_pipe_instants(&s->pipe);
    if (!cv_predictions_set_length(&s->predictions, s->grid.length, err))
        return false;
    if (cv_pipe_spare_instants(&s->pipe) == 0)
        return true;

    cv_pipe_last_window(&s->pipe, s->samples);
    return answer(s, 1, err);
}

static bool finish(streamer *s, cv_error *err)
{
    const cv_pipe *pipe = &s->pipe;
    bool joins = s->predictions.destination.joins;
    if (joins && !answer_the_edge(s, err))
        return false;
    if (s->predictions.added == 0)
        return cv_refuse(err, "standard input ended after %" PRId64 " bytes, before one whole sample of %" PRId64,
                         pipe->arrived + pipe->cut.request.offset, pipe->extent * pipe->instant_bytes);

    int64_t spare_bytes = cv_pipe_spare_bytes(pipe);
    if (spare_bytes % cv_number_bytes(pipe->numbers) != 0)
        cv_log("warning: the last %" PRId64
               " bytes of standard input are left out; it was cut within a number, or is not %s",
               spare_bytes, pipe->cut.request.dtype);
    else if (spare_bytes > 0)
        cv_log("note: the last %" PRId64 " bytes of standard input fill no sample, and are left out", spare_bytes);
    if (!joins && cv_pipe_spare_instants(pipe) > 0)
        cv_log("note: the last %" PRId64 " samples of standard input fill no window, and are left out",
               cv_pipe_spare_instants(pipe));
    return true;
}

static bool answer_all(streamer *s, cv_error *err)
{
    for (;;) {
        int64_t count;
        if (!cv_pipe_read(&s->pipe, s->samples, s->most, &count, err))
            return false;
        if (count == 0)
            return finish(s, err);
        if (!answer(s, count, err))
            return false;
    }
}

json_t *cv_predict_stream(cv_experiment *e, const cv_destination *destination, cv_error *err)
{
    /* An unfinished file has to be removed before the end. A reader that has gone shows as an error of a write. */
    bool stops_gently = !cv_path_is_a_stream(destination->path);
    cv_stop_signals_catch(stops_gently, false);

    streamer s = {.predictions.destination = *destination};
    bool is_whole = start(&s, e, err) && answer_all(&s, err);
    is_whole = cv_predictions_close(&s.predictions, is_whole, err);
    json_t *outcome = is_whole ? cv_predictions_outcome(&s.predictions) : NULL;

    e->splits[CV_TEST] = (cv_split){0};
    json_decref(s.recordings);
    free(s.samples);
    free(s.outputs);
    cv_pipe_close(&s.pipe);
    cv_inference_free(s.inference);
    return outcome;
}
