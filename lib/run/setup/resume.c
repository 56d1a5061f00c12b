/* A run may go on if its spec and its data are the same, and if it is not asked to end before where it stands. */
#include "run/setup/resume.h"

#include "config/canonical.h"
#include "config/compare.h"
#include "run/files/checkpoint_file.h"
#include "run/setup/splits.h"
#include "yaml/write.h"

#include <inttypes.h>

char *cv_resume_stored_spec(cv_experiment *e, cv_error *err)
{
    const cv_yaml *canonical = cv_spec_canonical(&e->arena, e->settled_spec, err);
    if (!canonical)
        return NULL;
    return cv_yaml_write(canonical, CV_PATHS_AS_WRITTEN, err);
}

static bool check_same_spec(const cv_safetensors *file, const cv_experiment *e, cv_arena *arena, cv_error *err)
{
    const cv_yaml *stored = cv_spec_resolve_stored(arena, file->path, cv_safetensors_metadata(file, "spec"), err);
    if (!stored)
        return false;

    cv_spec_comparison comparison;
    if (!cv_spec_compare(arena, e->settled_spec, stored, &comparison, err))
        return false;
    if (comparison.are_same)
        return true;

    const cv_difference *difference = &comparison.difference;
    return cv_yaml_refuse(
        difference->a, err,
        "cannot resume %s: %s is %s now, but was %s; to start a new run from its weights, name it in model.weights",
        file->path, difference->key, cv_yaml_describe(difference->a).text, cv_yaml_describe(difference->b).text);
}

static bool has_same_data(const cv_safetensors *file, const cv_experiment *e)
{
    /* A checkpoint has this until the first validation, before which the validation data may still be corrected. */
    const char *train_alone = cv_safetensors_metadata(file, "train_fingerprint");
    if (train_alone)
        return cv_equal(train_alone, e->splits[CV_TRAIN].fingerprint);

    cv_short_text fingerprint = cv_hash_text(cv_experiment_fingerprint(e));
    return cv_equal(cv_safetensors_metadata(file, "data_fingerprint"), fingerprint.text);
}

bool cv_resume_is_same_run(const cv_safetensors *file, const cv_experiment *e)
{
    cv_arena arena = {0};
    cv_error ignored;
    bool is_same = has_same_data(file, e) && check_same_spec(file, e, &arena, &ignored);
    cv_arena_free(&arena);
    return is_same;
}

static bool refuse_limit(const cv_safetensors *file, const cv_config *config, const char *key, int64_t limit,
                         int64_t least, cv_error *err)
{
    return cv_yaml_refuse(cv_config_locate(config, key), err,
                          "cannot resume %s: %s is %" PRId64 ", but from there it must be at least %" PRId64,
                          file->path, key, limit, least);
}

static bool check_length(const cv_safetensors *file, const cv_config *config, const cv_run_position *at, cv_error *err)
{
    const cv_trainer_config *trainer = &config->trainer;

    /* A run cannot end on an epoch that was closed without the validation that a last epoch gets. */
    bool is_within_epoch = at->batch > 0;
    bool skipped_validation = config->validates && at->epoch % trainer->check_val_every_n_epoch != 0;
    bool must_go_on = !is_within_epoch && skipped_validation;

    int64_t least_epochs = is_within_epoch || must_go_on ? at->epoch + 1 : at->epoch;
    if (trainer->max_epochs < least_epochs)
        return refuse_limit(file, config, "trainer.max_epochs", trainer->max_epochs, least_epochs, err);

    int64_t least_steps = must_go_on ? at->step + 1 : at->step;
    if (trainer->max_steps < least_steps)
        return refuse_limit(file, config, "trainer.max_steps", trainer->max_steps, least_steps, err);
    return true;
}

static bool check_resume(const cv_safetensors *file, cv_experiment *e, cv_error *err)
{
    if (!check_same_spec(file, e, &e->arena, err))
        return false;

    cv_run_position at;
    if (!cv_checkpoint_position(file, &at, err))
        return false;

    if (!has_same_data(file, e))
        return cv_yaml_refuse(e->config->data.section, err,
                              "cannot resume %s: the files of data.train or data.val differ, in size or content, from "
                              "those that it was trained on",
                              file->path);
    return check_length(file, e->config, &at, err);
}

cv_safetensors *cv_resume_read(const char *path, cv_experiment *e, cv_error *err)
{
    cv_safetensors *file = cv_checkpoint_read(path, err);
    if (!file)
        return NULL;

    if (!check_resume(file, e, err)) {
        cv_safetensors_free(file);
        return NULL;
    }
    return file;
}
