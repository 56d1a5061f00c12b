/* Running a checkpoint for a report, on one rank of the CPU: what each layer is and costs, and what the model makes of
 * a split. */
#include "train/trainer.h"

#include <math.h>

enum { MOST_CLASSES = 1000, PICTURED_SAMPLES = 4, LARGEST_SIDE = 256, SMALLEST_SIDE = 8 };

static json_t *base64(const unsigned char *bytes, size_t size, cv_error *err)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = cv_alloc(cv_ceil_div(size, 3) + 1, 4, err), *end = text;
    for (size_t i = 0; text && i < size; i += 3) {
        unsigned group = bytes[i] << 16 | (i + 1 < size ? bytes[i + 1] << 8 : 0) | (i + 2 < size ? bytes[i + 2] : 0);
        for (size_t k = 0; k < 4; k++)
            *end++ = (char)(i + k <= size ? digits[group >> (18 - 6 * k) & 63] : '=');
    }
    json_t *string = json_string(text);
    free(text);
    return string;
}

static bool is_a_picture(cv_value value)
{
    int rank = value ? value->shape.ndim : 0;
    return rank >= 2 && value->shape.dim[rank - 1] >= SMALLEST_SIDE && value->shape.dim[rank - 2] >= SMALLEST_SIDE;
}

static double modulus_at(cv_value value, const float *sample, int64_t i)
{
    return value->dtype == CV_C64 ? hypotf(sample[2 * i], sample[2 * i + 1]) : fabsf(sample[i]);
}

/* At most `headroom` times the mean: a few peaks, as k-space has, would leave the rest black. */
static double white_level(cv_value value, const float *sample, double headroom)
{
    int64_t count = value->shape.dim[value->shape.ndim - 1] * value->shape.dim[value->shape.ndim - 2];
    double most = 0, sum = 0;
    for (int64_t i = 0; i < count; i++) {
        most = fmax(most, modulus_at(value, sample, i));
        sum += modulus_at(value, sample, i);
    }
    return fmax(1e-30, fmin(most, headroom * sum / (double)count));
}

/* Of the sample's first plane. With a `scale` of 0, its values are classes. */
static json_t *draw(cv_value value, const float *sample, double scale, cv_error *err)
{
    int64_t height = value->shape.dim[value->shape.ndim - 2], width = value->shape.dim[value->shape.ndim - 1],
            step = cv_ceil_div(cv_max(height, width), LARGEST_SIDE);
    int64_t rows = cv_ceil_div(height, step), columns = cv_ceil_div(width, step);
    unsigned char *pixels = cv_alloc(rows * columns, 3, err);
    for (int64_t k = 0; pixels && k < rows * columns; k++) {
        int64_t i = k / columns * step * width + k % columns * step;
        double modulus = modulus_at(value, sample, i);
        if (!isfinite(modulus))
            continue;
        if (scale == 0 && sample[i] >= 0)
            cv_class_colour((int64_t)fmin(modulus, 1 << 24), pixels + 3 * k);
        if (scale > 0 && value->dtype == CV_C64)
            cv_colour(atan2f(sample[2 * i + 1], sample[2 * i]) / (2 * CV_PI), 0.8, modulus / scale, pixels + 3 * k);
        if (scale > 0 && value->dtype != CV_C64)
            cv_colour(0.5, sample[i] < 0 ? 0.8 : 0, modulus / scale, pixels + 3 * k);
    }
    size_t size = 0;
    unsigned char *png = pixels ? cv_png_encode(pixels, rows, columns, 0, &size, err) : NULL;
    json_t *text = png ? base64(png, size, err) : NULL;
    free(png);
    free(pixels);
    return text;
}

typedef struct {
    cv_trainer *t;
    const cv_value *shown;
    float *batch[CV_SHOWN_COUNT];
    int64_t classes, *confusion;
    json_t *pictures;
    cv_arena arena;
} exam;

static const float *sample_of(const exam *x, int which, int64_t row)
{
    return x->batch[which] + row * cv_type_bytes(x->shown[which]) / sizeof(float);
}

/* The output and its target share one scale of brightness. */
static void add_pictures(exam *x, int64_t row, cv_error *err)
{
    static const char *const names[CV_SHOWN_COUNT] = {"input", "output", "target", "classes", "labels"};
    json_t *pictures = json_object();
    for (int which = 0; which < CV_SHOWN_COUNT; which++) {
        int like = which == CV_SHOWN_OUTPUT ? CV_SHOWN_TARGET : which;
        if (!is_a_picture(x->shown[which]))
            continue;
        if (!is_a_picture(x->shown[like]))
            like = which;
        double white = which >= CV_SHOWN_CLASS ? 0
                                               : white_level(x->shown[like], sample_of(x, like, row),
                                                             which == CV_SHOWN_INPUT ? 8 : INFINITY);
        json_object_set_new(pictures, names[which], draw(x->shown[which], sample_of(x, which, row), white, err));
    }
    json_array_append_new(x->pictures, pictures);
}

