#include "run/checkpoint.h"
#include "base/finite.h"
#include "run/files/checkpoint_file.h"
#include "run/files/input_types.h"
#include "run/files/migration.h"
#include "run/setup/splits.h"
#include "run/setup/start.h"

#include <inttypes.h>
#include <stdlib.h>

/* Writing */

static bool is_finite(const cv_stored_tensor *tensor)
{
    return cv_are_finite(tensor->data, (int64_t)(tensor->bytes / sizeof(float)));
}

/* A step has checked the parameters and the optimiser's slots. Running statistics are caught here. */
static bool check_finite(const cv_session *session, const cv_safetensors *contents, cv_error *err)
{
    const cv_store *store = &session->context.store;
    for (int i = 0; i < store->count; i++) {
        const cv_tensor *tensor = &store->tensors[i];
        if (!tensor->is_parameter && !is_finite(cv_safetensors_find(contents, tensor->name)))
            return cv_fail(err,
                           "step %" PRId64 ": the tensor %s is not finite, so it was not saved; scale the data down",
                           session->position.step, tensor->name);
    }
    return true;
}

/* Until then the validation data has shaped nothing that is saved, so a bad row in it can still be corrected. */
static bool awaits_first_validation(const cv_run_state *run)
{
    const cv_config *config = run->experiment->config;
    return config->validates && run->session->position.epoch < config->trainer.check_val_every_n_epoch;
}

static bool write_with_metadata(const cv_run_state *run, cv_safetensors contents, const char *path, cv_error *err)
{
    const cv_experiment *e = run->experiment;
    cv_short_text fingerprint = cv_hash_text(cv_experiment_fingerprint(e));
    char *classes = json_dumps(e->classes, 0);
    char *recordings = json_dumps(e->splits[CV_TRAIN].sources[CV_X].recordings, 0);

    json_t *input_types = cv_input_types_list(cv_session_main_phase(run->session)->network);
    char *inputs = json_dumps(input_types, 0);
    json_decref(input_types);

    enum { ALWAYS = 4, OPTIONAL = 3 };
    cv_metadata metadata[ALWAYS + OPTIONAL] = {
        {"cvtrain_format", CV_CHECKPOINT_FORMAT},
        {"data_fingerprint", fingerprint.text},
        {"spec", run->spec},
        {"inputs", inputs},
    };
    int count = ALWAYS;
    if (classes)
        metadata[count++] = (cv_metadata){"classes", classes};
    if (recordings)
        metadata[count++] = (cv_metadata){"recordings", recordings};
    if (awaits_first_validation(run))
        metadata[count++] = (cv_metadata){"train_fingerprint", e->splits[CV_TRAIN].fingerprint};

    contents.metadata = metadata;
    contents.metadata_count = count;
    bool ok = inputs ? cv_safetensors_write(path, &contents, err) : cv_fail(err, "out of memory");
    free(inputs);
    free(classes);
    free(recordings);
    return ok;
}

static void list_everything(const cv_run_state *run, cv_state *state)
{
    const cv_store *store = &run->session->context.store;
    for (int i = 0; i < store->count; i++) {
        const cv_tensor *tensor = &store->tensors[i];
        float *buffer = cv_store_is_averaged(store, tensor) ? store->averages : store->values;
        cv_state_add_tensor(state, buffer, tensor, "%s", tensor->name);
    }

    cv_session_list_state(run->session, state);
    cv_monitors_list_state(run->monitors, run->experiment->config, state);
}

bool cv_checkpoint_write(const cv_run_state *run, const char *path, cv_error *err)
{
    cv_state state = {.backend = run->session->context.placement.backend, .err = err};
    list_everything(run, &state);

    bool ok = false;
    cv_safetensors contents = {0};
    if (cv_state_save(&state, &contents) && check_finite(run->session, &contents, err))
        ok = write_with_metadata(run, contents, path, err);

    cv_state_close(&state);
    return ok;
}

/* Restoring */

static bool restore_current(const cv_run_state *run, const cv_safetensors *file, cv_error *err)
{
    if (!cv_start_from_checkpoint(run->session, run->experiment, file, err))
        return false;
    if (!cv_session_restore(run->session, file, err))
        return false;

    cv_state state = {.err = err};
    cv_monitors_list_state(run->monitors, run->experiment->config, &state);
    bool ok = cv_state_restore(&state, file);
    cv_state_close(&state);
    return ok;
}

bool cv_checkpoint_restore(const cv_run_state *run, const cv_safetensors *file, cv_error *err)
{
    const cv_objective *objective = cv_session_main_phase(run->session)->objective;
    cv_safetensors current;
    bool ok = cv_checkpoint_migrate(file, objective, &current, err);
    if (ok)
        ok = restore_current(run, &current, err);

    cv_arena_free(&current.arena);
    return ok;
}
