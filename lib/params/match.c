/* As in PyTorch, a module is the tensors whose names agree up to the last dot, such as conv1.weight and conv1.bias. */
#include "params/match.h"
#include "base/log.h"
#include "base/spelling.h"
#include "params/state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const cv_store *store;
    const cv_safetensors *file;
    cv_matching how;
    const cv_stored_tensor **matches; /* by the store's tensors */
    bool *is_taken;                   /* by the file's */
} matcher;

/* torch.compile and DistributedDataParallel put a level of their own into the names of what they wrap. */
static const char *after_wrappers(const char *name)
{
    static const char *const wrappers[] = {"_orig_mod.", "module."};
    for (int i = 0; i < CV_COUNT(wrappers); i++)
        if (cv_starts_with(name, wrappers[i]))
            return after_wrappers(name + strlen(wrappers[i]));
    return name;
}

/* Whether `stored` is `name` with such levels anywhere in it. */
static bool is_wrapped_name(const char *stored, const char *name)
{
    for (;;) {
        stored = after_wrappers(stored);
        size_t length = strcspn(stored, ".");
        if (strncmp(stored, name, length + 1) != 0)
            return false;
        if (!stored[length])
            return true;

        stored += length + 1;
        name += length + 1;
    }
}

const cv_stored_tensor *cv_match_name(const cv_safetensors *file, const char *name)
{
    const cv_stored_tensor *found = cv_safetensors_find(file, name);
    bool is_from_cvtrain = cv_safetensors_metadata(file, "cvtrain_format") != NULL;
    for (int i = 0; !found && !is_from_cvtrain && i < file->tensor_count; i++)
        if (is_wrapped_name(file->tensors[i].name, name))
            found = &file->tensors[i];
    return found;
}

/* Not a run's own state, and not a count that only PyTorch's batch norm keeps. */
static bool is_of_a_model(const cv_stored_tensor *stored)
{
    return after_wrappers(stored->name)[0] != '_' && !strstr(stored->name, "num_batches_tracked");
}

static bool fits(const cv_tensor *tensor, const cv_stored_tensor *stored)
{
    if (!stored || !cv_shape_equal(stored->shape, tensor->shape))
        return false;
    if (tensor->dtype == CV_F32)
        return cv_stored_is_real(stored);
    return cv_equal(stored->dtype, cv_stored_dtype(tensor->dtype));
}

static void take(matcher *m, int tensor, const cv_stored_tensor *stored)
{
    m->matches[tensor] = stored;
    m->is_taken[stored - m->file->tensors] = true;
}

/* Pairing by order */

/* With its last dot. */
static int module_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? (int)(dot - name) + 1 : 0;
}

/* How many of the store's tensors, from `first` on, are of one module. */
static int module_size(const cv_store *store, int first)
{
    const char *name = store->tensors[first].name;
    int length = module_length(name);

    int end = first + 1;
    for (; end < store->count; end++) {
        const char *other = store->tensors[end].name;
        if (module_length(other) != length || strncmp(other, name, length) != 0)
            break;
    }
    return end - first;
}

/* Where a name stands in a list that is separated by commas; beyond the end if it is absent. */
static size_t place_in_list(const char *list, const char *name)
{
    size_t place = 0;
    while (list[place]) {
        size_t length = strcspn(list + place, ",");
        if (length == strlen(name) && strncmp(list + place, name, length) == 0)
            break;
        place += length;
        if (list[place] == ',')
            place++;
    }
    return place;
}

/* A safetensors file forgets the order of a state_dict. Its metadata may list the names as `order`; otherwise they go
 * in natural order. */
static bool comes_before(const cv_safetensors *file, const char *a, const char *b)
{
    const char *order = cv_safetensors_metadata(file, "order");
    if (order && place_in_list(order, a) != place_in_list(order, b))
        return place_in_list(order, a) < place_in_list(order, b);
    return cv_natural_compare(a, b) < 0;
}

