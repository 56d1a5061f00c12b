#include "run/epochs/kept_epochs.h"

#include "base/log.h"
#include "base/os/file.h"
#include "run/epochs/names.h"
#include "run/epochs/ownership.h"

/* To fail would cost the training, and to overwrite would cost somebody's file. */
static bool save(const cv_run_state *run, const char *folder, int64_t epoch, cv_error *err)
{
    cv_path path = cv_epoch_path(folder, epoch);
    if (cv_file_exists(path.text) && !cv_is_checkpoint_of_epoch(path.text, run->experiment, epoch)) {
        cv_log("warning: %s is not of this run, so it stays, and this epoch is not kept", path.text);
        return true;
    }
    return cv_checkpoint_write(run, path.text, err);
}

bool cv_kept_epochs_update(const cv_run_state *run, const char *folder, cv_top_epochs *top, const cv_log_row *row,
                           bool is_provisional, cv_error *err)
{
    const cv_checkpoint_config *config = &run->experiment->config->checkpoint;
    double value = cv_monitored_value(&config->monitor, row);

    bool is_kept = cv_is_nth_epoch(config->every_n_epochs, row->epoch) || cv_top_epochs_admit(top, value);
    if (is_kept && !save(run, folder, row->epoch, err))
        return false;
    if (is_provisional)
        return true;

    int64_t dropped;
    if (!cv_top_epochs_offer(top, row->epoch, value, &dropped, err))
        return false;
    if (dropped > 0 && !cv_is_nth_epoch(config->every_n_epochs, dropped))
        cv_epoch_checkpoint_remove(folder, run->experiment, dropped);
    return true;
}
