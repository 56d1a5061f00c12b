#include "run/epochs/earlier_epochs.h"

#include "base/log.h"
#include "base/os/file.h"
#include "run/epochs/names.h"
#include "run/epochs/ownership.h"
#include "run/epochs/top_epochs.h"
#include "yaml/parse.h"

#include <inttypes.h>

typedef struct {
    const cv_run_folder *folder;
    const cv_experiment *e;
    const cv_earlier_part *earlier;
} restoring;

int64_t cv_earlier_every_n_epochs(const cv_run_folder *folder)
{
    cv_arena arena = {0};
    cv_error ignored;
    const cv_yaml *spec = cv_yaml_read(&arena, folder->config, &ignored);
    const cv_yaml *every_n = cv_yaml_get(cv_yaml_get(spec, "checkpoint"), "every_n_epochs");

    int64_t value = every_n && every_n->kind == CV_INT ? every_n->integer : 0;
    cv_arena_free(&arena);
    return value;
}

/* The next epoch has one if it was provisional, or if the run was killed just before it saved `last`. */
static void remove_next_epoch(const restoring *r)
{
    int64_t next = r->earlier->at.epoch + 1;
    if (!cv_file_is_same(cv_epoch_path(r->folder->path, next).text, r->earlier->checkpoint))
        cv_epoch_checkpoint_remove(r->folder->path, r->e, next);
}

/* Copies the epoch's checkpoint into the folder, if that lacks it and there is one to be found. */
static bool fetch(const restoring *r, int64_t epoch, cv_error *err)
{
    const cv_earlier_part *earlier = r->earlier;
    cv_path path = cv_epoch_path(r->folder->path, epoch);
    if (cv_file_exists(path.text))
        return true;

    cv_path in_origin = cv_epoch_path(earlier->origin ? earlier->origin : r->folder->path, epoch);
    const char *const candidates[] = {
        in_origin.text,
        epoch == earlier->at.best_epoch ? r->folder->best : NULL,
        epoch == earlier->at.epoch ? earlier->checkpoint : NULL,
    };
    for (int i = 0; i < CV_COUNT(candidates); i++)
        if (candidates[i] && cv_is_checkpoint_of_epoch(candidates[i], r->e, epoch))
            return cv_run_folder_copy_file(candidates[i], path.text, err);
    return true;
}

static bool restore_nth_epochs(const restoring *r, cv_error *err)
{
    int64_t every_n = r->e->config->checkpoint.every_n_epochs;
    for (int64_t epoch = every_n; every_n > 0 && epoch <= r->earlier->at.epoch; epoch += every_n)
        if (!fetch(r, epoch, err))
            return false;
    return true;
}

/* It was asked for to stay, and top_k would now remove it once it drops out. */
static void protect_if_it_was_nth(const restoring *r, int64_t epoch)
{
    bool was_nth = cv_is_nth_epoch(r->earlier->every_n_epochs, epoch);
    bool is_nth = cv_is_nth_epoch(r->e->config->checkpoint.every_n_epochs, epoch);
    if (was_nth && !is_nth && cv_epoch_checkpoint_protect(r->folder->path, r->e, epoch))
        cv_log("note: the earlier checkpoint.every_n_epochs kept %s, so it is now read-only, and top_k will leave it",
               cv_epoch_path(r->folder->path, epoch).text);
}

static bool restore_top_epochs(const restoring *r, const cv_top_epochs *top, cv_error *err)
{
    int64_t missing = 0;
    for (int64_t i = 0; i < top->count; i++) {
        int64_t epoch = top->items[i].epoch;
        protect_if_it_was_nth(r, epoch);
        if (!fetch(r, epoch, err))
            return false;
        if (!cv_file_exists(cv_epoch_path(r->folder->path, epoch).text))
            missing++;
    }

    if (missing > 0)
        cv_log("note: of the %" PRId64 " best epochs so far, there is no checkpoint to keep for %" PRId64, top->count,
               missing);
    return true;
}

bool cv_earlier_epochs_restore(const cv_run_folder *folder, const cv_experiment *e, const cv_earlier_part *earlier,
                               cv_error *err)
{
    const cv_checkpoint_config *config = &e->config->checkpoint;
    if (config->top_k == 0 && config->every_n_epochs == 0)
        return true;

    const restoring r = {.folder = folder, .e = e, .earlier = earlier};
    remove_next_epoch(&r);
    if (!restore_nth_epochs(&r, err))
        return false;

    cv_top_epochs top;
    bool ok = cv_top_epochs_open(&top, e->config, folder->log, err);
    if (ok)
        ok = restore_top_epochs(&r, &top, err);
    cv_top_epochs_close(&top);
    return ok;
}
