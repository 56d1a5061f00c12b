/* Lists the columns of the log, and finds those that are monitored.
 *
 *   with `loss`     loss, the metrics, and for a list, loss_PART
 *   with `phases`   loss and the metrics, of the last phase; then loss_PHASE, and for a list, loss_PHASE_PART
 *
 * Under trainer.log_gradient_norm there is also gradient_norm, of the last phase, and with `phases`,
 * gradient_norm_PHASE. These belong to no split. */
#include "config/columns.h"

#include "base/spelling.h"
#include "base/text.h"

/* `name` is NULL if making it has failed. */
static bool add_column(const cv_config_draft *draft, const char *name, int phase, int result)
{
    cv_config *config = draft->config;
    const cv_yaml *where = config->phases[phase].objective.losses[0].args;
    if (!name)
        return false;
    if (config->column_count == CV_MAX_RESULTS)
        return cv_yaml_refuse(where, draft->err, "the log can have at most %d losses and metrics", CV_MAX_RESULTS);

    for (int i = 0; i < config->column_count; i++)
        if (cv_equal(config->columns[i].name, name))
            return cv_yaml_refuse(where, draft->err, "two columns of the log would be called %s; change a name", name);

    config->columns[config->column_count++] = (cv_column){.name = name, .phase = phase, .result = result};
    return true;
}

static bool add_losses_of_phase(const cv_config_draft *draft, int index)
{
    const cv_phase_config *phase = &draft->config->phases[index];
    const cv_objective_config *objective = &phase->objective;
    const char *whole = phase->name ? cv_arena_format(draft->arena, draft->err, "loss_%s", phase->name) : "loss";
    if (phase->name && !add_column(draft, whole, index, 0))
        return false;

    for (int i = 0; objective->loss_count > 1 && i < objective->loss_count; i++) {
        const char *name = cv_arena_format(draft->arena, draft->err, "%s_%s", whole, objective->losses[i].name);
        if (!add_column(draft, name, index, cv_result_of_part(objective, i)))
            return false;
    }
    return true;
}

static bool list_columns(const cv_config_draft *draft)
{
    const cv_config *config = draft->config;
    int last = config->phase_count - 1;
    const cv_objective_config *objective = &config->phases[last].objective;
    if (!add_column(draft, "loss", last, 0))
        return false;
    for (int i = 0; i < objective->metric_count; i++)
        if (!add_column(draft, objective->metrics[i].name, last, cv_result_of_metric(i)))
            return false;

    for (int i = 0; i < config->phase_count; i++)
        if (!add_losses_of_phase(draft, i))
            return false;
    return true;
}

static bool list_norm_columns(const cv_config_draft *draft)
{
    cv_config *config = draft->config;
    if (!config->trainer.log_gradient_norm)
        return true;

    int last = config->phase_count - 1;
    config->norm_columns[config->norm_column_count++] = (cv_norm_column){.name = "gradient_norm", .phase = last};

    for (int i = 0; i < config->phase_count && config->phases[i].name; i++) {
        const char *name = cv_arena_format(draft->arena, draft->err, "gradient_norm_%s", config->phases[i].name);
        if (!name)
            return false;
        config->norm_columns[config->norm_column_count++] = (cv_norm_column){.name = name, .phase = i};
    }
    return true;
}

/* Monitors */

/* Fills in the monitor's split and index. `owner` is the section that names the column. */
static bool find_column(const cv_config_draft *draft, const char *owner, const cv_yaml *wanted, cv_monitor *monitor)
{
    const cv_config *config = draft->config;
    cv_spelling spelling = {.word = wanted->text};

    for (int split = CV_TRAIN; split <= CV_VAL; split++) {
        for (int index = 0; index < config->column_count; index++) {
            const char *column =
                cv_arena_format(draft->arena, draft->err, "%s_%s", cv_split_names[split], config->columns[index].name);
            if (!column)
                return false;

            if (cv_equal(column, wanted->text)) {
                *monitor = (cv_monitor){.is_of_validation = split == CV_VAL, .index = index};
                return true;
            }
            cv_spelling_offer(&spelling, column);
        }
    }
    return cv_yaml_refuse(wanted, draft->err,
                          "%s.monitor is '%s', which is not logged; with these metrics the choices are %s", owner,
                          wanted->text, spelling.choices);
}

static bool is_better_when_higher(const cv_config *config, int logged_index)
{
    const cv_objective_config *objective = &cv_config_main_phase(config)->objective;
    int metric = logged_index - 1;
    bool is_metric = metric >= 0 && metric < objective->metric_count;
    return is_metric && objective->metrics[metric].def->maximises;
}

/* Reads the CV_MONITOR_ARGS of the key `owner` of `parent`, and writes their defaults into it. */
static bool resolve_monitor(const cv_config_draft *draft, const cv_yaml *parent, const char *owner, cv_monitor *monitor)
{
    const cv_config *config = draft->config;
    cv_yaml *section = cv_yaml_get(parent, owner);
    if (!cv_config_draft_default(draft, section, "monitor", config->validates ? "val_loss" : "train_loss"))
        return false;

    const cv_yaml *column = cv_args_get(section, "monitor");
    if (!find_column(draft, owner, column, monitor))
        return false;

    /* A checkpoint's spec may have lost its validation, as it does for `predict`. It trains no further. */
    if (monitor->is_of_validation && !config->validates && !draft->is_stored)
        return cv_yaml_refuse(column, draft->err, "%s.monitor is %s, but there is no validation", owner, column->text);

    const char *natural_mode = is_better_when_higher(config, monitor->index) ? "max" : "min";
    if (!cv_config_draft_default(draft, section, "mode", natural_mode))
        return false;
    monitor->maximises = cv_args_is(section, "mode", "max");
    return true;
}

static bool resolve_monitor_of_schedule(const cv_config_draft *draft, int phase)
{
    cv_lr_schedule_config *schedule = &draft->config->phases[phase].schedule;
    if (!schedule->def || !schedule->def->observe)
        return true;

    const cv_yaml *phases = cv_yaml_get(draft->tree, "phases");
    bool is_own = phases && cv_yaml_get(phases->items[phase], "lr_scheduler");
    return resolve_monitor(draft, is_own ? phases->items[phase] : draft->tree, "lr_scheduler", &schedule->monitor);
}

bool cv_config_resolve_columns(const cv_config_draft *draft)
{
    cv_config *config = draft->config;
    if (!list_columns(draft))
        return false;
    if (!list_norm_columns(draft))
        return false;

    for (int i = 0; i < config->phase_count; i++)
        if (!resolve_monitor_of_schedule(draft, i))
            return false;
    if (!resolve_monitor(draft, draft->tree, "checkpoint", &config->checkpoint.monitor))
        return false;

    if (!config->early_stopping.is_on)
        return true;
    return resolve_monitor(draft, draft->tree, "early_stopping", &config->early_stopping.monitor);
}