static bool look_at_batch(exam *x, bool is_first, cv_error *err)
{
    cv_pass *pass = &x->t->main;
    if (!cv_pass_advance(pass, x->t, err))
        return false;
    for (int which = is_first ? 0 : CV_SHOWN_CLASS; which < CV_SHOWN_COUNT; which++)
        if (x->shown[which] && !cv_pass_gather(pass, x->t, x->shown[which], x->batch[which], err))
            return false;
    bool gives_pictures = is_a_picture(x->shown[CV_SHOWN_OUTPUT]) || is_a_picture(x->shown[CV_SHOWN_CLASS]);
    for (int64_t row = 0; is_first && gives_pictures && row < cv_min(PICTURED_SAMPLES, pass->batch->samples); row++)
        add_pictures(x, row, err);
    float ignored = (float)x->t->experiment->splits[pass->split].ignored_label;
    cv_value labels = x->classes ? x->shown[CV_SHOWN_LABEL] : NULL;
    for (int64_t i = 0; labels && i < pass->batch->samples * cv_shape_count(labels->shape); i++) {
        float label = x->batch[CV_SHOWN_LABEL][i];
        if (label != ignored && label >= 0 && label < (float)x->classes)
            x->confusion[(int64_t)label * x->classes + (int64_t)x->batch[CV_SHOWN_CLASS][i]]++;
    }
    return true;
}

static bool look_at_split(cv_trainer *t, json_t *result, cv_error *err)
{
    cv_pass *pass = &t->main;
    const cv_loss *loss = pass->network->on_classes;
    exam x = {t, pass->network->shown, .classes = loss && loss->classes <= MOST_CLASSES ? loss->classes : 0,
              .pictures = json_array()};
    json_t *confusion = json_array();
    json_object_set_new(result, "pictures", x.pictures);
    json_object_set_new(result, "confusion", confusion);
    bool ok = cv_state_initialise(t, err) &&
              (x.confusion = cv_arena_alloc(&x.arena, x.classes * x.classes, sizeof(int64_t), err)) != NULL;
    for (int which = 0; ok && which < CV_SHOWN_COUNT; which++)
        if (x.shown[which])
            ok = (x.batch[which] = cv_arena_alloc(&x.arena, pass->max_rows * t->experiment->slices,
                                                  cv_type_bytes(x.shown[which]), err)) != NULL;
    int64_t batches = cv_min(cv_loader_seek(pass->loader, 0, 0), x.classes ? INT64_MAX : 1);
    cv_progress progress;
    cv_progress_begin(&progress, "evaluating", cv_pass_progress(pass, 0), batches, 0);
    for (int64_t done = 1; ok && done <= batches; done++) {
        ok = look_at_batch(&x, done == 1, err);
        cv_progress_update(&progress, cv_pass_progress(pass, done));
    }
    cv_progress_end(&progress);
    for (int64_t i = 0; ok && i < x.classes * x.classes; i++)
        json_array_append_new(confusion, json_integer(x.confusion[i]));
    cv_arena_free(&x.arena);
    return ok;
}

/* The first batch, forward and backward, over and over for a moment. */
static bool time_layers(cv_trainer *t, atomic_llong *nanoseconds, cv_error *err)
{
    bool ok = cv_state_initialise(t, err);
    double start = cv_seconds();
    for (int turn = 0; ok && (turn < 2 || cv_seconds() - start < 0.3) && cv_loader_seek(t->main.loader, 0, 0); turn++) {
        t->backend->layer_nanoseconds = turn ? nanoseconds : NULL;
        cv_pass_reset(&t->main);
        ok = cv_pass_advance(&t->main, t, err);
    }
    t->backend->layer_nanoseconds = NULL;
    return ok;
}

static json_t *describe_layers(cv_trainer *t, cv_error *err)
{
    const cv_network *network = t->main.network;
    const cv_model *model = &network->model;
    atomic_llong *times = cv_alloc(model->layer_count + 1, sizeof *times, err);
    json_t *layers = times && time_layers(t, times, err) ? json_array() : NULL;
    double total = 1;
    for (int i = 0; layers && i <= model->layer_count; i++)
        total += (double)times[i];
    for (int i = 0; layers && i < model->layer_count; i++) {
        const cv_model_layer *layer = &model->layers[i];
        json_t *inputs = json_array();
        for (int k = 0; k < layer->input_count; k++)
            json_array_append_new(inputs, json_integer(layer->inputs[k]));
        json_array_append_new(layers, json_pack("{sssssssbsIsosf}", "name", layer->name, "type", layer->type, "shape",
                                                cv_shape_text(layer->output->shape).text, "complex",
                                                layer->output->dtype == CV_C64, "parameters",
                                                (json_int_t)cv_network_parameters(network, i), "inputs", inputs,
                                                "share", (double)times[i] / total));
    }
    free(times);
    return layers;
}

json_t *cv_examine_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err)
{
    cv_split_id split = (cv_split_id)json_integer_value(json_object_get(task, "split"));
    cv_trainer *t = cv_trainer_create(worker, e, split, CV_FOR_TRAINING, err);
    json_t *result = t ? json_pack("{ssso}", "split", cv_split_names[split], "layers", describe_layers(t, err)) : NULL;
    cv_trainer_free(t);
    t = result ? cv_trainer_create(worker, e, split, CV_FOR_DISPLAY, err) : NULL;
    bool ok = t && look_at_split(t, result, err);
    cv_trainer_free(t);
    if (!ok)
        json_decref(result);
    return ok ? result : NULL;
}
