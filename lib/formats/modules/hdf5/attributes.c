/* Opens an attribute by its name, and looks for those that change what values mean. */
#include "formats/modules/hdf5/attributes.h"

#include "base/spelling.h"
#include "formats/modules/hdf5/library.h"

#include <math.h>

static herr_t offer_name(hid_t object, const char *name, const H5A_info_t *info, void *spelling)
{
    cv_spelling_offer(spelling, name);
    return 0;
}

static void refuse_name(hid_t object, const cv_input *input, cv_error *err)
{
    const cv_request *request = &input->request;
    if (request->key)
        cv_input_refuse(input, err, "'%s' has no attribute '%s'", request->key, request->attribute);
    else
        cv_input_refuse(input, err, "the file has no attribute '%s'", request->attribute);

    cv_spelling spelling = {.word = ""};
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, offer_name, &spelling);
    if (spelling.offered > 0)
        cv_error_append(err, "; it has: %s", spelling.choices);
    if (!request->key)
        cv_error_append(err, "; for one of a dataset or a group, give its `key` too");
}

hid_t cv_attribute_open(hid_t object, const cv_input *input, cv_error *err)
{
    const char *name = input->request.attribute;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    if (attribute >= 0)
        return attribute;

    cv_short_text reason = cv_hdf5_reason();
    if (H5Aexists(object, name) == 0)
        refuse_name(object, input, err);
    else
        cv_input_refuse(input, err, "the attribute '%s' cannot be opened%s", name, reason.text);
    return attribute;
}

/* Whether it is there, and is anything but the one number `neutral`, which may be NaN. */
static bool has_effect(hid_t object, const char *name, double neutral)
{
    if (H5Aexists(object, name) <= 0)
        return false;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);

    double value = 0;
    bool is_number = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, H5T_NATIVE_DOUBLE, &value) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);

    bool is_neutral = isnan(neutral) ? isnan(value) : value == neutral;
    return !is_number || !is_neutral;
}

/* A missing value that is NaN needs no warning, since it is refused where it is read. */
void cv_attributes_warn_of_packing(cv_array *array, hid_t dataset)
{
    if (has_effect(dataset, "scale_factor", 1))
        cv_array_warn(array, "its values are read as stored, without its `scale_factor`");
    if (has_effect(dataset, "add_offset", 0))
        cv_array_warn(array, "its values are read as stored, without its `add_offset`");
    if (has_effect(dataset, "_FillValue", NAN))
        cv_array_warn(array, "its `_FillValue` is read like any other number");
    if (has_effect(dataset, "missing_value", NAN))
        cv_array_warn(array, "its `missing_value` is read like any other number");
}
