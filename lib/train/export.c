#include "train/checkpoint.h"

static bool add_tensors(cv_safetensors *out, const cv_safetensors *file, const int64_t *steps, cv_error *err)
{
    static const char mean[] = "running_mean";
    const cv_stored_tensor *end = file->tensors + file->tensor_count;
    bool has_transforms = false;
    for (const cv_stored_tensor *tensor = file->tensors; tensor < end; tensor++) {
        if (tensor->name[0] == '_' || !cv_ends_with(tensor->name, mean))
            continue;
        const char *name = cv_arena_format(&out->arena, err, "%.*snum_batches_tracked",
                                           (int)(strlen(tensor->name) - strlen(mean)), tensor->name);
        if (!name)
            return false;
        out->tensors[out->tensor_count++] = (cv_stored_tensor){name, "I64", {0}, steps, sizeof *steps};
    }
    for (const cv_stored_tensor *tensor = file->tensors; tensor < end; tensor++) {
        if (tensor->name[0] != '_')
            out->tensors[out->tensor_count++] = *tensor;
        has_transforms = has_transforms || strncmp(tensor->name, "_transforms.", strlen("_transforms.")) == 0;
    }
    if (has_transforms)
        cv_log("note: the model expects its input after data.transforms, whose measured values stay in %s as "
               "_transforms.*",
               file->path);
    return true;
}

static bool is_checkpoint(const char *path)
{
    cv_error ignored;
    cv_safetensors *file = cv_checkpoint_read(path, &ignored);
    bool is_one = file != NULL;
    cv_safetensors_free(file);
    return is_one;
}

bool cv_export(const char *checkpoint, const char *path, cv_error *err)
{
    if (cv_file_is_same(checkpoint, path))
        return cv_refuse(err, "%s is the checkpoint itself; write to another file", path);
    if (is_checkpoint(path))
        return cv_refuse(err, "%s is a checkpoint, and would be lost; write to another file", path);
    if (cv_ends_with_any(path, (const char *[]){".pt", ".pth", ".ckpt", NULL}))
        return cv_refuse(
            err, "torch.load could not read %s; end the name in .safetensors, and use safetensors.torch.load_file",
            path);
    cv_counters at = {0};
    cv_safetensors *file = cv_checkpoint_read(checkpoint, err),
                   out = {.metadata = &(cv_metadata){"format", "pt"}, .metadata_count = 1};
    if (file)
        out.tensors = cv_arena_alloc(&out.arena, file->tensor_count, 2 * sizeof(cv_stored_tensor), err);
    bool ok = file && out.tensors && cv_checkpoint_counters(file, &at, err) && add_tensors(&out, file, &at.step, err) &&
              cv_safetensors_write(path, &out, err);
    cv_arena_free(&out.arena);
    cv_safetensors_free(file);
    return ok;
}
