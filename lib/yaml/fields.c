/* Reading a mapping that has been resolved against an argument table: into a struct, or key by key. */
#include "yaml/fields.h"

#include "yaml/table.h"

#include <assert.h>
#include <string.h>

static void store(const cv_arg *arg, void *fields, const void *value, size_t size)
{
    assert(arg->field.size == size);
    memcpy((char *)fields + arg->field.offset, value, size);
}

static void fill_field(const cv_arg *arg, const cv_yaml *value, void *fields)
{
    if (arg->many) {
        store(arg, fields, &value, sizeof value);
        return;
    }

    bool is_stand_in = value->kind == CV_STRING;
    switch (arg->type) {
    case CV_ARG_BOOL:
        store(arg, fields, &(bool){value->integer != 0}, sizeof(bool));
        break;
    case CV_ARG_INT:
        if (!is_stand_in)
            store(arg, fields, &value->integer, sizeof value->integer);
        break;
    case CV_ARG_REAL:
        if (!is_stand_in)
            store(arg, fields, &value->real, sizeof value->real);
        break;
    case CV_ARG_TEXT:
        store(arg, fields, &value->text, sizeof value->text);
        break;
    case CV_ARG_PATH:
        store(arg, fields, &value->path, sizeof value->path);
        break;
    case CV_ARG_WORD:
        store(arg, fields, &(int){cv_arg_word_index(arg, value->text)}, sizeof(int));
        break;
    case CV_ARG_SECTION:
        cv_args_fill(value, (char *)fields + arg->field.offset);
        break;
    case CV_ARG_LIST:
    case CV_ARG_MAP:
    case CV_ARG_ANY:
        store(arg, fields, &value, sizeof value);
        break;
    }
}

void cv_args_fill(const cv_yaml *resolved, void *fields)
{
    for (const cv_arg *arg = resolved->table; arg && arg->name; arg++) {
        const cv_yaml *value = cv_yaml_get(resolved, arg->name);
        if (value && arg->field.size)
            fill_field(arg, value, fields);
    }
}

const cv_yaml *cv_args_get(const cv_yaml *resolved, const char *key)
{
    assert(cv_args_find(resolved->table, key));
    return cv_yaml_get(resolved, key);
}

static const cv_yaml *get_scalar(const cv_yaml *resolved, const char *key, cv_yaml_kind kind)
{
    const cv_yaml *value = cv_args_get(resolved, key);
    assert(value && value->kind == kind);
    return value;
}

bool cv_args_bool(const cv_yaml *resolved, const char *key)
{
    return get_scalar(resolved, key, CV_BOOL)->integer != 0;
}

int64_t cv_args_int(const cv_yaml *resolved, const char *key)
{
    return get_scalar(resolved, key, CV_INT)->integer;
}

double cv_args_real(const cv_yaml *resolved, const char *key)
{
    return get_scalar(resolved, key, CV_REAL)->real;
}

bool cv_args_is(const cv_yaml *resolved, const char *key, const char *word)
{
    const cv_yaml *value = cv_args_get(resolved, key);
    assert(cv_arg_word_index(cv_args_find(resolved->table, key), word) >= 0);
    return value && cv_equal(value->text, word);
}
