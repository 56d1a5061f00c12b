#include "cli/split_choice.h"

#include "base/spelling.h"
#include "run/setup/dry_run.h"
#include "run/setup/splits.h"
#include "run/setup/start.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool cv_split_find(const cv_config *config, const char *name, cv_split_id *split, cv_error *err)
{
    cv_spelling spelling = {.word = name};
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        if (!config->data.splits[id])
            continue;

        if (cv_equal(name, cv_split_names[id])) {
            *split = id;
            return true;
        }
        cv_spelling_offer(&spelling, cv_split_names[id]);
    }
    return cv_refuse(err, "the spec has no '%s' split; --split can be: %s", name, spelling.choices);
}

/* Such as `data.train.x.files=PATH`, for each part of a split that names files. */
static void append_overrides_of_files(const cv_yaml *node, const char *key, cv_error *err)
{
    for (int i = 0; node->kind == CV_MAP && i < node->count; i++) {
        cv_short_text inner;
        snprintf(inner.text, sizeof inner.text, "%.120s.%.60s", key, node->keys[i]->text);
        if (node->items[i]->kind != CV_MAP && cv_equal(node->keys[i]->text, "files"))
            cv_error_append(err, " %s=PATH", inner.text);
        else
            append_overrides_of_files(node->items[i], inner.text, err);
    }
}

cv_split_id cv_split_owner_in(const cv_config *config, cv_split_id split)
{
    cv_split_spec specs[CV_SPLIT_COUNT];
    cv_split_specs_read(config->data.section, specs);
    return cv_split_owner(specs, split);
}

static bool open_split(cv_experiment *e, cv_split_id split, cv_error *err)
{
    if (cv_experiment_open_data(e, 1u << split, err))
        return true;

    bool is_missing = strstr(err->message, strerror(ENOENT)) || strstr(err->message, "no file matches");
    if (!e->checkpoint || !is_missing)
        return false;

    cv_split_id owner = cv_split_owner_in(e->config, split);
    cv_short_text key;
    snprintf(key.text, sizeof key.text, "data.%s", cv_split_names[owner]);
    cv_error_append(err, "; if the data has moved, say where with");
    append_overrides_of_files(e->config->data.splits[owner], key.text, err);
    return false;
}

static bool check_model(const cv_site *site, cv_experiment *e, cv_split_id split, cv_error *err)
{
    cv_dry_run *dry = cv_dry_run_create(e, split, CV_DRY_EVALUATION, err);
    if (!dry)
        return false;

    bool weights_fit = true;
    if (cv_site_is_lead(site))
        weights_fit = cv_start_check(e, &dry->store, err);
    bool measures_data = cv_dry_run_measures(dry);
    cv_dry_run_free(dry);
    if (!weights_fit)
        return false;

    /* What `normalize` measures is in a checkpoint. A spec has to measure it first, on the training split. */
    if (measures_data && !e->checkpoint && e->config->data.splits[CV_TRAIN])
        return cv_experiment_open_data(e, 1u << split | 1u << CV_TRAIN, err);
    return true;
}

bool cv_split_open_checked(const cv_site *site, cv_experiment *e, cv_split_id split, cv_error *err)
{
    return open_split(e, split, err) && check_model(site, e, split, err);
}