/* The file's tensor that is in the module of `member`, and has the same last name as `tensor`. */
static const cv_stored_tensor *counterpart(const cv_safetensors *file, const cv_stored_tensor *member,
                                           const cv_tensor *tensor)
{
    char name[2048];
    snprintf(name, sizeof name, "%.*s%s", module_length(member->name), member->name,
             tensor->name + module_length(tensor->name));
    return cv_safetensors_find(file, name);
}

/* Whether `candidate` can stand for the first of these tensors, and its module for them all. */
static bool module_fits(const matcher *m, const cv_stored_tensor *candidate, const cv_tensor *tensors, int count)
{
    if (!is_of_a_model(candidate) || m->is_taken[candidate - m->file->tensors])
        return false;
    if (counterpart(m->file, candidate, &tensors[0]) != candidate)
        return false;

    for (int i = 0; i < count; i++)
        if (!fits(&tensors[i], counterpart(m->file, candidate, &tensors[i])))
            return false;
    return true;
}

/* It takes the first of the file's modules that is left, and fits. */
static void pair_module(matcher *m, int first, int count)
{
    const cv_tensor *tensors = &m->store->tensors[first];
    if (tensors->source || cv_tensor_is_measured(tensors))
        return;

    const cv_stored_tensor *best = NULL;
    for (int i = 0; i < m->file->tensor_count; i++) {
        const cv_stored_tensor *candidate = &m->file->tensors[i];
        if (module_fits(m, candidate, tensors, count) && (!best || comes_before(m->file, candidate->name, best->name)))
            best = candidate;
    }
    if (!best)
        return;

    for (int i = 0; i < count; i++)
        take(m, first + i, counterpart(m->file, best, &tensors[i]));
    if (m->how.reports)
        cv_log("note: %.*s* is taken from %.*s*", module_length(tensors->name), tensors->name,
               module_length(best->name), best->name);
}

static void pair_by_order(matcher *m)
{
    int first = 0;
    while (first < m->store->count) {
        int count = module_size(m->store, first);
        pair_module(m, first, count);
        first += count;
    }
}

/* Checking each tensor */

/* Sets the error to why the file has nothing for this tensor. */
static void explain_misfit(const cv_safetensors *file, const cv_tensor *tensor, const cv_stored_tensor *stored,
                           cv_error *err)
{
    if (stored) {
        cv_refuse(err, "%s: the tensor '%s' is %s %s, but the model's is %s %s", file->path, stored->name,
                  stored->dtype, cv_shape_text(stored->shape).text, cv_stored_dtype(tensor->dtype),
                  cv_shape_text(tensor->shape).text);
        return;
    }

    cv_spelling spelling = {.word = ""};
    for (int i = 0; i < file->tensor_count; i++)
        if (is_of_a_model(&file->tensors[i]))
            cv_spelling_offer(&spelling, file->tensors[i].name);
    cv_refuse(err, "%s has no tensor '%s'; it has: %s", file->path, tensor->name, spelling.choices);
}

static bool refuse_misfit(const matcher *m, const cv_tensor *tensor, const cv_stored_tensor *stored, cv_error *err)
{
    if (m->how.by_order)
        cv_refuse(err, "%s has no module left whose tensors fit '%s', of shape %s, and the others of its layer",
                  m->file->path, tensor->name, cv_shape_text(tensor->shape).text);
    else
        explain_misfit(m->file, tensor, stored, err);
    if (m->how.is_checkpoint)
        return false;

    cv_error_append(err, "; in model, `strict: false` skips what does not fit");
    if (!m->how.by_order)
        cv_error_append(err, ", and `match: order` pairs modules that are named otherwise");
    return false;
}

static void report_misfit(const cv_safetensors *file, const cv_tensor *tensor, const cv_stored_tensor *stored)
{
    if (!stored) {
        cv_log("note: skipped %s, which starts afresh: %s does not have it", tensor->name, file->path);
        return;
    }

    cv_error reason;
    explain_misfit(file, tensor, stored, &reason);
    cv_log("note: skipped %s, which starts afresh: %s", tensor->name, reason.message);
}

