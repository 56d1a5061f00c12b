#include "eval/test_split.h"

#include "cli/commands.h"
#include "cli/ranks.h"
#include "cli/split_choice.h"
#include "formats/paths.h"
#include "run/setup/splits.h"
#include "study/json.h"

/* The split is that of config.yaml, since a run may be given one after its checkpoint was saved. */
static bool configure(cv_experiment *e, cv_yaml *root, const cv_history *run, cv_overrides overrides, cv_error *err)
{
    const cv_yaml *latest = cv_yaml_read(&e->arena, cv_path_in(run->folder, "config.yaml").text, err);
    if (!latest)
        return false;

    cv_yaml *data = cv_yaml_get(root, "data");
    cv_yaml *split = cv_yaml_get(cv_yaml_get(latest, "data"), "test");
    if (!data || !split)
        return cv_refuse(err, "%s has no test split", run->folder);
    if (!cv_yaml_set(&e->arena, data, "test", split, err))
        return false;
    return cv_experiment_configure(e, root, e->checkpoint, overrides, err);
}

static bool measure(cv_site *site, cv_experiment *e, cv_history *run, cv_error *err)
{
    if (!cv_ranks_choose_device(site, e, err))
        return false;
    if (!cv_split_open_checked(site, e, CV_TEST, err))
        return false;

    const char *fingerprint = e->splits[CV_TEST].fingerprint;
    if (cv_equal(fingerprint, cv_text_at(run->test, "data_fingerprint")))
        return true;

    cv_invocation eval = {.command = cv_command_find("eval", err), .site = site};
    json_t *measured = cv_ranks_launch(&eval, e, json_pack("{s:i}", "split", CV_TEST), err);
    if (!measured)
        return false;

    json_object_set_new(measured, "data_fingerprint", json_string(fingerprint));
    cv_history_set_test(run, measured);
    return true;
}

bool cv_measure_test_split(cv_site *site, cv_history *run, cv_overrides overrides, cv_error *err)
{
    cv_yaml *root = NULL;
    cv_experiment *e = cv_experiment_read(cv_history_checkpoint(run).text, &root, err);
    if (!e)
        return false;

    bool ok = configure(e, root, run, overrides, err) && measure(site, e, run, err);
    cv_experiment_free(e);
    return ok;
}
