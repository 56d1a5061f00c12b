/* MATLAB's attributes and names. */
#include "formats/modules/hdf5/matlab.h"

#include <string.h>

bool cv_matlab_wrote(const cv_input *input)
{
    return cv_input_starts_with(input, "MATLAB");
}

static void read_string(hid_t attribute, hid_t type, cv_short_text *string)
{
    if (H5Tis_variable_str(type) <= 0) {
        H5Aread(attribute, type, string->text);
        return;
    }

    char *allocated = NULL;
    if (H5Aread(attribute, type, &allocated) >= 0 && allocated)
        memcpy(string->text, allocated, strnlen(allocated, sizeof string->text - 1));
    H5free_memory(allocated);
}

cv_short_text cv_matlab_class(hid_t object)
{
    cv_short_text name = {""};
    if (H5Aexists(object, "MATLAB_class") <= 0)
        return name;
    hid_t attribute = H5Aopen(object, "MATLAB_class", H5P_DEFAULT);
    if (attribute < 0)
        return name;

    hid_t type = H5Aget_type(attribute);
    hid_t space = H5Aget_space(attribute);
    bool is_one_string = H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1;
    if (is_one_string && H5Tget_size(type) < sizeof name.text)
        read_string(attribute, type, &name);

    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return name;
}

bool cv_matlab_is_empty(hid_t object)
{
    return H5Aexists(object, "MATLAB_empty") > 0;
}

bool cv_matlab_is_sparse(hid_t object)
{
    return H5Aexists(object, "MATLAB_sparse") > 0;
}

bool cv_matlab_is_object(hid_t object)
{
    return H5Aexists(object, "MATLAB_object_decode") > 0;
}

static void replace_all(char *text, char from, char to)
{
    for (char *at = text; *at; at++)
        if (*at == from)
            *at = to;
}

void cv_matlab_key_to_path(char *key)
{
    replace_all(key, '.', '/');
}

void cv_matlab_path_to_key(char *path)
{
    replace_all(path, '/', '.');
}
