#include "run/setup/dry_run.h"
#include "base/log.h"
#include "compile/compile.h"
#include "engine/trained.h"
#include "objective/results.h"
#include "run/setup/constants.h"
#include "run/setup/feed.h"
#include "run/setup/splits.h"

#include <stdlib.h>

static bool differentiate(cv_dry_run *dry, const cv_phase_config *phase, const cv_objective *objective, bool *learns,
                          cv_error *err)
{
    const cv_graph *g = dry->network->graph;
    bool *is_trained = cv_phase_choose_tensors(phase, &dry->store, g, true, &dry->network->arena, err);
    if (!is_trained)
        return false;

    cv_program_request request = {.graph = g, .objective = objective->terms, .is_trained = is_trained};
    cv_lowered lowered;
    bool ok = cv_lower(&request, &lowered, err);
    for (int tensor = 0; ok && tensor < cv_graph_tensor_count(g); tensor++)
        *learns = *learns || lowered.gets_gradient[tensor];

    cv_graph_free(lowered.graph);
    return ok;
}

static void warn_of_unused_layers(const cv_model *model)
{
    for (int i = 0; i < model->layer_count; i++) {
        const cv_model_layer *layer = &model->layers[i];
        if (layer->is_used)
            continue;

        cv_error located;
        cv_yaml_refuse(layer->entry, &located, "nothing uses %s (layer %s), so it is left untrained", layer->type,
                       layer->name);
        cv_log("warning: %s", located.message);
    }
}

static void pass_on_warning(const cv_network *network)
{
    int index;
    const char *warning = cv_graph_warning(network->graph, &index);
    if (!warning)
        return;

    const cv_model_layer *layer = &network->model.layers[index];
    cv_error located;
    cv_yaml_refuse(layer->entry, &located, "%s (layer %s) %s", layer->type, layer->name, warning);
    cv_log("warning: %s", located.message);
}

static bool check_training(cv_dry_run *dry, const cv_config *config, cv_error *err)
{
    if (!cv_phases_check_names(config, &dry->store, err))
        return false;
    pass_on_warning(dry->network);
    warn_of_unused_layers(&dry->network->model);

    const cv_tensor *neglected = cv_phases_find_neglected(config, &dry->store);
    if (neglected)
        cv_log("warning: no phase trains %s; name its network or entry in a phase's `train`, or freeze it",
               neglected->name);

    for (int i = 0; i < config->phase_count; i++)
        if (!differentiate(dry, &config->phases[i], &dry->objectives[i], &dry->learns[i], err))
            return false;
    return true;
}

/* Where each score is a choice of its own, several of them are as many classes. 0 if y is not classes. */
static int64_t count_scored_classes(const cv_dry_run *dry, const cv_config *config)
{
    for (int i = 0; i < config->phase_count; i++) {
        const cv_loss *loss = cv_objective_on_classes(&dry->objectives[i], false);
        if (loss && loss->y_holds == CV_Y_IS_OTHER)
            return cv_max(loss->classes, loss->target->shape.dim[0]);
        if (loss)
            return loss->classes;
    }
    return 0;
}

static bool check_labels(const cv_dry_run *dry, cv_experiment *e, const cv_split_feed *feed, cv_error *err)
{
    const cv_config *config = e->config;
    int64_t scored = count_scored_classes(dry, config);
    int named = cv_yaml_length(config->data.classes);
    if (scored > 0 && named > scored)
        return cv_yaml_refuse(config->data.classes, err,
                              "data.classes has %d names, but the model scores %" PRId64 " classes", named, scored);
    if (!cv_experiment_fit_classes(e, scored, err))
        return false;

    for (int i = 0; i < config->phase_count; i++)
        cv_split_feed_expect_labels(feed, config, &dry->objectives[i]);
    return cv_split_check_labels(feed->split, err);
}

static bool check_signature(const cv_dry_run *dry, const cv_network_source *source, const cv_samples *samples,
                            cv_error *err)
{
    cv_network *network = cv_network_create(source, samples, dry->network->mode, err);
    cv_objective *objectives = network ? cv_alloc(source->config->phase_count, sizeof *objectives, err) : NULL;

    bool ok = objectives && cv_network_record_objectives(network, source->config, objectives, err);
    for (int i = 0; ok && i < source->config->phase_count; i++)
        ok = cv_objectives_check_alike(&dry->objectives[i], &objectives[i], err);
    if (!ok)
        cv_samples_add_context(samples, err);

    free(objectives);
    cv_network_free(network);
    return ok;
}

/* So many are tried before training. Any others are tried when their first batch comes. */
enum { MOST_CHECKED_SIGNATURES = 256 };

static bool check_other_signatures(const cv_dry_run *dry, const cv_network_source *source, const cv_split_feed *feed,
                                   cv_error *err)
{
    const cv_split *split = feed->split;
    if (!split->signatures)
        return true;
    bool *is_checked = cv_arena_alloc(&dry->network->arena, split->signature_count, sizeof(bool), err);
    if (!is_checked)
        return false;
    is_checked[feed->samples.signature] = true;

    int checked = 1;
    for (int64_t sample = 0; sample < split->samples && checked < MOST_CHECKED_SIGNATURES; sample++) {
        int signature = cv_split_signature(split, sample);
        if (is_checked[signature])
            continue;

        cv_samples samples = cv_split_feed_samples(feed, signature);
        if (!check_signature(dry, source, &samples, err))
            return false;
        is_checked[signature] = true;
        checked++;
    }
    return true;
}

static bool record(cv_dry_run *dry, cv_experiment *e, cv_split_id split, cv_dry_run_kind kind, cv_error *err)
{
    const cv_config *config = e->config;
    cv_mode mode = kind == CV_DRY_TRAINING ? CV_TRAINING : CV_EVALUATING;
    cv_split_feed feed;
    if (!cv_split_feed_describe(&feed, e, split, mode, err))
        return false;

    cv_network_source source = {.config = config, .constants = cv_experiment_constants(e), .store = &dry->store};
    dry->network = cv_network_create(&source, &feed.samples, mode, err);
    if (!dry->network)
        return false;
    if (kind == CV_DRY_FORWARD)
        return true;

    if (!cv_network_record_objectives(dry->network, config, dry->objectives, err))
        return false;
    if (!check_labels(dry, e, &feed, err))
        return false;
    if (!check_other_signatures(dry, &source, &feed, err))
        return false;

    return kind == CV_DRY_EVALUATION || check_training(dry, config, err);
}

cv_dry_run *cv_dry_run_create(cv_experiment *e, cv_split_id split, cv_dry_run_kind kind, cv_error *err)
{
    cv_dry_run *dry = cv_alloc(1, sizeof *dry, err);
    if (dry && !record(dry, e, split, kind, err)) {
        cv_dry_run_free(dry);
        return NULL;
    }
    return dry;
}

void cv_dry_run_free(cv_dry_run *dry)
{
    if (!dry)
        return;
    cv_network_free(dry->network);
    cv_store_close(&dry->store);
    free(dry);
}

bool cv_dry_run_measures(const cv_dry_run *dry)
{
    for (int i = 0; i < dry->store.count; i++)
        if (cv_tensor_is_measured(&dry->store.tensors[i]))
            return true;
    return false;
}
