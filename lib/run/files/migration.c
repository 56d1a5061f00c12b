/* Format 1 has a run's state in three arrays, where format 2 has a tensor for each name. All else is the same. */
#include "run/files/migration.h"

enum { ELEMENT_BYTES = 8 };

typedef struct {
    const char *name;
    int place;
} element;

enum { COUNTERS = 9, MARKS = 5 };

static const element counters[] = {
    {"_run.epoch", 0},
    {"_run.batch", 1},
    {"_run.step", 2},
    {"_optimizer.step", 2},
    {"_best.epoch", 3},
    {"_early_stopping.checks", 4},
    {"_early_stopping.stalls", 5},
    {"_lr_scheduler.checks", 6},
    {"_lr_scheduler.stalls", 7},
    {"_lr_scheduler.cooldown", 8},
};

static const element marks[] = {
    {"_epoch.lr", 0},          {"_best.value", 1},      {"_early_stopping.best", 2},
    {"_lr_scheduler.best", 3}, {"_lr_scheduler.lr", 4},
};

static const cv_stored_tensor *find_array(const cv_safetensors *file, const char *name, int64_t length, cv_error *err)
{
    const cv_stored_tensor *array = cv_safetensors_find(file, name);
    if (array && array->bytes == (size_t)length * ELEMENT_BYTES)
        return array;

    cv_refuse(err, "%s cannot be resumed: its %s is missing or misshapen", file->path, name);
    return NULL;
}

static void add_part(cv_safetensors *current, const char *name, const cv_stored_tensor *array, int64_t first,
                     int64_t length)
{
    current->tensors[current->tensor_count++] = (cv_stored_tensor){
        .name = name,
        .dtype = array->dtype,
        .shape = {.ndim = 1, .dim = {length}},
        .data = (const char *)array->data + first * ELEMENT_BYTES,
        .bytes = length * ELEMENT_BYTES,
    };
}

static bool name_counters_and_marks(const cv_safetensors *file, cv_safetensors *current, cv_error *err)
{
    const cv_stored_tensor *integers = find_array(file, "_run.counters", COUNTERS, err);
    if (!integers)
        return false;
    for (int i = 0; i < CV_COUNT(counters); i++)
        add_part(current, counters[i].name, integers, counters[i].place, 1);

    const cv_stored_tensor *reals = find_array(file, "_run.marks", MARKS, err);
    if (!reals)
        return false;
    for (int i = 0; i < CV_COUNT(marks); i++)
        add_part(current, marks[i].name, reals, marks[i].place, 1);
    return true;
}

/* They lie end to end, in the order of the objective's groups: the loss, the metrics, and the parts of a list. */
static bool name_sums(const cv_safetensors *file, const cv_objective *objective, cv_safetensors *current, cv_error *err)
{
    const cv_stored_tensor *sums = find_array(file, "_epoch.sums", objective->sum_count, err);
    if (!sums)
        return false;

    for (int i = 0; i < objective->group_count; i++) {
        const cv_total_group *group = &objective->groups[i];
        const char *name = cv_arena_format(&current->arena, err, "_epoch.sums.%s", group->name);
        if (!name)
            return false;
        add_part(current, name, sums, group->offset, group->length);
    }
    return true;
}

bool cv_checkpoint_migrate(const cv_safetensors *file, const cv_objective *objective, cv_safetensors *current,
                           cv_error *err)
{
    *current = *file;
    current->arena = (cv_arena){0};
    if (!cv_equal(cv_safetensors_metadata(file, "cvtrain_format"), "1"))
        return true;

    int most_added = CV_COUNT(counters) + CV_COUNT(marks) + CV_MAX_RESULTS;
    current->tensors = cv_arena_alloc(&current->arena, file->tensor_count + most_added, sizeof(cv_stored_tensor), err);
    if (!current->tensors)
        return false;
    memcpy(current->tensors, file->tensors, file->tensor_count * sizeof(cv_stored_tensor));

    if (!name_counters_and_marks(file, current, err))
        return false;
    return !objective || name_sums(file, objective, current, err);
}
