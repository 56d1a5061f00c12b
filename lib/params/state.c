#include "params/state.h"

#include <stdio.h>
#include <stdlib.h>

void cv_state_close(cv_state *state)
{
    cv_arena_free(&state->arena);
}

const char *cv_stored_dtype(cv_dtype dtype)
{
    return dtype == CV_C64 ? "C64" : "F32";
}

/* Listing */

static size_t element_size(const char *dtype)
{
    return cv_equal(dtype, "F32") ? sizeof(float) : sizeof(double);
}

static bool append(cv_state *state, cv_state_entry entry, const char *name)
{
    entry.bytes = cv_shape_count(entry.shape) * element_size(entry.dtype);
    entry.name = cv_arena_format(&state->arena, state->err, "%s", name);
    cv_state_entry *entries = cv_arena_grow(&state->arena, state->entries, state->count, sizeof entry, state->err);
    if (!entry.name || !entries)
        return false;

    state->entries = entries;
    state->entries[state->count++] = entry;
    return true;
}

static void add(cv_state *state, cv_state_entry entry, const char *format, va_list args)
{
    if (state->has_failed)
        return;

    char *name = NULL;
    if (vasprintf(&name, format, args) < 0) {
        cv_fail(state->err, "out of memory");
        state->has_failed = true;
        return;
    }
    state->has_failed = !append(state, entry, name);
    free(name);
}

void cv_state_add_int(cv_state *state, int64_t *value, const char *name, ...)
{
    va_list args;
    va_start(args, name);
    add(state, (cv_state_entry){.dtype = "I64", .data = value}, name, args);
    va_end(args);
}

void cv_state_add_real(cv_state *state, double *value, const char *name, ...)
{
    va_list args;
    va_start(args, name);
    add(state, (cv_state_entry){.dtype = "F64", .data = value}, name, args);
    va_end(args);
}

void cv_state_add_doubles(cv_state *state, double *values, int64_t count, const char *name, ...)
{
    va_list args;
    va_start(args, name);
    add(state, (cv_state_entry){.dtype = "F64", .shape = {.ndim = 1, .dim = {count}}, .data = values}, name, args);
    va_end(args);
}

void cv_state_add_floats(cv_state *state, float *values, cv_shape shape, const char *name, ...)
{
    va_list args;
    va_start(args, name);
    add(state, (cv_state_entry){.dtype = "F32", .shape = shape, .data = values}, name, args);
    va_end(args);
}

void cv_state_add_tensor(cv_state *state, float *buffer, const cv_tensor *tensor, const char *name, ...)
{
    cv_state_entry entry = {
        .dtype = cv_stored_dtype(tensor->dtype),
        .shape = tensor->shape,
        .data = buffer + tensor->offset,
        .is_on_device = true,
    };

    va_list args;
    va_start(args, name);
    add(state, entry, name, args);
    va_end(args);
}

/* Saving and restoring */

static bool save_entry(cv_state *state, const cv_state_entry *entry, cv_stored_tensor *saved)
{
    *saved = (cv_stored_tensor){
        .name = entry->name,
        .dtype = entry->dtype,
        .shape = entry->shape,
        .data = entry->data,
        .bytes = entry->bytes,
    };
    if (!entry->is_on_device)
        return true;

    void *copy = cv_arena_alloc(&state->arena, entry->bytes, 1, state->err);
    if (!copy)
        return false;
    state->backend->ops->download(state->backend, copy, entry->data, entry->bytes);
    saved->data = copy;
    return true;
}

static bool save_entries(cv_state *state, size_t wanted_size, cv_safetensors *contents)
{
    for (int i = 0; i < state->count; i++) {
        const cv_state_entry *entry = &state->entries[i];
        if (element_size(entry->dtype) != wanted_size)
            continue;
        if (!save_entry(state, entry, &contents->tensors[contents->tensor_count]))
            return false;
        contents->tensor_count++;
    }
    return true;
}

bool cv_state_save(cv_state *state, cv_safetensors *contents)
{
    if (state->has_failed)
        return false;
    contents->tensor_count = 0;
    contents->tensors = cv_arena_alloc(&state->arena, state->count, sizeof(cv_stored_tensor), state->err);
    if (!contents->tensors)
        return false;

    /* The larger elements come first, so that each tensor starts on a multiple of its own. */
    if (!save_entries(state, sizeof(double), contents))
        return false;
    if (!save_entries(state, sizeof(float), contents))
        return false;
    return state->backend->ops->status(state->backend, state->err);
}

bool cv_state_restore(const cv_state *state, const cv_safetensors *file)
{
    if (state->has_failed)
        return false;

    for (int i = 0; i < state->count; i++) {
        const cv_state_entry *entry = &state->entries[i];
        const cv_stored_tensor *stored = cv_safetensors_find(file, entry->name);
        if (!stored || !cv_equal(stored->dtype, entry->dtype) || stored->bytes != entry->bytes)
            return cv_refuse(state->err, "%s cannot be resumed: its %s is missing or misshapen", file->path,
                             entry->name);

        if (entry->is_on_device)
            state->backend->ops->upload(state->backend, entry->data, stored->data, entry->bytes);
        else
            memcpy(entry->data, stored->data, entry->bytes);
    }
    return true;
}
