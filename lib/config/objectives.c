/* Looks up losses and metrics in their registries, finds their operands, and names their results. */
#include "config/objectives.h"

#include "base/text.h"
#include "expression/syntax.h"
#include "yaml/compare.h"

#include <ctype.h>

enum { LONGEST_NAME = 40 };

/* The log is CSV with no quoting. */
bool cv_config_check_name(const cv_yaml *name, cv_error *err)
{
    size_t length = strlen(name->text);
    if (length == 0 || length > LONGEST_NAME)
        return cv_yaml_refuse(name, err, "the name of a column has 1 to %d bytes, and this has %zu", LONGEST_NAME,
                              length);

    for (const char *c = name->text; *c; c++)
        if (*c == ',' || *c == '"' || iscntrl((unsigned char)*c))
            return cv_yaml_refuse(name, err,
                                  "the name of a column cannot have a comma, a quote or a control character");
    return true;
}

/* What losses and metrics share */

/* `*operand` gets NULL if the key is absent or has its `usual` value, which may be NULL. */
static bool take_operand(const cv_config_draft *draft, cv_yaml *args, const char *key, const char *usual,
                         const cv_yaml **operand)
{
    cv_yaml *value = key ? cv_yaml_get(args, key) : NULL;
    *operand = NULL;
    if (!value)
        return true;

    if (value->kind == CV_INT)
        value->kind = CV_REAL;
    bool is_number = value->kind == CV_REAL && isfinite(value->real);
    if (value->kind != CV_STRING && !is_number)
        return cv_yaml_refuse(value, draft->err, "'%s' must be an expression or a number, not %s", key,
                              cv_yaml_describe(value).text);

    if (cv_equal(value->text, usual))
        cv_yaml_remove(args, key);
    else
        *operand = value;
    return true;
}

static bool take_operands(const cv_config_draft *draft, cv_yaml *args, const char *extra_key,
                          cv_written_operands *operands)
{
    if (cv_yaml_get(args, "value"))
        return take_operand(draft, args, "value", NULL, &operands->output);

    if (!take_operand(draft, args, "output", "output", &operands->output))
        return false;
    if (!take_operand(draft, args, "target", "y", &operands->target))
        return false;
    return take_operand(draft, args, extra_key, NULL, &operands->extra);
}

/* `kl = a + b` is short for {type: expression, name: kl, value: kl = a + b}. The text stays whole, so that errors have
 * its columns. */
static bool spell_out_expression(const cv_config_draft *draft, cv_yaml *entry)
{
    cv_yaml *text = cv_yaml_get(entry, "type");
    if (!text || text->kind != CV_STRING || cv_is_bare_name(text->text))
        return true;

    cv_yaml_remove(entry, "type");
    if (!cv_config_draft_default(draft, entry, "type", "expression"))
        return false;
    return cv_yaml_set(draft->arena, entry, "value", text, draft->err);
}

static bool take_name_from_value(const cv_config_draft *draft, cv_yaml *entry)
{
    const char *text = cv_yaml_text(entry, "value");
    int length = text ? (int)cv_expression_name_length(text) : 0;
    if (length == 0)
        return true;
    return cv_config_draft_default(draft, entry, "name",
                                   cv_arena_format(draft->arena, draft->err, "%.*s", length, text));
}

/* YAML cuts an unquoted expression at a comma, and takes the rest for keys. Its syntax says more than those would. */
static bool check_syntax(const cv_config_draft *draft, const cv_yaml *entry)
{
    static const char *const keys[] = {"value", "output", "target"};
    for (int i = 0; i < CV_COUNT(keys); i++) {
        const cv_yaml *text = cv_yaml_get(entry, keys[i]);
        if (text && text->kind == CV_STRING && !cv_syntax_parse(draft->arena, text, draft->err))
            return false;
    }
    return true;
}

/* A bare name is always a type, though it may have been meant as an entry's. */
static void suggest_expression(const cv_registry *registry, const cv_yaml *written, cv_error *err)
{
    bool is_bare = written->kind == CV_STRING && cv_is_bare_name(written->text);
    bool has_no_better_hint = !strstr(err->message, "did you mean");
    if (is_bare && has_no_better_hint && !cv_registry_find(registry, written->text))
        cv_error_append(err, " (for the mean of a named value, write `%.40s = %.40s`)", written->text, written->text);
}

static const cv_kind *resolve_entry(const cv_config_draft *draft, const cv_registry *registry, const cv_yaml *written,
                                    cv_yaml **args)
{
    cv_yaml *entry = cv_yaml_long_form(draft->arena, written, "type", draft->err);
    if (!entry || !spell_out_expression(draft, entry))
        return NULL;
    if (!take_name_from_value(draft, entry) || !check_syntax(draft, entry))
        return NULL;

    const cv_kind *kind = cv_registry_resolve(registry, draft->arena, entry, args, draft->err);
    if (!kind) {
        suggest_expression(registry, written, draft->err);
        return NULL;
    }

    const cv_yaml *name = cv_yaml_get(*args, "name");
    if (name && !cv_config_check_name(name, draft->err))
        return NULL;
    return kind;
}

/* Losses */

/* With no names of their own, the second mse of a list is mse_2, and so on. */
static const char *name_loss(const cv_config_draft *draft, const cv_loss_config *losses, int index)
{
    const cv_loss_config *loss = &losses[index];
    const char *own = cv_yaml_text(loss->args, "name");
    if (own)
        return own;

    int number = 1;
    for (int earlier = 0; earlier < index; earlier++)
        if (losses[earlier].def == loss->def && !cv_yaml_get(losses[earlier].args, "name"))
            number++;

    if (number == 1)
        return loss->def->kind.name;
    return cv_arena_format(draft->arena, draft->err, "%s_%d", loss->def->kind.name, number);
}

