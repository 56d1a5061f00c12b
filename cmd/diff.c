/* cvtrain diff: what differs between two checkpoints, in their tensors and in their specs. */
#include "cli/command.h"
#include "config/canonical.h"
#include "config/compare.h"
#include "config/flatten.h"
#include "formats/formats.h"
#include "yaml/parse.h"
#include "yaml/write.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_complex(const cv_stored_tensor *tensor)
{
    return cv_equal(tensor->dtype, "C64");
}

static bool have_same_type(const cv_stored_tensor *a, const cv_stored_tensor *b)
{
    return cv_equal(a->dtype, b->dtype) && cv_shape_equal(a->shape, b->shape);
}

/* The relative norm is |a - b| / |a|. */
static void print_distance(const cv_stored_tensor *a, const cv_stored_tensor *b)
{
    int64_t parts = is_complex(a) ? 2 : 1;
    int64_t count = cv_shape_count(a->shape);
    int64_t changed = 0;
    double largest = 0;
    double squared_distance = 0;
    double squared_norm = 0;

    for (int64_t i = 0; i < count; i++) {
        double square = 0;
        for (int64_t k = i * parts; k < (i + 1) * parts; k++) {
            double first = cv_stored_number(a, k);
            double difference = first - cv_stored_number(b, k);
            square += difference * difference;
            squared_norm += first * first;
        }

        if (square != 0)
            changed++;
        largest = fmax(largest, sqrt(square));
        squared_distance += square;
    }

    printf("%" PRId64 " of %" PRId64 " differ, by up to %.3g", changed, count, largest);
    if (squared_norm > 0)
        printf("; relative norm %.3g", sqrt(squared_distance / squared_norm));
    putchar('\n');
}

static void print_difference(const char *name, const cv_stored_tensor *a, const cv_stored_tensor *b)
{
    printf("%-32s ", name);
    if (!a || !b)
        printf("only in the %s\n", a ? "first" : "second");
    else if (!have_same_type(a, b))
        printf("%s %s against %s %s\n", a->dtype, cv_shape_text(a->shape).text, b->dtype, cv_shape_text(b->shape).text);
    else if (is_complex(a) || cv_stored_is_real(a))
        print_distance(a, b);
    else
        puts("differs");
}

typedef struct {
    int all;
    int different;
    int different_slots;
} tensor_counts;

/* Either tensor may be NULL. */
static void compare_tensor(const char *name, const cv_stored_tensor *a, const cv_stored_tensor *b,
                           tensor_counts *counts)
{
    counts->all++;
    bool are_equal = a && b && have_same_type(a, b) && memcmp(a->data, b->data, a->bytes) == 0;
    if (are_equal)
        return;
    counts->different++;

    /* The optimiser's state follows the weights, so it is only counted. */
    if (cv_starts_with(name, "_optimizer."))
        counts->different_slots++;
    else
        print_difference(name, a, b);
}

/* Returns whether all are equal. */
static bool compare_tensors(const cv_safetensors *first, const cv_safetensors *second)
{
    tensor_counts counts = {0};
    for (int i = 0; i < first->tensor_count; i++) {
        const cv_stored_tensor *tensor = &first->tensors[i];
        compare_tensor(tensor->name, tensor, cv_safetensors_find(second, tensor->name), &counts);
    }
    for (int i = 0; i < second->tensor_count; i++) {
        const cv_stored_tensor *tensor = &second->tensors[i];
        if (!cv_safetensors_find(first, tensor->name))
            compare_tensor(tensor->name, NULL, tensor, &counts);
    }

    if (counts.different_slots > 0)
        printf("%-32s %d tensors differ\n", "_optimizer.*", counts.different_slots);
    if (counts.different > 0)
        printf("%d of %d tensors differ\n", counts.different, counts.all);
    else
        printf("all %d tensors are equal\n", counts.all);
    return counts.different == 0;
}

/* As this version would store it, for the caller to free. NULL if this version cannot resolve it. */
static char *respell(const char *name, const char *text, cv_arena *arena)
{
    cv_error ignored;
    const cv_yaml *resolved = cv_spec_resolve_stored(arena, name, text, &ignored);
    if (!resolved)
        return NULL;
    const cv_yaml *canonical = cv_spec_canonical(arena, resolved, &ignored);
    if (!canonical)
        return NULL;
    return cv_yaml_write(canonical, CV_PATHS_AS_WRITTEN, &ignored);
}

/* NULL if there is none. How its version spelt it is no difference. */
static const cv_yaml *stored_spec(const cv_safetensors *file, cv_arena *arena)
{
    const char *text = cv_safetensors_metadata(file, "spec");
    if (!text)
        return NULL;

    char *respelt = respell(file->path, text, arena);
    if (respelt)
        text = respelt;

    static const cv_origin nameless = {.name = ""};
    cv_error ignored;
    const cv_yaml *spec = cv_yaml_parse(arena, text, strlen(text), &nameless, &ignored);
    free(respelt);
    return spec;
}

/* A new object of texts by dotted key. It is empty for a file of tensors alone. */
static json_t *stored_settings(const cv_safetensors *file)
{
    cv_arena arena = {0};
    json_t *settings = cv_spec_flatten(stored_spec(file, &arena));
    cv_arena_free(&arena);

    const char *fingerprint = cv_safetensors_metadata(file, "data_fingerprint");
    if (fingerprint)
        json_object_set_new(settings, "(the data's fingerprint)", json_string(fingerprint));
    return settings;
}

/* Either value may be NULL. */
static void print_change(const char *key, const json_t *before, const json_t *after, bool *has_heading)
{
    if (!*has_heading)
        puts("\nin the specs:");
    *has_heading = true;

    printf("%s: %s -> %s\n", key, before ? json_string_value(before) : "(absent)",
           after ? json_string_value(after) : "(absent)");
}

static void print_changes(json_t *first, json_t *second)
{
    bool has_heading = false;
    const char *key;
    json_t *value;
    json_object_foreach (first, key, value) {
        const json_t *other = json_object_get(second, key);
        if (!json_equal(value, other))
            print_change(key, value, other, &has_heading);
    }

    json_object_foreach (second, key, value)
        if (!json_object_get(first, key))
            print_change(key, NULL, value, &has_heading);
}

static void compare_specs(const cv_safetensors *first, const cv_safetensors *second)
{
    json_t *first_settings = stored_settings(first);
    json_t *second_settings = stored_settings(second);
    if (json_object_size(first_settings) > 0 && json_object_size(second_settings) > 0)
        print_changes(first_settings, second_settings);

    json_decref(first_settings);
    json_decref(second_settings);
}

static int run_diff(const cv_invocation *invocation, cv_error *err)
{
    cv_safetensors *first = cv_safetensors_read(invocation->operands[0], err);
    if (!first)
        return CV_COMMAND_ERROR;
    cv_safetensors *second = cv_safetensors_read(invocation->operands[1], err);
    if (!second) {
        cv_safetensors_free(first);
        return CV_COMMAND_ERROR;
    }

    bool are_equal = compare_tensors(first, second);
    compare_specs(first, second);

    cv_safetensors_free(first);
    cv_safetensors_free(second);
    return are_equal ? CV_OK : CV_FAILED;
}

const cv_command cv_command_diff = {
    .name = "diff",
    .summary = "Show which tensors and spec keys differ between two checkpoints.",
    .details = "It exits with 0 if all the tensors are equal, and with 1 if not.",
    .operand = "CHECKPOINT",
    .second_operand = "OTHER",
    .takes_checkpoints = true,
    .keys = CV_NO_KEYS,
    .run = run_diff,
};
