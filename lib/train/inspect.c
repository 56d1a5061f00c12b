/* Describing a spec, a checkpoint or a data file. */
#include "train/checkpoint.h"

#include <math.h>

static void print_layer(FILE *out, int width, const char *name, const char *type, cv_value output, int64_t parameters,
                        double flops, const char *remark)
{
    fprintf(out, "%-*s  %-12s %-18s %-8s %11" PRId64 " %14.0f%s\n", width, name, type,
            cv_shape_text(output->shape).text, cv_dtype_name(output->dtype), parameters, flops, remark);
}

static void print_network(const cv_network *network, FILE *out)
{
    const cv_model *model = &network->model;
    int width = (int)strlen("layer");
    for (int i = 0; i < model->layer_count; i++) width = (int)cv_max(width, strlen(model->layers[i].name));
    fprintf(out, "%-*s  %-12s %-18s %-8s %11s %14s\n", width, "layer", "type", "output", "dtype", "parameters",
            "FLOPs");
    print_layer(out, width, "input", "", network->inputs[CV_X], 0, 0, "");
    int64_t total = 0, numbers = 0;
    double flops = 0;
    for (int i = 0, next = 0; i < model->layer_count; i++) {
        const cv_model_layer *layer = &model->layers[i];
        int64_t parameters = 0;
        for (; next < network->tensor_count && network->tensors[next].layer == i; next++) {
            if (!network->tensors[next].is_parameter) continue;
            parameters += cv_shape_count(network->tensors[next].shape);
            numbers += network->tensors[next].count;
        }
        print_layer(out, width, layer->name, layer->type, layer->output, parameters, layer->flops,
                    layer->is_used ? "" : "  unused");
        total += parameters;
        flops += layer->flops;
    }
    fprintf(out,
            "\n%" PRId64 " parameters (%" PRId64
            " real numbers); %.4g MFLOP for one sample's forward pass, by direct algorithms\n",
            total, numbers, flops / 1e6);
}

static bool inspect_spec(const char *path, cv_overrides overrides, FILE *out, cv_error *err)
{
    cv_experiment *e = cv_experiment_load(path, overrides, err);
    if (!e) return false;
    int split = CV_TRAIN;
    while (split < CV_TEST && !cv_node_get(e->data, cv_split_names[split])) split++;
    cv_network *network =
        cv_experiment_open_data(e, 1u << split, err) ? cv_network_check(e, split, CV_FOR_EVALUATION, err) : NULL;
    if (network) {
        fprintf(out, "%s: %" PRId64 " %s samples, in batches of %" PRId64 " cut into %d slices\n\n",
                cv_node_text(e->spec, "name"), e->splits[split].samples, cv_split_names[split],
                cv_node_int(e->data, "batch_size"), e->slices);
        print_network(network, out);
    }
    bool ok = network != NULL;
    cv_network_free(network);
    cv_experiment_free(e);
    return ok;
}

static bool inspect_tensors(const char *path, FILE *out, cv_error *err)
{
    cv_safetensors *file = cv_safetensors_read(path, err);
    if (!file) return false;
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
    if (version && spec)
        fprintf(out, "and %s of optimiser and run state\n\n%s", cv_bytes_text((double)hidden).text, spec);
    cv_safetensors_free(file);
    return true;
}

static bool inspect_array(const char *path, const char *key, FILE *out, cv_error *err)
{
    cv_array *array = cv_array_open(path, key, CV_READ_IN_ORDER, err);
    if (!array) return false;
    fprintf(out, "%s: %s, %" PRId64 " rows of shape %s, %s\n", path, array->format, array->rows,
            cv_shape_text(array->shape).text, array->element);
    int64_t floats = cv_array_row_floats(array), rows = floats ? cv_min(array->rows, cv_max(1, (1 << 22) / floats)) : 0;
    float *values = cv_alloc(rows * floats, sizeof(float), err), least = INFINITY, most = -INFINITY;
    bool ok = values && cv_array_read(array, 0, rows, values, err);
    for (int64_t i = 0; ok && i < rows * floats; i += array->is_complex ? 2 : 1) {
        float value = array->is_complex ? hypotf(values[i], values[i + 1]) : values[i];
        least = fminf(least, value);
        most = fmaxf(most, value);
    }
    if (ok && rows)
        fprintf(out, "%s from %g to %g in %s %" PRId64 " rows\n", array->is_complex ? "moduli" : "values", least, most,
                rows < array->rows ? "the first" : "all", rows);
    free(values);
    cv_array_close(array);
    return ok;
}

bool cv_inspect(const char *path, cv_overrides overrides, FILE *out, cv_error *err)
{
    cv_file_kind kind = cv_file_kind_of(path);
    if (kind == CV_FILE_OTHER) return inspect_spec(path, overrides, out, err);
    const char *key = NULL;
    for (int i = 0; i < overrides.count; i++) {
        if (kind != CV_FILE_ARRAY || !cv_equal(overrides.items[i].key, "key"))
            return cv_refuse(err, "'%s' does not apply to %s, which is not a spec", overrides.items[i].key, path);
        key = overrides.items[i].value;
    }
    return kind == CV_FILE_ARRAY ? inspect_array(path, key, out, err) : inspect_tensors(path, out, err);
}
