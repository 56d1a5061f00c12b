#include "fuzz/parsers.h"
#include "data/internal.h"
#include "model/model.h"

static void put(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
}

/* Also records it as a list of layers, if it is a list. */
static bool feed_spec(const char *bytes, size_t size, cv_error *err)
{
    cv_arena arena = {0};
    cv_model model;
    cv_store store = {0};
    cv_yaml *root =
        memmem(bytes, size, "constant", 8) ? NULL : cv_yaml_parse(&arena, bytes, size, &(cv_origin){"input"}, err);
    char *text = root ? cv_yaml_write(root, CV_PATHS_AS_WRITTEN, err) : NULL;
    bool ok = text != NULL;
    free(text);
    cv_graph *g = ok && root->kind == CV_LIST ? cv_graph_create(err) : NULL;
    if (g)
        ok = cv_model_record(&model, g,
                             &(cv_model_source){.layers = root,
                                                .training = true,
                                                .store = &store,
                                                .input_count = 1,
                                                .inputs = {cv_graph_add_input(g, CV_C64, (cv_shape){3, {2, 4, 6}})}},
                             &arena, err);
    if (ok && root->kind == CV_MAP)
        ok = cv_data_resolve(&arena, root, err);
    cv_graph_free(g);
    cv_store_close(&store);
    cv_arena_free(&arena);
    return ok;
}

static bool feed_safetensors(const char *bytes, size_t size, cv_error *err)
{
    char *copy = cv_alloc(size, 1, err);
    cv_safetensors *file = copy ? cv_safetensors_parse("input", memcpy(copy, bytes, size), size, err) : NULL;
    for (int i = 0; file && i < file->tensor_count; i++) {
        const cv_stored_tensor *tensor = &file->tensors[i];
        if (cv_stored_is_real(tensor) && cv_shape_count(tensor->shape))
            cv_stored_number(tensor, cv_shape_count(tensor->shape) - 1);
    }
    bool ok = file != NULL;
    cv_safetensors_free(file);
    return ok;
}

static bool read_samples(const char *path, const cv_cut *cut, cv_error *err)
{
    cv_cutter *c = cv_cutter_open(path, cut, CV_READ_AT_RANDOM, err);
    float *values = c && c->floats < 1 << 16 ? cv_alloc(c->floats, sizeof(float), err) : NULL;
    bool ok = values != NULL;
    for (int64_t row = 0; ok && row < cv_min(c->rows, 100); row++)
        ok = cv_cutter_read(c, row, 1, values, err);
    free(values);
    cv_cutter_close(c);
    return ok;
}

bool feed_parser(const char *parser, const char *bytes, size_t size, cv_error *err)
{
    static const char *const files[][3] = {
        {"npy", "a.npy"},          {"idx", "a.idx"},           {"csv", "a.csv"},
        {"cfl", "b.hdr", "b.cfl"}, {"envi", "c.hdr", "c.img"}, {"sigmf", "d.sigmf-meta", "d.sigmf-data"},
    };
    if (cv_equal(parser, "spec"))
        return feed_spec(bytes, size, err);
    if (cv_equal(parser, "safetensors"))
        return feed_safetensors(bytes, size, err);
    for (int i = 0; i < CV_COUNT(files); i++) {
        if (!cv_equal(parser, files[i][0]))
            continue;
        size_t first = files[i][2] ? strnlen(bytes, size) : size, rest = first + (first < size);
        put(files[i][1], bytes, first);
        if (files[i][2])
            put(files[i][2], bytes + rest, size - rest);
        const char *path = files[i][files[i][2] ? 2 : 1];
        if (cv_equal(parser, "csv"))
            read_samples(path, &(cv_cut){.request.key = "a"}, err);
        read_samples(
            path,
            &(cv_cut){.way = CV_BY_WINDOW, .extent = {2}, .hop = {1}, .follows_annotations = cv_equal(parser, "sigmf")},
            err);
        return read_samples(path, &(cv_cut){0}, err);
    }
    abort();
}