static bool check_finite(const cv_safetensors *file, const cv_tensor *tensor, const cv_stored_tensor *stored,
                         cv_error *err)
{
    for (int64_t i = 0; i < tensor->count; i++)
        if (!isfinite(cv_stored_number(stored, i)))
            return cv_refuse(err, "%s: the tensor '%s' is not finite", file->path, stored->name);
    return true;
}

/* Only a checkpoint must have what the model can get elsewhere. */
static bool is_left_to_the_model(const matcher *m, const cv_tensor *tensor, const cv_stored_tensor *stored)
{
    if (m->how.is_checkpoint)
        return false;
    if (tensor->source || tensor->init == CV_INIT_BALANCE)
        return !m->how.takes_constants;
    return cv_tensor_is_measured(tensor) && !stored;
}

static bool match_tensor(matcher *m, int number, cv_error *err)
{
    const cv_tensor *tensor = &m->store->tensors[number];
    bool is_paired = m->how.by_order && !cv_tensor_is_measured(tensor);
    const cv_stored_tensor *stored = is_paired ? m->matches[number] : cv_match_name(m->file, tensor->name);
    const cv_stored_tensor *other = m->how.others ? m->how.others[number] : NULL;
    if (other && (m->how.is_checkpoint || !stored || tensor->source)) {
        m->matches[number] = other;
        return true;
    }
    if (is_left_to_the_model(m, tensor, stored))
        return true;

    if (fits(tensor, stored)) {
        take(m, number, stored);
        return check_finite(m->file, tensor, stored, err);
    }

    if (!m->how.skips_misfits)
        return refuse_misfit(m, tensor, stored, err);
    if (m->how.reports)
        report_misfit(m->file, tensor, stored);
    return true;
}

static void report_unused(const matcher *m)
{
    for (int i = 0; i < m->file->tensor_count; i++) {
        const cv_stored_tensor *stored = &m->file->tensors[i];
        if (is_of_a_model(stored) && !m->is_taken[i] && !cv_store_find(m->store, stored->name))
            cv_log("warning: skipped %s of %s: the model has no place for it", stored->name, m->file->path);
    }
}

static bool match_all(matcher *m, cv_error *err)
{
    if (m->how.by_order)
        pair_by_order(m);

    bool has_any = false;
    for (int number = 0; number < m->store->count; number++) {
        if (!match_tensor(m, number, err))
            return false;
        has_any = has_any || m->matches[number];
    }

    if (m->how.reports)
        report_unused(m);
    if (m->how.skips_misfits && m->store->count > 0 && !has_any)
        return cv_refuse(err, "no tensor of %s fits the model by name, type and shape", m->file->path);
    return true;
}

const cv_stored_tensor **cv_match_tensors(const cv_store *store, const cv_safetensors *file, cv_matching matching,
                                          cv_error *err)
{
    if (matching.is_checkpoint)
        matching = (cv_matching){.is_checkpoint = true, .reports = matching.reports, .others = matching.others};

    matcher m = {.store = store, .file = file, .how = matching};
    m.matches = cv_alloc(store->count, sizeof(cv_stored_tensor *), err);
    m.is_taken = cv_alloc(file->tensor_count, sizeof(bool), err);
    bool ok = m.matches && m.is_taken && match_all(&m, err);

    free(m.is_taken);
    if (ok)
        return m.matches;
    free(m.matches);
    return NULL;
}

const cv_stored_tensor *cv_match_tensor(const cv_tensor *tensor, const cv_safetensors *file, cv_error *err)
{
    const cv_stored_tensor *stored = cv_match_name(file, tensor->name);
    if (!fits(tensor, stored)) {
        explain_misfit(file, tensor, stored, err);
        return NULL;
    }
    return check_finite(file, tensor, stored, err) ? stored : NULL;
}
