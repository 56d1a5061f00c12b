/* Which tensor of a file goes into which of the model's. */
#include "train/checkpoint.h"

#include <math.h>

static bool is_of_a_model(const cv_stored_tensor *stored)
{
    return stored->name[0] != '_' && !strstr(stored->name, "num_batches_tracked");
}

static bool check_fit(const cv_tensor *tensor, const cv_stored_tensor *stored, const cv_safetensors *file,
                      cv_error *err)
{
    if (!stored) {
        cv_guess guess = {.word = ""};
        for (int i = 0; i < file->tensor_count; i++)
            if (is_of_a_model(&file->tensors[i])) cv_guess_offer(&guess, file->tensors[i].name);
        return cv_refuse(err, "%s has no tensor '%s'; it has: %s", file->path, tensor->name, guess.choices);
    }
    const char *dtype = cv_stored_dtype(tensor->dtype);
    if ((cv_equal(stored->dtype, dtype) || (tensor->dtype == CV_F32 && cv_stored_is_real(stored))) &&
        cv_shape_equal(stored->shape, tensor->shape))
        return true;
    return cv_refuse(err, "%s: the tensor '%s' is %s %s, but the model's is %s %s", file->path, stored->name,
                     stored->dtype, cv_shape_text(stored->shape).text, dtype, cv_shape_text(tensor->shape).text);
}

static bool check_finite(const cv_tensor *tensor, const cv_stored_tensor *stored, const cv_safetensors *file,
                         cv_error *err)
{
    for (int64_t i = 0; i < tensor->count; i++)
        if (!isfinite(cv_stored_number(stored, i)))
            return cv_refuse(err, "%s: the tensor '%s' is not finite", file->path, stored->name);
    return true;
}

static void report_unused(const cv_network *network, const cv_safetensors *file, const cv_stored_tensor **given)
{
    for (const cv_stored_tensor *stored = file->tensors; stored < file->tensors + file->tensor_count; stored++) {
        bool is_known = !is_of_a_model(stored);
        for (int k = 0; !is_known && k < network->tensor_count; k++)
            is_known = given[k] == stored || cv_equal(stored->name, network->tensors[k].name);
        if (!is_known) cv_log("warning: skipped %s of %s: the model has no place for it", stored->name, file->path);
    }
}

/* From model.weights, a constant is never taken, since the spec names its file, and what can be measured may be absent.
 */
const cv_stored_tensor **cv_weights_match(const cv_experiment *e, const cv_network *network, const cv_safetensors *file,
                                          bool is_checkpoint, bool reports, cv_error *err)
{
    const cv_node *strict = cv_node_get(cv_node_get(e->spec, "model"), "strict");
    const cv_stored_tensor **given = cv_alloc(network->tensor_count, sizeof(cv_stored_tensor *), err);
    bool ok = given != NULL, is_strict = is_checkpoint || !strict || strict->integer;
    int found = 0;
    for (int i = 0; ok && file && i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        const cv_stored_tensor *stored = cv_safetensors_find(file, tensor->name);
        if (!is_checkpoint && ((tensor->source && !e->checkpoint) || (tensor->watched && !stored))) continue;
        if (check_fit(tensor, stored, file, err)) {
            ok = check_finite(tensor, given[i] = stored, file, err);
            found++;
        } else if (is_strict) {
            if (!is_checkpoint) cv_error_append(err, "; `strict: false` in model skips what does not fit");
            ok = false;
        } else if (reports && stored) {
            cv_log("note: skipped %s, which starts afresh: %s", tensor->name, err->message);
        } else if (reports) {
            cv_log("note: skipped %s, which starts afresh: %s does not have it", tensor->name, file->path);
        }
    }
    if (ok && file && reports) report_unused(network, file, given);
    if (ok && file && !is_strict && !found && network->tensor_count)
        ok = cv_refuse(err, "no tensor of %s fits the model by name, type and shape", file->path);
    if (ok) return given;
    free(given);
    return NULL;
}
