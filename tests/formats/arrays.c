/* Opening arrays in the test's own process. */
#include "formats/arrays.h"
#include "support/lab.h"

static cv_array *try_to_open(named_request wanted, cv_error *err)
{
    cv_request request = {
        .key = wanted.key, .attribute = wanted.attribute, .access = wanted.access, .skip = wanted.skip};
    return cv_array_open(wanted.path, &request, err);
}

cv_array *open_or_abort(named_request wanted)
{
    cv_error err = {0};
    cv_array *array = try_to_open(wanted, &err);
    assert_ok(array, err);
    return array;
}

const char *read_as_text(named_request wanted)
{
    cv_error err = {0};
    cv_array *array = try_to_open(wanted, &err);
    if (!array) {
        ck_assert_int_eq(err.status, CV_BAD_INPUT);
        return text_of("%s", err.message);
    }

    const char *text = text_of("%s", cv_shape_text(array->shape).text);
    for (int64_t k = 0; k < cv_shape_count(array->shape); k++) {
        float parts[2];
        assert_ok(cv_array_read(array, k, 1, parts, &err), err);
        if (array->is_text)
            text = text_of("%s %s", text, array->texts.items[(int)parts[0]]);
        else if (array->is_complex)
            text = text_of("%s %g%+gi", text, parts[0], parts[1]);
        else
            text = text_of("%s %g", text, parts[0]);
    }
    cv_array_close(array);
    return text;
}

cv_traits read_traits(named_request wanted)
{
    cv_array *array = open_or_abort(wanted);
    cv_traits traits = array->traits;
    cv_array_close(array);
    return traits;
}
