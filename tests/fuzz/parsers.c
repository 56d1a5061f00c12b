/* Feeds bytes to each parser of our own. */
#include "fuzz/parsers.h"
#include "base/memory.h"
#include "base/text.h"
#include "compile/lower.h"
#include "data/source/box.h"
#include "data/split/resolve.h"
#include "model/model.h"
#include "yaml/yaml.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough to reach all the code, and little enough to be quick. */
enum { MOST_SAMPLE_FLOATS = 1 << 16, MOST_ROWS = 100 };

static bool differentiate(cv_graph *graph, cv_value output, cv_error *err)
{
    cv_program_request request = {.graph = graph, .objective = cv_op_unary(graph, CV_MAP_ABS2, output)};
    bool *is_trained = cv_graph_alloc(graph, cv_graph_tensor_count(graph), sizeof(bool));
    if (!is_trained)
        return false;
    memset(is_trained, true, cv_graph_tensor_count(graph));
    request.is_trained = is_trained;

    cv_lowered lowered;
    bool ok = cv_lower(&request, &lowered, err);
    cv_graph_free(lowered.graph);
    return ok;
}

static bool record_as_layers(const cv_yaml *list, cv_arena *arena, cv_error *err)
{
    cv_graph *graph = cv_graph_create(err);
    if (!graph)
        return false;

    cv_store store = {0};
    cv_value x = cv_graph_add_input(graph, CV_C64, (cv_shape){3, {2, 4, 6}});
    cv_model_source source = {.layers = list, .training = true, .store = &store, .input_count = 1, .inputs = {x}};
    cv_model model;
    bool is_accepted = cv_model_record(&model, graph, &source, arena, err) && differentiate(graph, model.output, err);

    cv_graph_free(graph);
    cv_store_close(&store);
    return is_accepted;
}

/* Writes it out again; and takes a list for layers, and a map for the data section. */
static bool use_document(cv_yaml *root, cv_arena *arena, cv_error *err)
{
    char *text = cv_yaml_write(root, CV_PATHS_AS_WRITTEN, err);
    if (!text)
        return false;
    free(text);

    if (root->kind == CV_LIST)
        return record_as_layers(root, arena, err);
    if (root->kind == CV_MAP)
        return cv_data_resolve(arena, root, err);
    return true;
}

/* The layer `constant` would read it. */
static bool names_a_file(const char *bytes, size_t size)
{
    return memmem(bytes, size, "constant", strlen("constant")) != NULL;
}

static bool feed_spec(const char *bytes, size_t size, cv_error *err)
{
    if (names_a_file(bytes, size))
        return false;

    cv_arena arena = {0};
    cv_yaml *root = cv_yaml_parse(&arena, bytes, size, &(cv_origin){.name = "input"}, err);
    bool is_accepted = false;
    if (root)
        is_accepted = use_document(root, &arena, err);

    cv_arena_free(&arena);
    return is_accepted;
}

/* As the second of a model's entries, after a real parameter named a. */
static bool feed_expression(const char *bytes, size_t size, cv_error *err)
{
    static const char layers[] = "[{type: parameter, shape: [2, 4, 6], dtype: real, name: a}, '']";
    if (names_a_file(bytes, size))
        return false;

    cv_arena arena = {0};
    cv_yaml *list = cv_yaml_parse(&arena, layers, strlen(layers), &(cv_origin){.name = "input"}, err);
    const char *text = cv_arena_format(&arena, err, "%.*s", (int)size, bytes);

    bool is_accepted = false;
    if (list && text) {
        list->items[1]->text = text;
        is_accepted = record_as_layers(list, &arena, err);
    }
    cv_arena_free(&arena);
    return is_accepted;
}

static bool feed_safetensors(const char *bytes, size_t size, cv_error *err)
{
    char *copy = cv_alloc(size, 1, err); /* which the parser takes over */
    if (!copy)
        return false;
    memcpy(copy, bytes, size);

    cv_safetensors *file = cv_safetensors_parse("input", copy, size, err);
    if (!file)
        return false;

    /* The sanitizers would see a last number that lies outside the file. */
    for (int t = 0; t < file->tensor_count; t++) {
        const cv_stored_tensor *tensor = &file->tensors[t];
        int64_t count = cv_shape_count(tensor->shape);
        if (cv_stored_is_real(tensor) && count > 0)
            cv_stored_number(tensor, count - 1);
    }

    cv_safetensors_free(file);
    return true;
}

static bool read_samples(const char *path, const cv_cut *cut, cv_error *err)
{
    bool is_accepted = false;
    float *sample = NULL;

    cv_cutter *cutter = cv_cutter_open(path, cut, CV_READ_AT_RANDOM, err);
    if (!cutter || cutter->floats >= MOST_SAMPLE_FLOATS)
        goto done;
    sample = cv_alloc(cutter->floats, sizeof(float), err);
    if (!sample)
        goto done;

    for (int64_t row = 0; row < cv_min(cutter->rows, MOST_ROWS); row++)
        if (!cv_cutter_read(cutter, row, 1, sample, err))
            goto done;
    is_accepted = true;

done:
    free(sample);
    cv_cutter_close(cutter);
    return is_accepted;
}

typedef struct {
    const char *parser;
    const char *header_path; /* if the header is a file of its own */
    const char *data_path;
    const char *key; /* to try, besides the whole file */
    bool has_annotations;
} array_format;

static const array_format array_formats[] = {
    {.parser = "npy", .data_path = "a.npy", .key = "a"},
    {.parser = "idx", .data_path = "a.idx"},
    {.parser = "csv", .data_path = "a.csv", .key = "a"},
    {.parser = "cfl", .header_path = "b.hdr", .data_path = "b.cfl"},
    {.parser = "envi", .header_path = "c.hdr", .data_path = "c.img"},
    {.parser = "sigmf", .header_path = "d.sigmf-meta", .data_path = "d.sigmf-data", .has_annotations = true},
};

static void write_or_abort(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        abort();

    size_t written = fwrite(bytes, 1, size, file);
    bool is_closed = fclose(file) == 0;
    if (written != size || !is_closed)
        abort();
}

static void write_array_files(const array_format *format, const char *bytes, size_t size)
{
    size_t data_start = 0;
    if (format->header_path) {
        size_t header_size = strnlen(bytes, size);
        write_or_abort(format->header_path, bytes, header_size);
        data_start = header_size < size ? header_size + 1 : size;
    }
    write_or_abort(format->data_path, bytes + data_start, size - data_start);
}

/* Only the plain reading says whether the input is accepted. The others need only do no harm. */
static bool feed_array(const array_format *format, const char *bytes, size_t size, cv_error *err)
{
    write_array_files(format, bytes, size);

    if (format->key)
        read_samples(format->data_path, &(cv_cut){.request.key = format->key}, err);

    cv_cut windows = {.way = CV_BY_WINDOW, .extent = {2}, .hop = {1}, .follows_annotations = format->has_annotations};
    read_samples(format->data_path, &windows, err);

    return read_samples(format->data_path, &(cv_cut){0}, err);
}

bool feed_parser(const char *parser, const char *bytes, size_t size, cv_error *err)
{
    if (cv_equal(parser, "spec"))
        return feed_spec(bytes, size, err);
    if (cv_equal(parser, "expression"))
        return feed_expression(bytes, size, err);
    if (cv_equal(parser, "safetensors"))
        return feed_safetensors(bytes, size, err);

    for (int k = 0; k < CV_COUNT(array_formats); k++)
        if (cv_equal(parser, array_formats[k].parser))
            return feed_array(&array_formats[k], bytes, size, err);
    abort();
}
