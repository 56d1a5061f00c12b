/* Parquet files: which columns a request means. formats/columns/parquet_column.c reads each of them. */
#include "base/os/module.h"
#include "base/spelling.h"
#include "formats/columns/parquet_column.h"
#include "formats/columns/partition.h"
#include "formats/columns/stack.h"
#include "formats/format.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The stored columns that a key means: the one of that name, or else the fields of the struct of that name. */
typedef struct {
    int count;
    int columns[2]; /* the first of them */
    bool are_fields;
} matches;

static bool parquet_recognises(const cv_input *input)
{
    return cv_input_starts_with(input, "PAR1");
}

static bool open_table(cv_parquet_table *table, const cv_input *input, cv_error *err)
{
    *table = (cv_parquet_table){.input = input};
    table->module = cv_module_symbol("parquet", "cv_parquet_functions_v2", err);
    if (!table->module) {
        cv_error_prefix(err, "%s is a Parquet file", input->path);
        return false;
    }

    char message[CV_PARQUET_MESSAGE_BYTES];
    table->file = table->module->open_file(cv_input_path(input).text, &table->contents, message);
    if (!table->file)
        return cv_input_refuse(input, err, "%s", message);
    return true;
}

static bool add_column_names(const cv_parquet_table *table, cv_names *keys, cv_error *err)
{
    for (int i = 0; i < table->contents.column_count; i++) {
        const char *name = table->contents.names[i];
        if (cv_names_add(keys, name, strlen(name), err) < 0)
            return false;
    }
    return true;
}

static bool parquet_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    cv_parquet_table table;
    if (!open_table(&table, input, err))
        return false;

    bool is_listed = add_column_names(&table, keys, err);
    table.module->close_file(table.file);
    if (!is_listed)
        return false;
    return cv_partition_list(input->path, keys, err);
}

/* Ends a message with the file's columns. It is NULL. */
static cv_array *append_columns(const cv_parquet_table *table, cv_error *err)
{
    cv_names keys = {0};
    cv_error ignored;
    add_column_names(table, &keys, &ignored);

    cv_spelling spelling = {.word = ""};
    for (int i = 0; i < keys.count; i++)
        cv_spelling_offer(&spelling, keys.items[i]);
    cv_error_append(err, "; it has: %s", spelling.choices);

    cv_names_free(&keys);
    return NULL;
}

/* The columns whose name is the key and then `next`. */
static matches match_names(const cv_parquet_table *table, const char *key, char next)
{
    size_t length = strlen(key);
    matches found = {.are_fields = next == '.'};
    for (int i = 0; i < table->contents.column_count; i++) {
        const char *name = table->contents.names[i];
        if (strncmp(name, key, length) != 0 || name[length] != next)
            continue;

        if (found.count < CV_COUNT(found.columns))
            found.columns[found.count] = i;
        found.count++;
    }
    return found;
}

static matches find_columns(const cv_parquet_table *table, const char *key)
{
    matches found = match_names(table, key, '\0');
    if (found.count > 0)
        return found;
    return match_names(table, key, '.');
}

/* Whether two fields of the struct `key` are a real and an imaginary part, in this order. */
static bool are_complex_parts(const cv_parquet_table *table, const char *key, int real, int imaginary)
{
    static const char *const pairs[][2] = {{"re", "im"}, {"real", "imag"}, {"r", "i"}, {"i", "q"}};
    const char *real_name = table->contents.names[real] + strlen(key) + 1;
    const char *imaginary_name = table->contents.names[imaginary] + strlen(key) + 1;

    for (int i = 0; i < CV_COUNT(pairs); i++)
        if (strcasecmp(real_name, pairs[i][0]) == 0 && strcasecmp(imaginary_name, pairs[i][1]) == 0)
            return true;
    return false;
}

/* A piece of the stack is a piece of each of its columns, so that all of them are read front to back. */
static bool add_part(cv_array *stack, int width, cv_array *part, const char *key, cv_error *err)
{
    if (!part)
        return false;
    if (!part->is_direct)
        stack->piece = part->piece * width;
    return cv_stack_add(stack, part, key, err);
}

