/* Makes the array of a request from those that the file stores, and from the names of its folders.
 *
 * A table does that itself, since it can read all the columns in one pass and knows how many rows a folder's column
 * needs. The arrays of any other format are opened one by one, and stacked. */
#include "formats/columns/compose.h"

#include "base/spelling.h"
#include "formats/columns/partition.h"
#include "formats/columns/stack.h"
#include "formats/open.h"

#include <stdlib.h>

/* True if the file cannot be listed, since its own error then says more. */
static bool may_have_key(const char *path, const cv_request *request)
{
    cv_names keys = {0};
    cv_error ignored;
    bool is_listed = cv_array_list(path, request, &keys, &ignored);
    bool has_key = cv_names_find(&keys, request->key) >= 0;
    cv_names_free(&keys);
    return !is_listed || has_key;
}

/* For a key that is neither the file's nor a folder's. */
static void mention_folders(const char *path, const cv_request *request, cv_error *err)
{
    cv_names keys = {0};
    cv_error ignored;
    cv_partition_list(path, &keys, &ignored);

    if (keys.count > 0 && !may_have_key(path, request)) {
        cv_spelling spelling = {.word = ""};
        for (int i = 0; i < keys.count; i++)
            cv_spelling_offer(&spelling, keys.items[i]);
        cv_error_append(err, "; its folders give: %s", spelling.choices);
    }
    cv_names_free(&keys);
}

/* One row, which stands for all of the file. */
static cv_array *open_folder_value(const char *path, const cv_request *request, cv_error *err)
{
    cv_input input;
    cv_array *array = NULL;
    if (cv_input_open(&input, path, request, err))
        array = cv_partition_open(&input, request->key, 1, err);
    cv_input_close(&input);
    if (!array)
        return NULL;

    array->format = "folder";
    array->version = input.is_folder ? 0 : input.stamp.version;
    return array;
}

/* A file of bare numbers has no format unless the request has their type, and its folders count all the same. */
static bool is_left_to_folder(const char *path, const cv_request *request)
{
    if (!cv_partition_has(path, request->key))
        return false;

    cv_error ignored;
    const cv_format_def *format = cv_array_format(path, request, &ignored);
    if (!format)
        return true;
    return !format->is_table && !may_have_key(path, request);
}

static cv_array *open_key(const char *path, const cv_request *request, cv_error *err)
{
    if (is_left_to_folder(path, request))
        return open_folder_value(path, request, err);

    cv_array *array = cv_array_open_stored(path, request, err);
    if (!array && !cv_partition_has(path, request->key))
        mention_folders(path, request, err);
    return array;
}

static bool add_part(cv_array *stack, const cv_request *request, const char *key, cv_error *err)
{
    cv_request own = *request;
    own.key = key;
    own.columns = NULL;
    own.real = NULL;
    own.imag = NULL;

    cv_array *part = open_key(stack->path, &own, err);
    if (part && !part->is_held && cv_stack_must_reorder(stack, part)) {
        cv_array_close(part);
        own.access = CV_READ_SCATTERED;
        part = open_key(stack->path, &own, err);
    }
    if (!part)
        return false;
    return cv_stack_add(stack, part, key, err);
}

static bool are_parts_held(const cv_array *stack)
{
    for (int i = 0; i < stack->part_count; i++)
        if (!stack->parts[i]->is_held)
            return false;
    return true;
}

static cv_array *open_stack(const char *path, const cv_request *request, cv_error *err)
{
    cv_selection selection = cv_selection_of(request);
    cv_array *stack = cv_stack_create(path, selection, err);
    if (!stack)
        return NULL;

    for (int i = 0; i < selection.count; i++) {
        if (!add_part(stack, request, cv_selection_key(request, i), err)) {
            cv_array_close(stack);
            return NULL;
        }
    }

    if (are_parts_held(stack))
        return cv_array_detach(stack, err);
    return stack;
}

/* The cache tells the copies of a file apart by key, so the selection gets one. The table does not look at it. */
static cv_array *open_columns(const char *path, const cv_request *request, cv_error *err)
{
    char *name = cv_selection_name(request, err);
    if (!name)
        return NULL;

    cv_request named = *request;
    named.key = name;
    cv_array *array = cv_array_open_stored(path, &named, err);
    free(name);
    return array;
}

cv_array *cv_array_open(const char *path, const cv_request *request, cv_error *err)
{
    if (!cv_selection_check(request, err))
        return NULL;
    if (request->key)
        return open_key(path, request, err);
    if (cv_selection_of(request).count == 0)
        return cv_array_open_stored(path, request, err);

    const cv_format_def *format = cv_array_format(path, request, err);
    if (!format)
        return NULL;
    if (format->is_table)
        return open_columns(path, request, err);
    return open_stack(path, request, err);
}
