/* The C library: checks what the caller gives, and hands it to run/inference.h. */
#include "api/cvtrain.h"

#include "api/guest.h"
#include "base/log.h"
#include "base/version.h"
#include "run/inference.h"

#include <inttypes.h>
#include <stdlib.h>

_Static_assert(CV_COUNT(((cvtrain_array *)0)->shape) == CV_MAX_AXES + 1, "an array has a sample's axes, and the batch");

typedef struct {
    float *values;
    size_t bytes;
} buffer;

struct cvtrain_model {
    cv_experiment *e;
    cv_inference *inference;
    buffer output;
    buffer spare; /* for a caller who feeds an output back in */
};

static _Thread_local cv_error last_error;

/* The library has its own copy of the log, which is silent from the start. */
__attribute__((constructor)) static void mute_log(void)
{
    cv_log_mute(true);
}

static cvtrain_model *load(const char *checkpoint, int threads, cv_error *err)
{
    if (!checkpoint) {
        cv_refuse(err, "the checkpoint's path is NULL");
        return NULL;
    }
    cvtrain_model *model = cv_alloc(1, sizeof *model, err);
    if (!model)
        return NULL;

    model->e = cv_experiment_load_model(checkpoint, (cv_overrides){0}, err);
    if (model->e)
        model->inference = cv_inference_create(model->e, threads, err);
    if (!model->inference) {
        cvtrain_free(model);
        return NULL;
    }
    return model;
}

cvtrain_model *cvtrain_load(const char *checkpoint, int threads)
{
    cv_error err;
    cv_host_settings host = cv_guest_enter();
    cvtrain_model *model = load(checkpoint, threads, &err);
    cv_guest_leave(&host);

    if (!model)
        last_error = err;
    return model;
}

void cvtrain_free(cvtrain_model *model)
{
    if (!model)
        return;

    cv_inference_free(model->inference);
    cv_experiment_free(model->e);
    free(model->output.values);
    free(model->spare.values);
    free(model);
}

/* Checking the arrays */

static bool check_count(const cv_inference *inference, int count, cv_error *err)
{
    if (count == cv_max(1, inference->input_count))
        return true;
    if (inference->input_count == 0)
        return cv_refuse(err, "the model reads no input, so it takes one array for its batch size, not %d", count);

    cv_refuse(err, "the model was given %d arrays, but takes %d:", count, inference->input_count);
    for (int i = 0; i < inference->input_count; i++)
        cv_error_append(err, "%s %s", i > 0 ? "," : "", cv_inference_input_name(inference, i));
    return false;
}

static bool read_array(const cvtrain_array *array, int64_t samples, cv_rows *rows, cv_error *err)
{
    if (array->rank < 1 || array->rank > CV_MAX_AXES + 1)
        return cv_refuse(err, "its rank must be 1 to %d, with the batch as axis 0, not %d", CV_MAX_AXES + 1,
                         array->rank);
    if (array->shape[0] != samples)
        return cv_refuse(err, "it has %" PRId64 " samples, but the first input has %" PRId64, array->shape[0], samples);
    if (!array->data && samples > 0)
        return cv_refuse(err, "its data is NULL");

    *rows = (cv_rows){.values = array->data, .type.dtype = array->is_complex ? CV_C64 : CV_F32};
    cv_shape *shape = &rows->type.shape;
    for (int axis = 1; axis < array->rank; axis++) {
        if (array->shape[axis] < 1)
            return cv_refuse(err, "its axis %d has the length %" PRId64, axis, array->shape[axis]);
        shape->dim[shape->ndim++] = array->shape[axis];
    }

    if (cv_shape_count(*shape) > INT32_MAX)
        return cv_refuse(err, "a sample of shape %s is over the limit of 2^31 elements", cv_shape_text(*shape).text);
    return true;
}

static bool read_arrays(const cv_inference *inference, const cvtrain_array *arrays, cv_rows *inputs, cv_error *err)
{
    int64_t samples = arrays[0].shape[0];
    if (samples < 0 || samples > INT32_MAX)
        return cv_refuse(err, "a batch must have 0 to 2^31 - 1 samples, not %" PRId64, samples);

    for (int i = 0; i < inference->input_count; i++) {
        if (!read_array(&arrays[i], samples, &inputs[i], err)) {
            cv_error_prefix(err, "the array for '%s'", cv_inference_input_name(inference, i));
            return false;
        }
    }
    return true;
}

/* Running */

static bool holds(const buffer *memory, const float *values)
{
    return (uintptr_t)values - (uintptr_t)memory->values < memory->bytes;
}

static void spare_output_if_fed_back(cvtrain_model *model, const cv_rows *inputs)
{
    for (int i = 0; i < model->inference->input_count; i++) {
        if (holds(&model->output, inputs[i].values)) {
            buffer in_use = model->output;
            model->output = model->spare;
            model->spare = in_use;
        }
    }
}

static bool reserve_output(cvtrain_model *model, int64_t samples, cv_value type, cv_error *err)
{
    size_t sample_bytes = cv_type_bytes(type);
    if (model->output.values && (size_t)samples <= model->output.bytes / sample_bytes)
        return true;

    float *larger = cv_alloc(samples, sample_bytes, err);
    if (!larger)
        return false;
    free(model->output.values);
    model->output = (buffer){.values = larger, .bytes = samples * sample_bytes};
    return true;
}

static bool run(cvtrain_model *model, const cvtrain_array *arrays, int count, cvtrain_array *output, cv_error *err)
{
    if (!model || !arrays || !output)
        return cv_refuse(err, "the model, the inputs or the output is NULL");

    cv_inference *inference = model->inference;
    cv_rows inputs[CV_MAX_SOURCES];
    if (!check_count(inference, count, err) || !read_arrays(inference, arrays, inputs, err))
        return false;
    spare_output_if_fed_back(model, inputs);

    cv_variant *variant = cv_inference_prepare(inference, inputs, err);
    if (!variant)
        return false;

    int64_t samples = arrays[0].shape[0];
    cv_value type = cv_predictor_output(variant);
    if (!reserve_output(model, samples, type, err))
        return false;
    if (!cv_inference_run(inference, variant, inputs, 0, samples, model->output.values, err))
        return false;

    *output = (cvtrain_array){
        .data = model->output.values,
        .is_complex = type->dtype == CV_C64,
        .rank = 1 + type->shape.ndim,
        .shape = {samples},
    };
    for (int axis = 0; axis < type->shape.ndim; axis++)
        output->shape[1 + axis] = type->shape.dim[axis];
    return true;
}

int cvtrain_run(cvtrain_model *model, const cvtrain_array *inputs, int count, cvtrain_array *output)
{
    cv_error err;
    cv_host_settings host = cv_guest_enter();
    bool ok = run(model, inputs, count, output, &err);
    cv_guest_leave(&host);

    if (ok)
        return CV_OK;
    last_error = err;
    return err.status == CV_BAD_INPUT ? CV_BAD_INPUT : CV_FAILED;
}

/* Questions */

const char *cvtrain_error(void)
{
    return last_error.message;
}

const char *cvtrain_input_name(const cvtrain_model *model, int index)
{
    if (!model || index < 0 || index >= model->inference->input_count)
        return NULL;
    return cv_inference_input_name(model->inference, index);
}

const char *cvtrain_class_name(const cvtrain_model *model, int index)
{
    if (!model || index < 0)
        return NULL;
    return json_string_value(json_array_get(model->e->classes, index));
}

const char *cvtrain_version(void)
{
    return CV_VERSION;
}
