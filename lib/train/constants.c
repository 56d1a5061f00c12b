/* Finding what the layer `constant` holds: in its file, or in the checkpoint that the experiment came from. */
#include "train/checkpoint.h"

/* Layers are checked only as they are recorded, on copies. The spec's own node must also learn that it is a path, so
 * that it is handed on and compared as one. */
static void mark_path(cv_yaml *node, const cv_yaml *path)
{
    if (node->kind == CV_STRING && node->origin == path->origin && node->line == path->line &&
        node->column == path->column && cv_equal(node->text, path->text))
        node->path = path->path;
    for (int i = 0; i < node->count; i++)
        mark_path(node->items[i], path);
}

static bool describe_stored(const cv_experiment *e, const char *name, const cv_yaml *path, cv_type *type, cv_error *err)
{
    if (path->origin && path->origin->folder)
        return cv_refuse(
            err, "a checkpoint keeps its constants; to use another, give the run's config.yaml with model.weights=%s",
            e->checkpoint);
    cv_safetensors *file = cv_safetensors_read(e->checkpoint, err);
    const cv_stored_tensor *stored = file ? cv_safetensors_find(file, name) : NULL;
    if (stored)
        *type = (cv_type){cv_equal(stored->dtype, "C64") ? CV_C64 : CV_F32, .shape = stored->shape};
    if (file && !stored)
        cv_refuse(err, "%s has no tensor '%s'", e->checkpoint, name);
    cv_safetensors_free(file);
    return stored != NULL;
}

const cv_yaml *cv_experiment_describe_constant(void *context, const char *tensor, const cv_yaml *entry, cv_type *type,
                                               cv_error *err)
{
    cv_experiment *e = context;
    cv_yaml *given = cv_yaml_copy(&e->arena, entry, err);
    cv_yaml_remove(given, "type");
    const cv_yaml *source = given ? cv_source_resolve(&e->arena, given, "constant", err) : NULL,
                  *files = cv_yaml_get(source, "files");
    if (!source)
        return NULL;
    if (cv_yaml_length(files) != 1) {
        cv_refuse(err, "needs one path in 'files'");
        return NULL;
    }
    mark_path(e->settled_spec, cv_yaml_item(files, 0));
    if (e->checkpoint)
        return describe_stored(e, tensor, cv_yaml_item(files, 0), type, err) ? source : NULL;
    cv_source whole;
    float *values = cv_source_read_whole(source, &whole, err);
    if (!values)
        return NULL;
    free(values);
    *type = (cv_type){whole.is_complex ? CV_C64 : CV_F32, .shape = whole.shape};
    return source;
}
