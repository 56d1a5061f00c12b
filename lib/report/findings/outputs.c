/* Goes through a split, and hands its samples to the views that suit them. */
#include "report/findings/outputs.h"
#include "report/findings/sections.h"
#include "report/findings/shown.h"
#include "report/findings/views/examples.h"
#include "report/findings/views/groups.h"
#include "report/findings/views/views.h"
#include "run/setup/start.h"

#include <stdlib.h>

enum { MOST_CLASSES = 1000 };

typedef struct {
    cv_session *session;
    cv_split_feed feed;
    cv_variants variants;
    cv_shown shown; /* of the first variant */

    /* Of the latest batch. */
    cv_variant *variant;
    float *batches[CV_ROLE_COUNT];
    float *batch_groups;

    /* Of the split so far. */
    cv_kept_samples kept;
    cv_class_examples examples;
    cv_group_score *scores; /* NULL if there are no groups, or nothing to score */
    int64_t *confusion;     /* NULL if there are no classes, or too many */
} examiner;

/* Setting up */

static bool record_shown_values(const void *owner, cv_variant *variant, cv_error *err)
{
    const cv_config *config = owner;
    if (!cv_variant_record_objectives(variant, config->phases, config->phase_count, err))
        return false;

    cv_shown *shown = cv_arena_alloc(&variant->network->arena, 1, sizeof *shown, err);
    cv_value *outputs = cv_variant_reserve_outputs(variant, &variant->request, CV_ROLE_COUNT, err);
    if (!shown || !outputs)
        return false;
    if (!cv_shown_choose(shown, variant->network, &variant->objectives[config->phase_count - 1], err))
        return false;

    variant->values = shown->values;
    for (int role = 0; role < CV_ROLE_COUNT; role++) {
        if (shown->values[role])
            outputs[variant->request.output_count++] = shown->values[role];
    }
    return true;
}

static const cv_shown *choice_of(const cv_variant *variant)
{
    _Static_assert(offsetof(cv_shown, values) == 0, "a variant's values are the start of its choice");
    return (const cv_shown *)variant->values;
}

static bool allocate_tallies(examiner *x, cv_error *err)
{
    int64_t classes = x->shown.classes;
    if (classes > 0 && classes <= MOST_CLASSES) {
        x->confusion = cv_alloc(classes * classes, sizeof(int64_t), err);
        if (!x->confusion)
            return false;
    }

    int groups = x->feed.split->group_count;
    bool can_score = classes > 0 || x->shown.values[CV_ROLE_TARGET];
    if (groups == 0 || !can_score)
        return true;

    int64_t most_samples = x->feed.samples.max_rows * x->session->context.placement.all_slices;
    x->batch_groups = cv_alloc(most_samples, sizeof(float), err);
    x->scores = cv_alloc(groups, sizeof *x->scores, err);
    return x->batch_groups && x->scores;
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

    x->shown = *choice_of(x->variants.first);
    if (!allocate_tallies(x, err))
        return false;

    const cv_objective *objective = &x->variants.first->objectives[e->config->phase_count - 1];
    cv_split_feed_expect_labels(&x->feed, e->config, objective);
    if (!cv_split_feed_start(&x->feed, context, err))
        return false;
    return cv_start_tensors(x->session, e, err);
}

/* Going through the split */

static bool gather_batch(examiner *x, cv_error *err)
{
    cv_pass *pass = &x->variant->pass;
    for (int role = 0; role < CV_ROLE_COUNT; role++) {
        cv_value value = x->variant->values[role];
        if (!value)
            continue;

        free(x->batches[role]);
        x->batches[role] = cv_pass_alloc_batch(pass, value, err);
        if (!x->batches[role] || !cv_pass_gather(pass, value, x->batches[role], err))
            return false;
    }
    return !x->scores || cv_pass_gather_groups(pass, x->batch_groups, err);
}

static float *floats_at(const examiner *x, cv_role role, int64_t row)
{
    return x->batches[role] + row * cv_type_floats(x->variant->values[role]);
}

static cv_shown_sample sample_at(const examiner *x, int64_t row)
{
    cv_shown_sample sample = {.group = x->scores ? (int)x->batch_groups[row] : 0};
    for (int role = 0; role < CV_ROLE_COUNT; role++) {
        if (x->variant->values[role])
            sample.of[role] = cv_values_of(x->variant->values[role], floats_at(x, role, row));
    }
    return sample;
}

static void count_confusions(examiner *x, const cv_shown_sample *sample)
{
    int64_t classes = x->shown.classes;
    for (int64_t i = 0; i < cv_values_count(sample->of[CV_ROLE_LABELS]); i++) {
        float label = sample->of[CV_ROLE_LABELS].floats[i];
        int64_t predicted = (int64_t)sample->of[CV_ROLE_CLASSES].floats[i];
        if (cv_shown_counts_label(&x->shown, label) && predicted < classes)
            x->confusion[(int64_t)label * classes + predicted]++;
    }
}

