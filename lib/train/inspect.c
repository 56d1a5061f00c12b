/* Describing a spec, a checkpoint or a data file. */
#include "train/checkpoint.h"

static void print_layer(FILE *out, int width, const char *name, const char *type, cv_value output, int64_t parameters,
                        double flops, const char *remark)
{
    fprintf(out, "%-*s  %-19s %-18s %-8s %11" PRId64 " %14.0f%s\n", width, name, type,
            cv_shape_text(output->shape).text, cv_dtype_name(output->dtype), parameters, flops, remark);
}

static void print_network(const cv_network *network, const cv_split *split, FILE *out)
{
    const cv_model *model = &network->model;
    int width = (int)strlen("layer");
    for (int i = 0; i < model->layer_count; i++)
        width = (int)cv_max(width, strlen(model->layers[i].name));
    fprintf(out, "%-*s  %-19s %-18s %-8s %11s %14s\n", width, "layer", "type", "output", "dtype", "parameters",
            "FLOPs");
    for (int i = 0; i < CV_MAX_SOURCES; i++)
        if (network->inputs[i] && i != CV_Y)
            print_layer(out, width, split->sources[i].name ? split->sources[i].name : "input", "", network->inputs[i],
                        0, 0, "");
    int64_t numbers = 0;
    double flops = 0;
    for (int i = 0; i < network->tensor_count; i++)
        numbers += network->tensors[i].is_parameter ? network->tensors[i].count : 0;
    for (int i = 0; i < model->layer_count; i++) {
        const cv_model_layer *layer = &model->layers[i];
        print_layer(out, width, layer->name, layer->type, layer->output, cv_network_parameters(network, i),
                    layer->flops, layer->is_used || strncmp(layer->name, "augment.", 8) == 0 ? "" : "  unused");

        flops += layer->flops;
    }
    fprintf(out,
            "\n%" PRId64 " parameters (%" PRId64
            " real numbers); %.4g MFLOP for one sample's forward pass, by direct algorithms\n",
            cv_network_parameters(network, -1), numbers, flops / 1e6);
}

static bool inspect_spec(const char *path, cv_overrides overrides, FILE *out, cv_error *err)
{
    cv_experiment *e = cv_experiment_load(path, overrides, err);
    if (!e)
        return false;
    int split = CV_TRAIN;
    while (split < CV_TEST && !e->config->data.splits[split])
        split++;
    cv_network *network =
        cv_experiment_open_data(e, 1u << split, err) ? cv_network_check(e, split, CV_FOR_EVALUATION, err) : NULL;
    if (network) {
        fprintf(out, "%s: %" PRId64 " %s samples, in batches of %" PRId64 " cut into %d slices\n\n", e->config->name,
                e->splits[split].samples, cv_split_names[split], e->config->data.batch_size, e->slices);
        print_network(network, &e->splits[split], out);
    }
    bool ok = network != NULL;
    cv_network_free(network);
    cv_experiment_free(e);
    return ok;
}

static bool inspect_tensors(const char *path, FILE *out, cv_error *err)
{
    cv_safetensors *file = cv_safetensors_read(path, err);
    if (!file)
        return false;
    const char *version = cv_safetensors_metadata(file, "cvtrain_format"),
               *spec = cv_safetensors_metadata(file, "spec");
    cv_counters at = {0};
    cv_error ignored;
    if (version && cv_checkpoint_counters(file, &at, &ignored))
        fprintf(out,
                "%s: a checkpoint of format %s after %" PRId64 " epochs and %" PRId64 " batches, at step %" PRId64
                "; checksum good\n\n",
                path, version, at.epoch, at.batch, at.step);
    else
        fprintf(out, "%s: safetensors, %d tensors\n\n", path, file->tensor_count);
    size_t hidden = 0;
    for (int i = 0; i < file->tensor_count; i++) {
        const cv_stored_tensor *tensor = &file->tensors[i];
        if (version && tensor->name[0] == '_')
            hidden += tensor->bytes;
        else
            fprintf(out, "%-32s %-5s %s\n", tensor->name, tensor->dtype, cv_shape_text(tensor->shape).text);
    }
    if (cv_safetensors_metadata(file, "classes"))
        fprintf(out, "classes: %s\n", cv_safetensors_metadata(file, "classes"));
    if (version && spec)
        fprintf(out, "and %s of optimiser and run state\n\n%s", cv_bytes_text((double)hidden).text, spec);
    cv_safetensors_free(file);
    return true;
}

cv_yaml *cv_source_from_words(cv_arena *arena, const cv_yaml *defaults, const char *path, cv_overrides options,
                              cv_error *err)
{
    cv_yaml *source = defaults ? cv_yaml_copy(arena, defaults, err) : cv_yaml_create(arena, CV_MAP, NULL, err),
            *file = cv_yaml_scalar(arena, path, NULL, err);
    if (file)
        file->kind = CV_STRING;
    if (file && cv_file_exists(path))
        file->path = path;
    bool ok = source && cv_yaml_set(arena, source, "files", file, err);
    for (int i = 0; ok && i < options.count; i++) {
        const cv_override *option = &options.items[i];
        /* A key is taken as it is typed, whatever it would mean in YAML. */
        cv_yaml *key = cv_equal(option->key, "key") && !cv_equal(option->value, "null")
                           ? cv_yaml_scalar(arena, option->value, NULL, err)
                           : NULL;
        ok = key ? cv_yaml_set(arena, source, "key", key, err)
                 : cv_yaml_override(arena, source, option->key, option->value, err);
    }
    return ok ? cv_source_resolve(arena, source, "the options of a source", err) : NULL;
}

static bool inspect_data(const char *path, cv_overrides options, FILE *out, cv_error *err)
{
    cv_arena arena = {0};
    cv_suggestion suggestion = {0};
    const cv_yaml *source = cv_source_from_words(&arena, NULL, path, options, err);
    bool ok = source && cv_source_describe(source, NULL, out, &suggestion, err);
    if (suggestion.split)
        fprintf(out, "\n# A guess, to paste into a spec:\ndata:\n  train:\n%s%s", suggestion.split,
                suggestion.has_y ? "" : "    # y: the targets\n");
    free(suggestion.split);
    cv_arena_free(&arena);
    return ok;
}

static bool has_source_option(cv_overrides overrides)
{
    for (int i = 0; i < overrides.count; i++)
        if (cv_source_has_option(overrides.items[i].key))
            return true;
    return false;
}

/* A spec is text, so a file with a zero among its first bytes is data of some kind. */
static bool is_binary(const char *path)
{
    char start[256] = "";
    FILE *file = cv_file_exists(path) && strncmp(path, "/dev/", 5) != 0 ? fopen(path, "rbe") : NULL;
    size_t size = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    char *text = size ? cv_text_decode(start, size / 2 * 2, &(cv_error){0}) : NULL;
    bool is_text = text != NULL;
    free(text);
    return size && !is_text;
}

bool cv_inspect(const char *path, cv_overrides overrides, FILE *out, cv_error *err)
{
    cv_file_kind kind = cv_file_kind_of(path);
    if (kind == CV_FILE_SAFETENSORS)
        return overrides.count
                   ? cv_refuse(err, "'%s' does not apply to %s, which is not a spec", overrides.items[0].key, path)
                   : inspect_tensors(path, out, err);
    bool is_spec = cv_ends_with_any(path, (const char *[]){".yaml", ".yml", ".json", NULL});
    if (!is_spec && (kind == CV_FILE_ARRAY || has_source_option(overrides) || is_binary(path)))
        return inspect_data(path, overrides, out, err);
    return inspect_spec(path, overrides, out, err);
}
