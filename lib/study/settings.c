/* Comparing a study's runs: in which keys they differ, which are repeats of one setting, and which setting is best. */
#include "study/study.h"

#include "base/hash.h"
#include "study/json.h"

#include <math.h>
#include <stdlib.h>

/* Two models differ in dozens of keys. Beyond this many, a table has only those that it needs. */
enum { MOST_KEYS_SHOWN = 6 };

/* Spreads */

void cv_moments_add(cv_moments *moments, double value)
{
    if (isnan(value))
        return;

    double distance = value - moments->mean;
    moments->count++;
    moments->mean += distance / moments->count;
    moments->squares += distance * (value - moments->mean);
}

cv_spread cv_moments_spread(const cv_moments *moments)
{
    cv_spread spread = {.mean = NAN, .deviation = NAN, .count = moments->count};
    if (moments->count > 0)
        spread.mean = moments->mean;
    if (moments->count > 1)
        spread.deviation = sqrt(moments->squares / (moments->count - 1));
    return spread;
}

cv_spread cv_setting_spread(const cv_setting *setting, const char *figure)
{
    cv_moments moments = {0};
    for (int i = 0; i < setting->count; i++)
        if (cv_history_is_finished(setting->runs[i]))
            cv_moments_add(&moments, cv_history_figure(setting->runs[i], figure));
    return cv_moments_spread(&moments);
}

const char *cv_setting_value(const cv_setting *setting, const char *key)
{
    return cv_text_at(setting->runs[0]->values, key);
}

/* Keys */

static bool add_name(cv_names *names, const char *name, cv_error *err)
{
    return cv_names_add(names, name, strlen(name), err) >= 0;
}

bool cv_is_seed_or_fold(const char *key)
{
    const char *dot = strrchr(key, '.');
    const char *last = dot ? dot + 1 : key;
    return cv_equal(last, "seed") || cv_equal(last, "fold");
}

/* Runs that differ only in these are the same run. A sweep of one of them is still shown as it was asked for. */
static bool changes_no_result(const char *key)
{
    static const char *const keys[] = {
        "name", "trainer.ranks", "trainer.threads", "trainer.device", "trainer.timeout", "trainer.cuda_graphs",
    };
    for (int i = 0; i < CV_COUNT(keys); i++)
        if (cv_equal(key, keys[i]))
            return true;
    return false;
}

/* A run that has not begun has no spec, and differs from none. */
static bool values_differ(const cv_study *study, const char *key, const json_t *value)
{
    for (int i = 0; i < study->run_count; i++)
        if (study->runs[i].values && !json_equal(value, json_object_get(study->runs[i].values, key)))
            return true;
    return false;
}

static bool find_differences(cv_study *study, cv_error *err)
{
    json_t *all = json_object();
    for (int i = 0; i < study->run_count; i++)
        json_object_update_missing(all, study->runs[i].values);

    bool ok = true;
    const char *key;
    json_t *value;
    json_object_foreach (all, key, value) {
        bool counts = study->is_a_sweep || !changes_no_result(key);
        if (ok && counts && values_differ(study, key, value))
            ok = add_name(cv_is_seed_or_fold(key) ? &study->repeats : &study->differences, key, err);
    }
    json_decref(all);
    return ok;
}

/* Equal for runs that have the same values of these keys. */
static cv_short_text identity_of(const cv_history *run, const cv_names *keys, const char *further_key)
{
    cv_hash hash = {0};
    for (int i = 0; i < keys->count; i++)
        hash = cv_hash_add_text(hash, cv_text_at(run->values, keys->items[i]));
    if (further_key)
        hash = cv_hash_add_text(hash, cv_text_at(run->values, further_key));
    return cv_hash_text(hash);
}

/* How many kinds of setting the table's keys would tell apart, with this one. -1 on failure. */
static int count_told_apart(const cv_study *study, const char *further_key, cv_error *err)
{
    cv_names kinds = {0};
    bool ok = true;
    for (int i = 0; ok && i < study->setting_count; i++)
        ok = add_name(&kinds, identity_of(study->settings[i].runs[0], &study->keys, further_key).text, err);

    int count = ok ? kinds.count : -1;
    cv_names_free(&kinds);
    return count;
}

/* The specs' names come first, since they are what their author calls them. */
static bool choose_telling_keys(cv_study *study, cv_error *err)
{
    int told_apart = 1;
    for (int i = -1; i < study->differences.count && told_apart < study->setting_count; i++) {
        const char *key = i < 0 ? "name" : study->differences.items[i];
        int count = count_told_apart(study, key, err);
        if (count < 0)
            return false;

        if (count > told_apart && !add_name(&study->keys, key, err))
            return false;
        told_apart = count;
    }
    return true;
}