static bool examine_sample(examiner *x, int64_t row, cv_error *err)
{
    cv_shown_sample sample = sample_at(x, row);
    if (choice_of(x->variant)->ignores_gain)
        cv_sample_fit_gain(&sample, floats_at(x, CV_ROLE_OUTPUT, row));

    if (x->scores)
        cv_group_score_add(&x->scores[sample.group], &sample, &x->shown);
    if (x->confusion) {
        count_confusions(x, &sample);
        if (!cv_examples_consider(&x->examples, &sample, &x->shown, err))
            return false;
    }

    if (cv_samples_are_enough(&x->kept, x->shown.is_generator))
        return true;
    return cv_samples_keep(&x->kept, &sample, err);
}

static bool examine_batch(examiner *x, cv_error *err)
{
    const cv_batch *batch = x->feed.base.next(&x->feed.base, err);
    if (!batch)
        return false;
    x->variant = cv_variants_run(&x->variants, batch, err);
    if (!x->variant || !gather_batch(x, err))
        return false;

    for (int64_t row = 0; row < batch->samples; row++) {
        if (!examine_sample(x, row, err))
            return false;
    }
    return true;
}

/* Only the confusion matrix and the groups need the whole split. */
static bool has_seen_enough(const examiner *x)
{
    return !x->confusion && !x->scores && cv_samples_are_enough(&x->kept, x->shown.is_generator);
}

static bool examine_split(examiner *x, cv_error *err)
{
    int64_t batches = x->feed.base.seek(&x->feed.base, 0, 0);
    cv_progress progress;
    cv_progress_point reached = {0};
    cv_progress_begin(&progress, "evaluating", reached, batches, 0);

    bool ok = true;
    while (reached.batches < batches && !has_seen_enough(x)) {
        ok = examine_batch(x, err);
        if (!ok)
            break;

        reached.batches++;
        reached.samples += x->variant->pass.batch->samples;
        cv_progress_update(&progress, reached);
    }
    cv_progress_end(&progress);
    return ok;
}

/* Describing what was found */

static void describe_confusion(const examiner *x, json_t *findings)
{
    json_t *counts = cv_section_list(findings, "confusion");
    if (!x->confusion)
        return;

    int classes = (int)x->shown.classes;
    for (int i = 0; i < classes * classes; i++)
        json_array_append_new(counts, json_integer(x->confusion[i]));
    for (int k = 0; k < classes && !x->shown.labels_are_y; k++)
        json_array_append_new(cv_section_list(findings, "class_numbers"), json_sprintf("%d", k));
}

static bool describe_kept_samples(const examiner *x, json_t *findings, cv_error *err)
{
    if (x->kept.count == 0)
        return true;
    if (x->shown.is_generator)
        return cv_view_generator(findings, &x->kept, err);

    cv_form form = cv_sample_form(&x->kept.items[0]);
    if (form == CV_FORM_IMAGE)
        return cv_view_images(findings, &x->kept, &x->shown, err);
    if (form == CV_FORM_SIGNAL && x->shown.values[CV_ROLE_OUTPUT])
        return cv_view_signals(findings, &x->kept, &x->shown, err);

    if (form == CV_FORM_NUMBERS && x->shown.values[CV_ROLE_TARGET])
        cv_view_regression(findings, &x->kept, &x->shown);
    return true;
}

static bool describe(const examiner *x, json_t *findings, cv_error *err)
{
    describe_confusion(x, findings);
    json_object_set_new(findings, "sections", json_array());

    if (x->scores && !cv_view_groups(findings, x->scores, x->feed.split, &x->shown, err))
        return false;
    if (!cv_view_examples(findings, &x->examples, &x->shown, err))
        return false;
    return describe_kept_samples(x, findings, err);
}

static void close_examiner(examiner *x)
{
    for (int role = 0; role < CV_ROLE_COUNT; role++)
        free(x->batches[role]);
    free(x->batch_groups);

    cv_arena_free(&x->kept.arena);
    cv_examples_free(&x->examples);
    free(x->scores);
    free(x->confusion);

    cv_split_feed_stop(&x->feed);
    cv_variants_close(&x->variants);
    cv_session_free(x->session);
}

bool cv_describe_outputs(json_t *findings, cv_experiment *e, cv_rank rank, cv_split_id split, cv_error *err)
{
    examiner x = {.session = cv_client_open_session(e, rank, err)};
    if (!x.session)
        return false;

    bool ok = prepare(&x, e, split, err) && examine_split(&x, err) && describe(&x, findings, err);
    close_examiner(&x);
    return ok;
}
