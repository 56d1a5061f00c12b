#include "report/findings/outputs.h"
#include "ops/ops.h"
#include "report/findings/pictures.h"
#include "run/setup/start.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_CLASSES = 1000, PICTURED_SAMPLES = 4, GENERATED_SAMPLES = 48, DATA_SAMPLES = 12 };

/* A few peaks, as k-space has, would otherwise leave the rest of an input black. */
static const double input_headroom = 8;

/* A model has the second and third of these, or else the last two. */
enum { INPUT, OUTPUT, TARGET, CLASSES, LABELS, SHOWN_COUNT };
static const char *const shown_names[SHOWN_COUNT] = {"input", "output", "target", "classes", "labels"};

typedef struct {
    cv_session *session;
    cv_split_feed feed;
    cv_variants variants;
    cv_variant *variant; /* of the latest batch */

    bool is_generator;     /* its output reads none of the data */
    const cv_value *shown; /* the variant's values, by the enum above */
    float *batches[SHOWN_COUNT];
    int64_t classes; /* 0 if there is no confusion matrix */
    int64_t ignored_label;
    int64_t *confusion;
} examiner;

/* Setting up */

/* What a loss compares the model's output with, or else a y of its shape. NULL if there is neither. */
static cv_value target_of_output(const cv_model *model, const cv_objective *objective)
{
    for (int i = 0; i < objective->config->loss_count; i++)
        if (objective->loss_operands[i].output == model->output && objective->losses[i].target)
            return objective->losses[i].target;

    bool y_fits = model->target && cv_shape_equal(model->target->shape, model->output->shape);
    return y_fits ? model->target : NULL;
}

static void choose_shown_values(const cv_network *network, const cv_objective *objective, cv_value *shown)
{
    const cv_loss *on_classes = cv_objective_on_classes(objective, false);
    shown[INPUT] = network->inputs[CV_X];

    if (on_classes) {
        shown[CLASSES] = cv_op_argmax(network->graph, on_classes->scores);
        shown[LABELS] = on_classes->labels;
    } else {
        shown[OUTPUT] = network->model.output;
        shown[TARGET] = target_of_output(&network->model, objective);
    }
}

static bool record_shown_values(const void *owner, cv_variant *variant, cv_error *err)
{
    const cv_config *config = owner;
    if (!cv_variant_record_objectives(variant, config->phases, config->phase_count, err))
        return false;
    cv_value *shown = cv_arena_alloc(&variant->network->arena, SHOWN_COUNT, sizeof(cv_value), err);
    cv_value *outputs = cv_variant_reserve_outputs(variant, &variant->request, SHOWN_COUNT, err);
    if (!shown || !outputs)
        return false;

    choose_shown_values(variant->network, &variant->objectives[config->phase_count - 1], shown);
    variant->values = shown;
    for (int which = 0; which < SHOWN_COUNT; which++)
        if (shown[which])
            outputs[variant->request.output_count++] = shown[which];
    return true;
}

static bool find_whether_generator(examiner *x, cv_error *err)
{
    const cv_variant *first = x->variants.first;
    cv_needs needs;
    if (!cv_network_find_needs(first->network, first->network->model.output, &needs, err))
        return false;

    x->is_generator = cv_is_a_picture(first->values[OUTPUT]);
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        if (needs.reads[i])
            x->is_generator = false;
    return true;
}

static bool allocate_confusion(examiner *x, const cv_objective *objective, cv_error *err)
{
    const cv_loss *on_classes = cv_objective_on_classes(objective, false);
    if (on_classes && on_classes->classes <= MOST_CLASSES) {
        x->classes = on_classes->classes;
        x->ignored_label = on_classes->ignored_label;
    }

    x->confusion = cv_alloc(x->classes * x->classes, sizeof(int64_t), err);
    return x->confusion != NULL;
}

static bool prepare(examiner *x, cv_experiment *e, cv_split_id split, cv_error *err)
{
    cv_context *context = &x->session->context;
    if (!cv_split_feed_describe(&x->feed, e, split, CV_EVALUATING, err))
        return false;

    x->variants = (cv_variants){
        .context = context,
        .mode = CV_EVALUATING,
        .name = x->feed.samples.split,
        .record = record_shown_values,
        .owner = e->config,
    };
    if (!cv_variants_open(&x->variants, &x->feed.samples, err))
        return false;

    const cv_objective *objective = &x->variants.first->objectives[e->config->phase_count - 1];
    if (!find_whether_generator(x, err) || !allocate_confusion(x, objective, err))
        return false;

    cv_split_feed_expect_labels(&x->feed, e->config, objective);
    if (!cv_split_feed_start(&x->feed, context, err))
        return false;
    return cv_start_tensors(x->session, e, err);
}

/* Pictures */

static cv_picture picture_of(const examiner *x, int which, int64_t row)
{
    const float *values = x->batches[which] + row * cv_type_floats(x->shown[which]);
    return (cv_picture){.type = x->shown[which], .values = values};
}

