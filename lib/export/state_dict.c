/* Copies a checkpoint's model, and adds the counters that PyTorch's batch norms have. */
#include "export/state_dict.h"

#include "base/log.h"
#include "base/os/output.h"
#include "base/text.h"
#include "run/files/checkpoint_file.h"

#include <string.h>

/* The others belong to the run, the optimiser or the transforms. */
static bool is_of_the_model(const cv_stored_tensor *tensor)
{
    return tensor->name[0] != '_';
}

/* Beside each NAME.running_mean, a NAME.num_batches_tracked. It borrows `steps`. */
static bool add_batch_counters(cv_safetensors *out, const cv_safetensors *checkpoint, const int64_t *steps,
                               cv_error *err)
{
    const char *mean = "running_mean";
    for (int i = 0; i < checkpoint->tensor_count; i++) {
        const cv_stored_tensor *tensor = &checkpoint->tensors[i];
        if (!is_of_the_model(tensor) || !cv_ends_with(tensor->name, mean))
            continue;

        int prefix_length = (int)(strlen(tensor->name) - strlen(mean));
        const char *name = cv_arena_format(&out->arena, err, "%.*snum_batches_tracked", prefix_length, tensor->name);
        if (!name)
            return false;
        out->tensors[out->tensor_count++] =
            (cv_stored_tensor){.name = name, .dtype = "I64", .data = steps, .bytes = sizeof *steps};
    }
    return true;
}

static bool has_measured_transforms(const cv_safetensors *checkpoint)
{
    for (int i = 0; i < checkpoint->tensor_count; i++)
        if (cv_starts_with(checkpoint->tensors[i].name, "_transforms."))
            return true;
    return false;
}

static bool write_model(cv_safetensors *out, const cv_safetensors *checkpoint, const char *path, cv_error *err)
{
    cv_run_position at;
    if (!cv_checkpoint_position(checkpoint, &at, err))
        return false;

    /* Each tensor brings at most one counter. */
    out->tensors = cv_arena_alloc(&out->arena, checkpoint->tensor_count, 2 * sizeof *out->tensors, err);
    if (!out->tensors)
        return false;
    if (!add_batch_counters(out, checkpoint, &at.step, err))
        return false;
    for (int i = 0; i < checkpoint->tensor_count; i++)
        if (is_of_the_model(&checkpoint->tensors[i]))
            out->tensors[out->tensor_count++] = checkpoint->tensors[i];

    if (has_measured_transforms(checkpoint))
        cv_log("note: the model expects its input after data.transforms, whose measured values stay in %s as "
               "_transforms.*",
               checkpoint->path);

    cv_file_remove_unfinished(path);
    return cv_safetensors_write(path, out, err);
}

bool cv_export_state_dict(const char *checkpoint, const char *path, cv_error *err)
{
    cv_safetensors *file = cv_checkpoint_read(checkpoint, err);
    if (!file)
        return false;

    cv_metadata format = {"format", "pt"};
    cv_safetensors out = {.metadata = &format, .metadata_count = 1};
    bool ok = write_model(&out, file, path, err);

    cv_arena_free(&out.arena);
    cv_safetensors_free(file);
    return ok;
}
