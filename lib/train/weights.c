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
        cv_spelling spelling = {.word = ""};
        for (int i = 0; i < file->tensor_count; i++)
            if (is_of_a_model(&file->tensors[i]))
                cv_spelling_offer(&spelling, file->tensors[i].name);
        return cv_refuse(err, "%s has no tensor '%s'; it has: %s", file->path, tensor->name, spelling.choices);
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
        if (!is_known)
            cv_log("warning: skipped %s of %s: the model has no place for it", stored->name, file->path);
    }
}

static size_t module_length(const char *name)
{
    return strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) + 1 : 0;
}

/* A safetensors file forgets the order of a state_dict. Its metadata may list the names as `order`; otherwise they go
 * in natural order. */
static bool comes_before(const cv_safetensors *file, const char *a, const char *b)
{
    const char *order = cv_safetensors_metadata(file, "order");
    for (const char *at = order ? order : ""; *at; at += strcspn(at, ","), at += *at == ',')
        for (const char *name = a; name; name = name == a ? b : NULL)
            if (strncmp(at, name, strlen(name)) == 0 && strchr(",", at[strlen(name)]))
                return name == a;
    return cv_natural_compare(a, b) < 0;
}

/* Whether the module of `candidate` has a fitting tensor for each of `count` tensors. They are then put in `given`. */
static bool take_module(const cv_safetensors *file, const cv_stored_tensor *candidate, const cv_tensor *tensors,
                        int count, const cv_stored_tensor **given)
{
    for (int i = 0; i < count; i++) {
        char name[2048];
        cv_error ignored;
        snprintf(name, sizeof name, "%.*s%s", (int)module_length(candidate->name), candidate->name,
                 tensors[i].name + module_length(tensors[i].name));
        const cv_stored_tensor *stored = cv_safetensors_find(file, name);
        if (!stored || (i == 0 && stored != candidate) || !check_fit(&tensors[i], stored, file, &ignored))
            return false;
        if (given)
            given[i] = stored;
    }
    return true;
}

/* Each layer takes the first module left whose tensors fit its own. */
static void pair_by_order(const cv_network *network, const cv_safetensors *file, const cv_stored_tensor **given,
                          bool reports)
{
    for (int first = 0, count; first < network->tensor_count; first += count) {
        const cv_tensor *tensors = network->tensors + first;
        size_t length = module_length(tensors->name);
        for (count = 1; first + count < network->tensor_count && module_length(tensors[count].name) == length &&
                        strncmp(tensors[count].name, tensors->name, length) == 0;)
            count++;
        const cv_stored_tensor *best = NULL;
        for (const cv_stored_tensor *stored = file->tensors;
             !tensors->source && !cv_tensor_is_measured(tensors) && stored < file->tensors + file->tensor_count;
             stored++) {
            bool is_free = is_of_a_model(stored);
            for (int k = 0; is_free && k < first; k++)
                is_free = given[k] != stored;
            if (is_free && take_module(file, stored, tensors, count, NULL) &&
                (!best || comes_before(file, stored->name, best->name)))
                best = stored;
        }
        if (best)
            take_module(file, best, tensors, count, given + first);
        if (best && reports)
            cv_log("note: %.*s* is taken from %.*s*", (int)length, tensors->name, (int)module_length(best->name),
                   best->name);
    }
}

/* From model.weights, a constant is never taken, since the spec names its file, and what can be measured may be absent.
 */
const cv_stored_tensor **cv_weights_match(const cv_experiment *e, const cv_network *network, const cv_safetensors *file,
                                          bool is_checkpoint, bool reports, cv_error *err)
{
    const cv_stored_tensor **given = cv_alloc(network->tensor_count, sizeof(cv_stored_tensor *), err);
    bool ok = given != NULL, is_strict = is_checkpoint || e->config->model.strict;
    bool by_order = !is_checkpoint && e->config->model.match == CV_MATCH_BY_ORDER;
    if (ok && file && by_order)
        pair_by_order(network, file, given, reports);
    int found = 0;
    for (int i = 0; ok && file && i < network->tensor_count; i++) {
        const cv_tensor *tensor = &network->tensors[i];
        const cv_stored_tensor *stored =
            by_order && !cv_tensor_is_measured(tensor) ? given[i] : cv_safetensors_find(file, tensor->name);
        if (!is_checkpoint && ((tensor->source && !e->checkpoint) || (cv_tensor_is_measured(tensor) && !stored)))
            continue;
        if (check_fit(tensor, stored, file, err)) {
            ok = check_finite(tensor, given[i] = stored, file, err);
            found++;
        } else if (is_strict) {
            if (by_order)
                cv_refuse(err, "%s has no module left whose tensors fit '%s', of shape %s, and the others of its layer",
                          file->path, tensor->name, cv_shape_text(tensor->shape).text);
            if (!is_checkpoint)
                cv_error_append(err, "; in model, `strict: false` skips what does not fit%s",
                                by_order ? "" : ", and `match: order` pairs modules that are named otherwise");
            ok = false;
        } else if (reports && stored) {
            cv_log("note: skipped %s, which starts afresh: %s", tensor->name, err->message);
        } else if (reports) {
            cv_log("note: skipped %s, which starts afresh: %s does not have it", tensor->name, file->path);
        }
    }
    if (ok && file && reports)
        report_unused(network, file, given);
    if (ok && file && !is_strict && !found && network->tensor_count)
        ok = cv_refuse(err, "no tensor of %s fits the model by name, type and shape", file->path);
    if (ok)
        return given;
    free(given);
    return NULL;
}