static cv_array *open_complex(const cv_parquet_table *table, int real, int imaginary, cv_error *err)
{
    cv_selection pair = {.width = 1, .count = 2, .is_paired = true};
    cv_array *stack = cv_stack_create(table->input->path, pair, err);
    if (!stack)
        return NULL;

    const int columns[] = {real, imaginary};
    for (int i = 0; i < CV_COUNT(columns); i++) {
        cv_array *part = cv_parquet_column_open(table, columns[i], err);
        if (!add_part(stack, pair.width, part, table->contents.names[columns[i]], err)) {
            cv_array_close(stack);
            return NULL;
        }
    }
    return stack;
}

static cv_array *open_struct(const cv_parquet_table *table, const char *key, matches fields, cv_error *err)
{
    int first = fields.columns[0];
    int second = fields.columns[1];
    if (fields.count == 2 && are_complex_parts(table, key, first, second))
        return open_complex(table, first, second, err);
    if (fields.count == 2 && are_complex_parts(table, key, second, first))
        return open_complex(table, second, first, err);

    cv_input_refuse(table->input, err, "'%s' is a struct, so name one of its fields, such as '%s'", key,
                    table->contents.names[first]);
    return append_columns(table, err);
}

static cv_array *open_key(const cv_parquet_table *table, const char *key, cv_error *err)
{
    const cv_input *input = table->input;
    matches found = find_columns(table, key);
    if (found.count == 1)
        return cv_parquet_column_open(table, found.columns[0], err);
    if (found.count > 1 && found.are_fields)
        return open_struct(table, key, found, err);
    if (found.count > 1)
        return cv_no_array(input, err, "the column '%s' holds maps, or two columns have that name", key);

    if (cv_partition_has(input->path, key))
        return cv_partition_open(input, key, table->contents.rows, err);
    cv_input_refuse(input, err, "it has no array or column '%s'", key);
    return append_columns(table, err);
}

static cv_array *open_selection(const cv_parquet_table *table, cv_selection selection, cv_error *err)
{
    cv_array *stack = cv_stack_create(table->input->path, selection, err);
    if (!stack)
        return NULL;

    for (int i = 0; i < selection.count; i++) {
        const char *key = cv_selection_key(&table->input->request, i);
        if (!add_part(stack, selection.width, open_key(table, key, err), key, err)) {
            cv_array_close(stack);
            return NULL;
        }
    }
    return stack;
}

/* A file of one column or one struct needs no key. */
static cv_array *open_only_column(const cv_parquet_table *table, cv_error *err)
{
    const cv_parquet_contents *contents = &table->contents;
    if (contents->column_count == 0)
        return cv_no_array(table->input, err, "it holds no arrays");
    if (contents->column_count == 1)
        return cv_parquet_column_open(table, 0, err);

    char *root = cv_format(err, "%.*s", (int)strcspn(contents->names[0], "."), contents->names[0]);
    if (!root)
        return NULL;

    cv_array *array = NULL;
    if (find_columns(table, root).count == contents->column_count) {
        array = open_key(table, root, err);
    } else {
        cv_input_refuse(table->input, err, "say which array or column to read, with `key`");
        append_columns(table, err);
    }
    free(root);
    return array;
}

static cv_array *open_request(const cv_parquet_table *table, cv_error *err)
{
    const cv_request *request = &table->input->request;
    cv_selection selection = cv_selection_of(request);
    if (selection.count > 0)
        return open_selection(table, selection, err);
    if (request->key)
        return open_key(table, request->key, err);
    return open_only_column(table, err);
}

static cv_array *parquet_open(const cv_input *input, cv_error *err)
{
    cv_parquet_table table;
    if (!open_table(&table, input, err))
        return NULL;

    cv_array *array = open_request(&table, err);
    table.module->close_file(table.file);
    if (!array)
        return NULL;

    /* The columns of a stack have no watches, since one on their file serves them all. */
    if (array->part_count > 0 && !cv_input_watch(input, &array->watch, err)) {
        cv_array_close(array);
        return NULL;
    }
    return array;
}

/* It loads its module itself, since that gives entries and not arrays. */
const cv_format_def cv_format_parquet = {
    .name = "Parquet",
    .listed_as = "Parquet",
    .endings = {".parquet"},
    .recognises = parquet_recognises,
    .list = parquet_list,
    .open = parquet_open,
    .is_table = true,
    .is_slow_to_open = true,
    .opens_without_key = true,
};
