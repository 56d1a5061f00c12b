/* Finds a field in a type. The library converts compounds by their members' names, so a type in memory that has only
 * one member reads only that field. */
#include "formats/modules/hdf5/fields.h"

#include "formats/plain/numbers.h"

#include <stdlib.h>
#include <string.h>

static bool is_scalar_number(hid_t type, unsigned member)
{
    H5T_class_t kind = H5Tget_member_class(type, member);
    return kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM;
}

int cv_field_real_member(hid_t type)
{
    if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2)
        return -1;
    if (!is_scalar_number(type, 0) || !is_scalar_number(type, 1))
        return -1;

    char *first = H5Tget_member_name(type, 0);
    char *second = H5Tget_member_name(type, 1);
    int real = first && second ? cv_real_part_among(first, second) : -1;
    H5free_memory(first);
    H5free_memory(second);
    return real;
}

static bool is_table(hid_t type)
{
    return H5Tget_class(type) == H5T_COMPOUND && cv_field_real_member(type) < 0;
}

static void replace_type(hid_t *type, hid_t inner)
{
    H5Tclose(*type);
    *type = inner;
}

static bool enter_array(cv_field *field, hid_t *type)
{
    hsize_t sizes[H5S_MAX_RANK];
    int ndim = H5Tget_array_dims2(*type, sizes);
    if (ndim < 1 || field->shape.ndim + ndim > CV_MAX_AXES)
        return false;

    for (int axis = 0; axis < ndim; axis++)
        field->shape.dim[field->shape.ndim++] = (int64_t)sizes[axis];
    field->steps[field->depth++].ndim = ndim;
    replace_type(type, H5Tget_super(*type));
    return true;
}

/* A member's own name may hold a separator, so the longest that fits is taken. Returns the rest of the path, or NULL.
 */
static const char *enter_member(cv_field *field, hid_t *type, const char *path, cv_arena *arena)
{
    cv_error ignored;
    char *name = cv_arena_format(arena, &ignored, "%s", path);
    if (!name || H5Tget_class(*type) != H5T_COMPOUND)
        return NULL;

    for (size_t length = strlen(path); length > 0; length--) {
        name[length] = '\0';
        int member = strchr("./", path[length]) ? H5Tget_member_index(*type, name) : -1;
        if (member < 0)
            continue;

        field->steps[field->depth++].member = name;
        replace_type(type, H5Tget_member_type(*type, member));
        return path[length] ? path + length + 1 : "";
    }
    return NULL;
}

bool cv_field_select(cv_field *field, hid_t *type, const char *path, cv_arena *arena)
{
    while (*path || H5Tget_class(*type) == H5T_ARRAY) {
        if (field->depth == CV_DEEPEST_FIELD)
            return false;

        if (H5Tget_class(*type) != H5T_ARRAY)
            path = enter_member(field, type, path, arena);
        else if (!enter_array(field, type))
            return false;
        if (!path)
            return false;
    }
    return !is_table(*type);
}

hid_t cv_field_wrap(const cv_field *field, hid_t element)
{
    hsize_t sizes[CV_MAX_AXES];
    for (int axis = 0; axis < field->shape.ndim; axis++)
        sizes[axis] = field->shape.dim[axis];

    hid_t type = H5Tcopy(element);
    int first_axis = field->shape.ndim;
    for (int i = field->depth - 1; i >= 0; i--) {
        hid_t outer;
        if (field->steps[i].member) {
            outer = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
            H5Tinsert(outer, field->steps[i].member, 0, type);
        } else {
            first_axis -= field->steps[i].ndim;
            outer = H5Tarray_create2(type, field->steps[i].ndim, sizes + first_axis);
        }
        replace_type(&type, outer);
    }
    return type;
}

static bool add_member_keys(hid_t table, unsigned member, const char *key, cv_names *keys, cv_error *err)
{
    char *name = H5Tget_member_name(table, member);
    char *member_key = cv_format(err, "%s.%s", key, name ? name : "");
    H5free_memory(name);
    if (!member_key)
        return false;

    hid_t type = H5Tget_member_type(table, member);
    bool ok = cv_field_add_keys(type, member_key, keys, err);
    H5Tclose(type);
    free(member_key);
    return ok;
}

bool cv_field_add_keys(hid_t type, const char *key, cv_names *keys, cv_error *err)
{
    if (H5Tget_class(type) == H5T_ARRAY) {
        hid_t element = H5Tget_super(type);
        bool ok = cv_field_add_keys(element, key, keys, err);
        H5Tclose(element);
        return ok;
    }
    if (!is_table(type))
        return cv_names_add(keys, key, strlen(key), err) >= 0;

    for (int member = 0; member < H5Tget_nmembers(type); member++)
        if (!add_member_keys(type, member, key, keys, err))
            return false;
    return true;
}