static json_t *draw(const examiner *x, int which, int64_t row, cv_error *err)
{
    cv_picture picture = picture_of(x, which, row);
    if (which == CLASSES || which == LABELS)
        return cv_picture_of_classes(picture, err);
    if (which == INPUT)
        return cv_picture_of_values(picture, cv_picture_white_level(picture, input_headroom), err);

    /* The output and its target, which have one shape, share one scale of brightness. */
    cv_picture standard = picture_of(x, x->shown[TARGET] ? TARGET : OUTPUT, row);
    return cv_picture_of_values(picture, cv_picture_white_level(standard, INFINITY), err);
}

static json_t *make_gallery(const examiner *x, int which, int64_t most, cv_error *err)
{
    json_t *gallery = json_array();
    for (int64_t row = 0; cv_is_a_picture(x->shown[which]) && row < cv_min(most, x->variant->pass.batch->samples);
         row++)
        json_array_append_new(gallery, cv_picture_of_image(picture_of(x, which, row), err));
    return gallery;
}

static void add_pictures(const examiner *x, json_t *findings, cv_error *err)
{
    /* A generator's samples have no counterparts in the data, so each set is shown by itself. */
    if (x->is_generator) {
        json_object_set_new(findings, "generated", make_gallery(x, OUTPUT, GENERATED_SAMPLES, err));
        json_object_set_new(findings, "data", make_gallery(x, INPUT, DATA_SAMPLES, err));
        return;
    }

    json_t *list = json_object_get(findings, "pictures");
    if (!cv_is_a_picture(x->shown[OUTPUT]) && !cv_is_a_picture(x->shown[CLASSES]))
        return;

    for (int64_t row = 0; row < cv_min(PICTURED_SAMPLES, x->variant->pass.batch->samples); row++) {
        json_t *pictures = json_object();
        for (int which = 0; which < SHOWN_COUNT; which++)
            if (cv_is_a_picture(x->shown[which]))
                json_object_set_new(pictures, shown_names[which], draw(x, which, row, err));
        json_array_append_new(list, pictures);
    }
}

/* Going through the split */

static void count_confusions(examiner *x)
{
    assert(x->shown[LABELS]);
    int64_t count = x->variant->pass.batch->samples * cv_shape_count(x->shown[LABELS]->shape);
    for (int64_t i = 0; i < count; i++) {
        float label = x->batches[LABELS][i];
        int64_t predicted = (int64_t)x->batches[CLASSES][i];
        if (label != (float)x->ignored_label && label >= 0 && label < (float)x->classes && predicted < x->classes)
            x->confusion[(int64_t)label * x->classes + predicted]++;
    }
}

static bool gather(examiner *x, int which, cv_error *err)
{
    free(x->batches[which]);
    x->batches[which] = cv_pass_alloc_batch(&x->variant->pass, x->shown[which], err);
    return x->batches[which] && cv_pass_gather(&x->variant->pass, x->shown[which], x->batches[which], err);
}

/* Pictures are made only if `findings` is given. */
static bool examine_batch(examiner *x, json_t *findings, cv_error *err)
{
    const cv_batch *batch = x->feed.base.next(&x->feed.base, err);
    x->variant = batch ? cv_variants_run(&x->variants, batch, err) : NULL;
    if (!x->variant)
        return false;

    x->shown = x->variant->values;
    for (int which = findings ? INPUT : CLASSES; which < SHOWN_COUNT; which++)
        if (x->shown[which] && !gather(x, which, err))
            return false;

    if (findings)
        add_pictures(x, findings, err);
    if (x->classes)
        count_confusions(x);
    return true;
}

static bool examine_split(examiner *x, json_t *findings, cv_error *err)
{
    json_t *confusion = json_array();
    json_object_set_new(findings, "pictures", json_array());
    json_object_set_new(findings, "confusion", confusion);

    /* Only the confusion matrix needs more than the first batch. */
    int64_t batches = x->feed.base.seek(&x->feed.base, 0, 0);
    if (!x->classes)
        batches = cv_min(batches, 1);

    cv_progress progress;
    cv_progress_point reached = {0};
    cv_progress_begin(&progress, "evaluating", reached, batches, 0);
    while (reached.batches < batches && examine_batch(x, reached.batches == 0 ? findings : NULL, err)) {
        reached.batches++;
        reached.samples += x->variant->pass.batch->samples;
        cv_progress_update(&progress, reached);
    }
    cv_progress_end(&progress);

    for (int64_t i = 0; i < x->classes * x->classes; i++)
        json_array_append_new(confusion, json_integer(x->confusion[i]));
    return reached.batches == batches;
}

bool cv_describe_outputs(json_t *findings, cv_experiment *e, cv_rank rank, cv_split_id split, cv_error *err)
{
    examiner x = {.session = cv_client_open_session(e, rank, err)};
    if (!x.session)
        return false;
    bool ok = prepare(&x, e, split, err) && examine_split(&x, findings, err);

    for (int which = 0; which < SHOWN_COUNT; which++)
        free(x.batches[which]);
    free(x.confusion);
    cv_split_feed_stop(&x.feed);
    cv_variants_close(&x.variants);
    cv_session_free(x.session);
    return ok;
}
