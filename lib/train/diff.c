/* What differs between two checkpoints, or two specs. */
#include "train/train.h"

#include <math.h>

static bool is_of_scalars(const cv_yaml *list)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i]->kind >= CV_LIST)
            return false;
    return list->kind == CV_LIST;
}

static void flatten(const cv_yaml *node, const char *key, json_t *into)
{
    bool is_leaf = node->kind < CV_LIST || is_of_scalars(node);
    json_t *text = is_leaf ? json_string(node->kind == CV_LIST ? "[" : node->text) : NULL;
    for (int i = 0; i < node->count; i++) {
        json_t *made = is_leaf ? json_sprintf("%s%s%s", json_string_value(text), i ? ", " : "", node->items[i]->text)
                       : node->kind == CV_MAP ? json_sprintf("%s%s%s", key, *key ? "." : "", node->keys[i]->text)
                                              : json_sprintf("%s.%d", key, i);
        if (made && !is_leaf)
            flatten(node->items[i], json_string_value(made), into);
        json_decref(is_leaf ? text : made);
        if (is_leaf)
            text = made;
    }
    if (text)
        json_object_set_new(into, key, json_sprintf("%s%s", json_string_value(text), node->kind == CV_LIST ? "]" : ""));
    json_decref(text);
}

json_t *cv_spec_flatten(const cv_yaml *root)
{
    json_t *values = json_object();
    if (root)
        flatten(root, "", values);
    return values;
}

static json_t *stored_values(const cv_safetensors *file)
{
    cv_arena arena = {0};
    const char *text = cv_safetensors_metadata(file, "spec");
    json_t *values = cv_spec_flatten(
        text ? cv_yaml_parse(&arena, text, strlen(text), &(cv_origin){file->path}, &(cv_error){0}) : NULL);
    json_object_set_new(values, "(the data's fingerprint)",
                        json_string(cv_safetensors_metadata(file, "data_fingerprint")));
    cv_arena_free(&arena);
    return values;
}

static void compare_specs(const cv_safetensors *first, const cv_safetensors *second, FILE *out)
{
    json_t *sides[] = {stored_values(first), stored_values(second)}, *value;
    const char *key;
    for (int side = 0, shown = 0; side < 2 && json_object_size(sides[0]) && json_object_size(sides[1]); side++)
        json_object_foreach (sides[side], key, value) {
            const char *a = json_string_value(json_object_get(sides[0], key)),
                       *b = json_string_value(json_object_get(sides[1], key));
            if (side ? a != NULL : cv_equal(a, b))
                continue;
            fprintf(out, "%s%s: %s -> %s\n", shown++ ? "" : "\nin the specs:\n", key, a ? a : "(absent)",
                    b ? b : "(absent)");
        }
    json_decref(sides[0]);
    json_decref(sides[1]);
}

static void print_distance(const cv_stored_tensor *a, const cv_stored_tensor *b, FILE *out)
{
    int64_t parts = cv_equal(a->dtype, "C64") ? 2 : 1, count = cv_shape_count(a->shape), changed = 0;
    double largest = 0, squares = 0, size = 0;
    for (int64_t i = 0; i < count; i++) {
        double square = 0;
        for (int64_t k = i * parts; k < (i + 1) * parts; k++) {
            square += pow((double)cv_stored_number(a, k) - cv_stored_number(b, k), 2);
            size += pow(cv_stored_number(a, k), 2);
        }
        changed += square != 0;
        largest = fmax(largest, sqrt(square));
        squares += square;
    }
    fprintf(out, "%" PRId64 " of %" PRId64 " differ, by up to %.3g", changed, count, largest);
    fprintf(out, size > 0 ? "; relative norm %.3g\n" : "\n", sqrt(squares / size));
}

static bool are_alike(const cv_stored_tensor *a, const cv_stored_tensor *b)
{
    return a && b && cv_equal(a->dtype, b->dtype) && cv_shape_equal(a->shape, b->shape);
}

static void print_difference(const char *name, const cv_stored_tensor *a, const cv_stored_tensor *b, FILE *out)
{
    fprintf(out, "%-32s ", name);
    if (!a || !b)
        fprintf(out, "only in the %s\n", a ? "first" : "second");
    else if (!are_alike(a, b))
        fprintf(out, "%s %s against %s %s\n", a->dtype, cv_shape_text(a->shape).text, b->dtype,
                cv_shape_text(b->shape).text);
    else if (cv_equal(a->dtype, "C64") || cv_stored_is_real(a))
        print_distance(a, b, out);
    else
        fputs("differs\n", out);
}

/* The optimiser's state follows the weights, so it is only counted. */
static bool compare_tensors(cv_safetensors *const files[2], FILE *out)
{
    int count = 0, different = 0, slots = 0;
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < files[side]->tensor_count; i++) {
            const char *name = files[side]->tensors[i].name;
            const cv_stored_tensor *a = cv_safetensors_find(files[0], name), *b = cv_safetensors_find(files[1], name);
            if (side && a)
                continue;
            count++;
            if (are_alike(a, b) && memcmp(a->data, b->data, a->bytes) == 0)
                continue;
            different++;
            if (strncmp(name, "_optimizer.", strlen("_optimizer.")) == 0)
                slots++;
            else
                print_difference(name, a, b, out);
        }
    if (slots)
        fprintf(out, "%-32s %d tensors differ\n", "_optimizer.*", slots);
    if (different)
        fprintf(out, "%d of %d tensors differ\n", different, count);
    else
        fprintf(out, "all %d tensors are equal\n", count);
    return !different;
}

bool cv_diff(const char *first, const char *second, FILE *out, bool *are_equal, cv_error *err)
{
    cv_safetensors *files[2] = {cv_safetensors_read(first, err)};
    if (files[0])
        files[1] = cv_safetensors_read(second, err);
    bool ok = files[1] != NULL;
    if (ok)
        *are_equal = compare_tensors(files, out);
    if (ok)
        compare_specs(files[0], files[1], out);
    cv_safetensors_free(files[0]);
    cv_safetensors_free(files[1]);
    return ok;
}
