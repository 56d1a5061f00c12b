#include "engine/trained.h"
#include "base/spelling.h"
#include "ir/graph.h"

static bool is_chosen(const cv_phase_config *phase, const cv_tensor *tensor)
{
    for (int i = 0; i < cv_yaml_length(phase->train); i++)
        if (cv_tensor_is_within(tensor->name, cv_yaml_item(phase->train, i)->text))
            return true;
    return phase->train == NULL;
}

bool *cv_phase_choose_tensors(const cv_phase_config *phase, const cv_store *store, const cv_graph *g,
                              bool only_trainable, cv_arena *arena, cv_error *err)
{
    bool *chosen = cv_arena_alloc(arena, cv_graph_tensor_count(g), sizeof(bool), err);
    if (!chosen)
        return NULL;

    for (int number = 0; number < cv_graph_tensor_count(g); number++) {
        const cv_tensor *tensor = cv_store_find(store, cv_graph_tensor_name(g, number));
        chosen[number] = is_chosen(phase, tensor) && (!only_trainable || cv_tensor_is_trainable(tensor));
    }
    return chosen;
}

static bool is_chosen_by_any(const cv_config *config, const cv_tensor *tensor)
{
    for (int i = 0; i < config->phase_count; i++)
        if (is_chosen(&config->phases[i], tensor))
            return true;
    return false;
}

const cv_tensor *cv_phases_find_neglected(const cv_config *config, const cv_store *store)
{
    for (int i = 0; i < store->count; i++)
        if (cv_tensor_is_trainable(&store->tensors[i]) && !is_chosen_by_any(config, &store->tensors[i]))
            return &store->tensors[i];
    return NULL;
}

/* Checking names */

static bool refuse_name(const cv_yaml *name, const cv_store *store, cv_error *err)
{
    cv_names owners = {0};
    for (int i = 0; i < store->count; i++) {
        const cv_tensor *tensor = &store->tensors[i];
        if (tensor->is_parameter)
            cv_names_add(&owners, tensor->name, strcspn(tensor->name, "."), err);
    }

    cv_spelling spelling = {.word = name->text};
    for (int i = 0; i < owners.count; i++)
        cv_spelling_offer(&spelling, owners.items[i]);

    cv_yaml_refuse(name, err, "a phase is to train '%s', but no network or entry in use has that name and parameters",
                   name->text);
    if (owners.count > 0)
        cv_spelling_explain(&spelling, err);
    cv_names_free(&owners);
    return false;
}

static bool check_name(const cv_yaml *name, const cv_store *store, cv_error *err)
{
    for (int i = 0; i < store->count; i++)
        if (store->tensors[i].is_parameter && cv_tensor_is_within(store->tensors[i].name, name->text))
            return true;
    return refuse_name(name, store, err);
}

/* The spec's own optimiser may serve several phases, and its pattern need match in only one of them. */
static bool is_trained_under(const cv_config *config, int group, const cv_yaml *match, const cv_tensor *tensor)
{
    for (int i = 0; i < config->phase_count; i++)
        if (config->phases[i].optimizer.groups[group].match == match && is_chosen(&config->phases[i], tensor))
            return tensor->is_parameter;
    return false;
}

static bool check_pattern(const cv_config *config, const cv_phase_config *phase, int index, const cv_store *store,
                          cv_error *err)
{
    const cv_optimizer_group *group = &phase->optimizer.groups[index];
    cv_spelling spelling = {.word = group->match->text};
    for (int i = 0; i < store->count; i++) {
        const cv_tensor *tensor = &store->tensors[i];
        if (!is_trained_under(config, index, group->match, tensor))
            continue;
        if (cv_optimizer_group_matches(group, tensor))
            return true;
        cv_spelling_offer(&spelling, tensor->name);
    }

    cv_yaml_refuse(group->match, err, "the pattern '%s' matches none of the optimizer's tensors", group->match->text);
    if (spelling.offered > 0)
        cv_spelling_explain(&spelling, err);
    return false;
}

bool cv_phases_check_names(const cv_config *config, const cv_store *store, cv_error *err)
{
    for (const cv_phase_config *phase = config->phases; phase < config->phases + config->phase_count; phase++) {
        if (phase->train && cv_yaml_length(phase->train) == 0)
            return cv_yaml_refuse(phase->train, err, "the phase %s trains nothing", phase->name);
        for (int i = 0; i < cv_yaml_length(phase->train); i++)
            if (!check_name(cv_yaml_item(phase->train, i), store, err))
                return false;

        for (int group = 1; group < phase->optimizer.group_count; group++)
            if (!check_pattern(config, phase, group, store, err))
                return false;
    }
    return true;
}