static bool add_loss(const cv_config_draft *draft, const cv_yaml *entry, cv_yaml *list, cv_objective_config *objective)
{
    cv_yaml *args = NULL;
    const cv_loss_def *def = (const cv_loss_def *)resolve_entry(draft, &cv_losses, entry, &args);
    if (!def)
        return false;

    int index = objective->loss_count++;
    cv_loss_config *loss = &objective->losses[index];
    *loss = (cv_loss_config){.def = def, .args = args, .scale = cv_args_real(args, "scale")};
    loss->name = name_loss(draft, objective->losses, index);
    if (!loss->name || !take_operands(draft, args, def->extra_key, &loss->operands))
        return false;

    for (int earlier = 0; earlier < index; earlier++)
        if (cv_equal(objective->losses[earlier].name, loss->name))
            return cv_yaml_refuse(entry, draft->err, "two losses are called %s; give one another name", loss->name);
    return cv_yaml_append(draft->arena, list, NULL, args, draft->err);
}

bool cv_config_resolve_losses(const cv_config_draft *draft, cv_yaml *owner, cv_objective_config *objective)
{
    const cv_yaml *given = cv_yaml_get(owner, "loss");
    int count = cv_yaml_length(given);
    if (count < 1 || count > CV_MAX_LOSSES)
        return cv_yaml_refuse(given, draft->err, "a list of losses has 1 to %d entries", CV_MAX_LOSSES);

    cv_yaml *list = cv_yaml_create(draft->arena, CV_LIST, given, draft->err);
    if (!list)
        return false;
    for (int i = 0; i < count; i++)
        if (!add_loss(draft, cv_yaml_item(given, i), list, objective))
            return false;

    return cv_yaml_set(draft->arena, owner, "loss", count == 1 ? list->items[0] : list, draft->err);
}

/* Metrics */

static bool is_default(const cv_arg *row, const cv_yaml *value)
{
    cv_yaml usual = {.text = row->fallback ? row->fallback : row->implied};
    if (!usual.text)
        return false;
    cv_yaml_classify(&usual);

    cv_difference ignored;
    return !cv_yaml_differs(value, &usual, &ignored);
}

/* A metric whose arguments are all defaults is stored as its bare type. */
static cv_yaml *shortest_form(cv_yaml *args)
{
    for (const cv_arg *row = args->table; row && row->name; row++) {
        const cv_yaml *value = cv_yaml_get(args, row->name);
        if (value && !is_default(row, value))
            return args;
    }
    return cv_yaml_get(args, "type");
}

/* These stand beside the metrics: in the log, in the events, or in what `eval` prints. */
static bool is_reserved(const char *name)
{
    static const char *const reserved[] = {"loss", "samples", "lr", "loss_step", "lr_step", "classes", "groups"};
    for (int i = 0; i < CV_COUNT(reserved); i++)
        if (cv_equal(name, reserved[i]))
            return true;
    return false;
}

static bool add_metric(const cv_config_draft *draft, const cv_yaml *entry, cv_yaml *list,
                       cv_objective_config *objective)
{
    cv_yaml *args = NULL;
    const cv_metric_def *def = (const cv_metric_def *)resolve_entry(draft, &cv_metrics, entry, &args);
    if (!def)
        return false;

    const char *own_name = cv_yaml_text(args, "name");
    cv_metric_config metric = {.def = def, .args = args, .name = own_name ? own_name : def->kind.name};
    if (!take_operands(draft, args, def->extra_key, &metric.operands))
        return false;

    const char *per = cv_yaml_text(args, "per");
    if (per)
        metric.per = (cv_per)cv_arg_word_index(cv_args_find(args->table, "per"), per);

    if (is_reserved(metric.name))
        return cv_yaml_refuse(entry, draft->err, "a metric cannot be called %s, which has a meaning already",
                              metric.name);
    for (int i = 0; i < objective->metric_count; i++)
        if (cv_equal(objective->metrics[i].name, metric.name))
            return cv_yaml_refuse(entry, draft->err, "the metric %s is listed twice; give one of them another `name`",
                                  metric.name);

    objective->metrics[objective->metric_count++] = metric;
    return cv_yaml_append(draft->arena, list, NULL, shortest_form(args), draft->err);
}

bool cv_config_resolve_metrics(const cv_config_draft *draft, cv_objective_config *objective)
{
    const cv_yaml *given = cv_yaml_get(draft->tree, "metrics");
    if (cv_yaml_length(given) > CV_MAX_METRICS)
        return cv_yaml_refuse(given, draft->err, "there can be at most %d metrics", CV_MAX_METRICS);

    cv_yaml *list = cv_yaml_create(draft->arena, CV_LIST, given, draft->err);
    if (!list)
        return false;
    for (int i = 0; i < cv_yaml_length(given); i++)
        if (!add_metric(draft, cv_yaml_item(given, i), list, objective))
            return false;
    return cv_yaml_set(draft->arena, draft->tree, "metrics", list, draft->err);
}

/* Results */

bool cv_config_name_results(const cv_config_draft *draft, cv_objective_config *objective)
{
    objective->result_names[objective->result_count++] = "loss";
    for (int i = 0; i < objective->metric_count; i++)
        objective->result_names[objective->result_count++] = objective->metrics[i].name;
    if (objective->loss_count == 1)
        return true;

    for (int i = 0; i < objective->loss_count; i++) {
        const char *name = cv_arena_format(draft->arena, draft->err, "loss_%s", objective->losses[i].name);
        if (!name)
            return false;
        objective->result_names[objective->result_count++] = name;
    }
    return true;
}