static bool choose_keys(cv_study *study, cv_error *err)
{
    if (!study->is_a_sweep && study->differences.count > MOST_KEYS_SHOWN)
        return choose_telling_keys(study, err);

    for (int i = 0; i < study->differences.count; i++)
        if (!add_name(&study->keys, study->differences.items[i], err))
            return false;
    return true;
}

/* Settings */

static bool join_setting(cv_study *study, const cv_history *run, cv_names *identities, cv_error *err)
{
    cv_short_text identity = identity_of(run, &study->differences, NULL);
    int number = cv_names_add(identities, identity.text, strlen(identity.text), err);
    if (number < 0)
        return false;
    study->setting_count = identities->count;

    cv_setting *setting = &study->settings[number];
    setting->runs = cv_arena_grow(&study->arena, setting->runs, setting->count, sizeof(cv_history *), err);
    if (!setting->runs)
        return false;
    setting->runs[setting->count++] = run;
    setting->finished += cv_history_is_finished(run);
    return true;
}

static bool form_settings(cv_study *study, cv_error *err)
{
    study->settings = cv_arena_alloc(&study->arena, study->run_count, sizeof *study->settings, err);
    if (!study->settings)
        return false;

    cv_names identities = {0};
    bool ok = true;
    for (int i = 0; ok && i < study->run_count; i++)
        if (study->runs[i].values)
            ok = join_setting(study, &study->runs[i], &identities, err);
    cv_names_free(&identities);
    return ok;
}

static bool label_setting(cv_study *study, cv_setting *setting, cv_error *err)
{
    setting->label = study->keys.count == 0 ? cv_text_at(setting->runs[0]->spec, "name") : "";
    for (int i = 0; setting->label && i < study->keys.count; i++) {
        const char *key = study->keys.items[i];
        setting->label = cv_arena_format(&study->arena, err, "%s%s%s=%s", setting->label, i > 0 ? ", " : "", key,
                                         cv_setting_value(setting, key));
    }
    return setting->label != NULL;
}

/* Figures, and the ranking */

static bool add_figures_of_split(cv_study *study, const char *prefix, cv_error *err)
{
    for (int i = 0; i < study->run_count; i++) {
        const char *column;
        json_t *value;
        json_object_foreach (study->runs[i].figures, column, value) {
            const char *metric = cv_column_after(column, prefix);
            if (metric && !cv_equal(metric, "samples") && !add_name(&study->figures, column, err))
                return false;
        }
    }
    return true;
}

static bool choose_figures(cv_study *study, cv_error *err)
{
    if (!add_figures_of_split(study, "test_", err))
        return false;
    if (!add_figures_of_split(study, "val_", err))
        return false;
    return study->figures.count > 0 || add_figures_of_split(study, "train_", err);
}

/* By what picks the best epoch, which is of the validation split as a rule: to choose by the test split would spoil
 * it. But a figure of the training split says little, so the same figure of another split goes before it. */
static bool choose_ranking(cv_study *study, const cv_history *run, cv_error *err)
{
    study->ranked_by = run->monitor;

    const char *metric = cv_column_after(run->monitor, "train_");
    static const char *const prefixes[] = {"val_", "test_"};
    for (int i = 0; metric && i < CV_COUNT(prefixes); i++) {
        const char *column = cv_arena_format(&study->arena, err, "%s%s", prefixes[i], metric);
        if (!column)
            return false;

        if (cv_names_find(&study->figures, column) >= 0) {
            study->ranked_by = column;
            break;
        }
    }
    return true;
}

/* Ties keep the study's order. */
static int compare_settings(const void *first, const void *second)
{
    const cv_setting *a = first;
    const cv_setting *b = second;
    if (isnan(a->cost) != isnan(b->cost))
        return isnan(a->cost) ? 1 : -1;
    if (a->cost < b->cost || a->cost > b->cost)
        return a->cost < b->cost ? -1 : 1;
    return (a->runs[0] > b->runs[0]) - (a->runs[0] < b->runs[0]);
}

static bool rank_settings(cv_study *study, cv_error *err)
{
    const cv_history *judge = study->runs;
    while (!judge->spec && judge < &study->runs[study->run_count - 1])
        judge++;
    if (!choose_ranking(study, judge, err))
        return false;

    double sign = cv_history_maximises(judge) ? -1 : 1;
    for (int i = 0; i < study->setting_count; i++)
        study->settings[i].cost = sign * cv_setting_spread(&study->settings[i], study->ranked_by).mean;
    qsort(study->settings, study->setting_count, sizeof *study->settings, compare_settings);
    return true;
}

bool cv_study_compare(cv_study *study, cv_error *err)
{
    if (!find_differences(study, err))
        return false;
    if (!form_settings(study, err))
        return false;
    if (!choose_keys(study, err))
        return false;
    for (int i = 0; i < study->setting_count; i++)
        if (!label_setting(study, &study->settings[i], err))
            return false;

    if (!choose_figures(study, err))
        return false;
    return rank_settings(study, err);
}
