/* Opens a MAT file by matio, catches the library's log, and lists the variables. */
#include "formats/modules/mat/file.h"

#include "formats/modules/mat/sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char complaint[256];

static void note_complaint(int level, const char *message)
{
    if (level <= MATIO_LOG_LEVEL_CRITICAL)
        snprintf(complaint, sizeof complaint, "%s", message);
}

/* The message is a `char *` in some versions of matio and a `const char *` in others; this pointer suits both. */
__attribute__((constructor)) static void start_library(void)
{
    Mat_LogInitFunc("cvtrain", (void *)note_complaint);
}

void cv_mat_clear_complaint(void)
{
    complaint[0] = '\0';
}

bool cv_mat_has_complained(void)
{
    return complaint[0] != '\0';
}

bool cv_mat_refuse_damaged(const char *path, cv_error *err)
{
    const char *reason = cv_mat_has_complained() ? complaint : "it cannot be read";
    return cv_refuse(err, "%s: the MAT file is damaged: %s", path, reason);
}

mat_t *cv_mat_file_open(const cv_input *input, cv_error *err)
{
    cv_mat_clear_complaint();
    if (!cv_mat_check_file(input, err))
        return NULL;

    mat_t *file = Mat_Open(cv_input_path(input).text, MAT_ACC_RDONLY);
    if (!file)
        cv_mat_refuse_damaged(input->path, err);
    return file;
}

cv_shape cv_mat_shape(const matvar_t *variable)
{
    cv_shape shape = {.ndim = (int)cv_min(variable->rank, CV_MAX_AXES)};
    if (!variable->dims)
        return shape;

    for (int axis = 0; axis < shape.ndim; axis++)
        shape.dim[axis] = (int64_t)variable->dims[axis];
    return shape;
}

bool cv_mat_is_one_struct(const matvar_t *variable)
{
    return variable->class_type == MAT_C_STRUCT && cv_shape_count(cv_mat_shape(variable)) == 1 && variable->data;
}

static bool add_key(cv_names *keys, const char *key, cv_error *err)
{
    return cv_names_add(keys, key, strlen(key), err) >= 0;
}

static bool list_variable(matvar_t *variable, const char *key, cv_names *keys, cv_error *err)
{
    if (!cv_mat_is_one_struct(variable))
        return add_key(keys, key, err);

    for (unsigned i = 0; i < Mat_VarGetNumberOfFields(variable); i++) {
        matvar_t *field = Mat_VarGetStructFieldByIndex(variable, i, 0);
        if (!field)
            continue;
        char *field_key = cv_format(err, "%s.%s", key, Mat_VarGetStructFieldnames(variable)[i]);
        if (!field_key)
            return false;

        bool is_listed = list_variable(field, field_key, keys, err);
        free(field_key);
        if (!is_listed)
            return false;
    }
    return true;
}

/* matio cannot read even the name of an object, so a remark takes its place. */
static bool list_top_variable(matvar_t *variable, cv_names *keys, cv_error *err)
{
    if (variable->name && *variable->name)
        return list_variable(variable, variable->name, keys, err);
    if (variable->class_type == MAT_C_OPAQUE)
        return add_key(keys, "(an object, such as a string or a categorical; save it after cellstr or double)", err);
    return true;
}

static bool list_all(mat_t *file, cv_names *keys, cv_error *err)
{
    for (;;) {
        matvar_t *variable = Mat_VarReadNextInfo(file);
        if (!variable)
            return true;

        bool is_listed = list_top_variable(variable, keys, err);
        Mat_VarFree(variable);
        if (!is_listed)
            return false;
    }
}

bool cv_mat_file_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    mat_t *file = cv_mat_file_open(input, err);
    if (!file)
        return false;

    bool is_listed = list_all(file, keys, err);
    Mat_Close(file);
    if (!is_listed)
        return false;

    if (cv_mat_has_complained())
        return cv_mat_refuse_damaged(input->path, err);
    return true;
}
