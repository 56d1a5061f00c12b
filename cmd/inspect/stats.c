/* Has one rank of the CPU run the batch, and prints a table for each phase. */
#include "inspect/stats.h"

#include "cli/output.h"
#include "cli/ranks.h"
#include "cli/split_choice.h"

#include <stdio.h>
#include <string.h>

/* Empty if the object does not have it. */
static cv_short_text number_text(const json_t *object, const char *key)
{
    cv_short_text number = {""};
    const json_t *value = json_object_get(object, key);
    if (json_is_null(value))
        snprintf(number.text, sizeof number.text, "not finite");
    else if (value)
        snprintf(number.text, sizeof number.text, "%.4g", json_number_value(value));
    return number;
}

static void print_layer(const json_t *layer, int name_width)
{
    printf("%-*s  %-19s", name_width, cv_result_text(layer, "name"), cv_result_text(layer, "type"));

    if (json_object_get(layer, "rms"))
        printf(" %11s %6.1f%%", number_text(layer, "rms").text, 100 * cv_result_number(layer, "zero_share"));
    else
        printf(" %11s %7s", "-", "-");

    if (json_object_get(layer, "gradient_norm"))
        printf(" %14s", number_text(layer, "gradient_norm").text);
    else if (!cv_result_flag(layer, "is_used"))
        printf(" %14s", "unused");
    putchar('\n');
}

static void name_first_not_finite(const json_t *layers)
{
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        if (json_is_null(json_object_get(layer, "rms"))) {
            printf("the first output that is not finite is that of layer %s (%s)\n", cv_result_text(layer, "name"),
                   cv_result_text(layer, "type"));
            return;
        }
    }
}

static void print_phase(const json_t *phase)
{
    const json_t *layers = json_object_get(phase, "layers");
    int name_width = (int)strlen("layer");
    for (size_t i = 0; i < json_array_size(layers); i++)
        name_width = (int)cv_max(name_width, strlen(cv_result_text(json_array_get(layers, i), "name")));

    putchar('\n');
    if (cv_result_text(phase, "name"))
        printf("phase %s\n", cv_result_text(phase, "name"));
    printf("%-*s  %-19s %11s %7s %14s\n", name_width, "layer", "type", "output RMS", "zeros", "gradient norm");
    for (size_t i = 0; i < json_array_size(layers); i++)
        print_layer(json_array_get(layers, i), name_width);

    printf("\nloss %s; whole gradient norm %s\n", number_text(phase, "loss").text,
           number_text(phase, "gradient_norm").text);
    name_first_not_finite(layers);
}

static void print_stats(const json_t *stats, const char *path, cv_split_id split)
{
    const json_t *phases = json_object_get(stats, "phases");
    json_int_t samples = cv_result_integer(json_array_get(phases, 0), "samples");
    printf("%s: a batch of %lld %s sample%s, run as in training\n", path, samples, cv_split_names[split],
           samples == 1 ? "" : "s");

    for (size_t i = 0; i < json_array_size(phases); i++)
        print_phase(json_array_get(phases, i));
}

/* On the first split that it has. */
static bool measure_and_print(const cv_invocation *invocation, cv_experiment *e, cv_error *err)
{
    cv_split_id split = CV_TRAIN;
    while (split < CV_TEST && !e->config->data.splits[split])
        split++;
    if (!cv_split_open_checked(invocation->site, e, split, err))
        return false;

    json_t *stats = cv_ranks_launch_on(invocation, e, json_pack("{s:i}", "split", split), 1, 0, err);
    if (!stats)
        return false;

    print_stats(stats, invocation->operands[0], split);
    json_decref(stats);
    return true;
}

bool cv_inspect_stats(const cv_invocation *invocation, cv_error *err)
{
    cv_experiment *e = cv_experiment_load(invocation->operands[0], invocation->overrides, err);
    if (!e)
        return false;

    bool ok = measure_and_print(invocation, e, err);
    cv_experiment_free(e);
    return ok;
}
