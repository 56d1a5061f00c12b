/* Records the whole model once more for the inputs of its training, which it is known to take. */
#include "run/idle_entries.h"

#include "run/files/input_types.h"
#include "run/setup/constants.h"

bool cv_experiment_find_idle_entries(cv_experiment *e, cv_idle_entries *idle, cv_error *err)
{
    *idle = (cv_idle_entries){0};
    cv_samples trained = {.split = cv_split_names[CV_TRAIN]};
    if (e->config->model.weights || !cv_input_types_read(e->input_types, trained.parts))
        return true;

    /* What overrides have made of the model may fit only the new inputs. Any error will come again with those. */
    cv_error ignored;
    cv_store store = {0};
    cv_network_source source = {.config = e->config, .constants = cv_experiment_constants(e), .store = &store};
    cv_network *network = cv_network_create(&source, &trained, CV_EVALUATING, &ignored);
    int wanted = network ? cv_network_layer_giving(network, e->shown_layer) : -1;

    bool ok = wanted < 0 || cv_model_find_idle_entries(&network->model, wanted, idle, &e->arena, err);
    cv_network_free(network);
    cv_store_close(&store);
    return ok;
}
