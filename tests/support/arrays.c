#include "support/arrays.h"

#include "formats/formats.h"
#include "support/test.h"
#include "yaml/yaml.h"

static cv_request request_of(const cv_yaml *options)
{
    cv_request request = {.real = cv_yaml_get(options, "real"), .imag = cv_yaml_get(options, "imag")};

    request.attribute = cv_yaml_text(options, "attribute");

    const cv_yaml *key = cv_yaml_get(options, "key");
    if (key && key->kind == CV_LIST)
        request.columns = key;
    else if (key)
        request.key = key->text;

    const cv_yaml *header = cv_yaml_get(options, "header");
    if (header)
        request.header = header->integer ? CV_HAS_HEADER : CV_HAS_NO_HEADER;

    const cv_yaml *skip = cv_yaml_get(options, "skip");
    if (skip)
        request.skip = skip->integer;
    return request;
}

static cv_array *try_open(const char *path, const char *options, cv_access access, cv_error *err)
{
    const char *text = text_of("{%s}", options ? options : "");
    cv_arena arena = {0};
    const cv_origin origin = {.name = "options"};
    const cv_yaml *map = cv_yaml_parse(&arena, text, strlen(text), &origin, err);
    assert_ok(map, *err);

    cv_request request = request_of(map);
    request.access = access;
    cv_array *array = cv_array_open(path, &request, err);
    cv_arena_free(&arena);
    return array;
}

cv_array *open_array(const char *path, const char *options, cv_access access)
{
    cv_error err = {0};
    cv_array *array = try_open(path, options, access, &err);
    assert_ok(array, err);
    return array;
}

float complex array_element(cv_array *array, int64_t index)
{
    int64_t place = 0;
    for (int axis = array->shape.ndim - 1; axis >= 0; axis--) {
        place += index % array->shape.dim[axis] * array->strides[axis];
        index /= array->shape.dim[axis];
    }

    cv_error err = {0};
    float complex value = 0;
    if (!cv_array_read(array, place, 1, (float *)&value, &err))
        ck_abort_msg("%s", err.message);
    return value;
}

const char *array_text(const char *path, const char *options)
{
    cv_array *array = open_array(path, options, CV_READ_AT_RANDOM);

    const char *text = text_of("%s", cv_shape_text(array->shape).text);
    for (int64_t i = 0; i < cv_shape_count(array->shape); i++) {
        float complex value = array_element(array, i);
        if (array->is_text)
            text = text_of("%s %s", text, array->texts.items[(int)crealf(value)]);
        else if (array->is_complex)
            text = text_of("%s %g%+gi", text, crealf(value), cimagf(value));
        else
            text = text_of("%s %g", text, crealf(value));
    }

    cv_array_close(array);
    return text;
}

const char *array_warning(const char *path, const char *options)
{
    cv_array *array = open_array(path, options, CV_READ_AT_RANDOM);
    const char *warning = text_of("%s", array->traits.warning);
    cv_array_close(array);
    return warning;
}

const char *array_refusal(const char *path, const char *options)
{
    cv_error err = {0};
    ck_assert_msg(!try_open(path, options, CV_READ_AT_RANDOM, &err), "%s is not refused", path);
    ck_assert_int_eq(err.status, CV_BAD_INPUT);
    return text_of("%s", err.message);
}

const char *array_keys(const char *path)
{
    cv_error err = {0};
    cv_names keys = {0};
    assert_ok(cv_array_list(path, &(cv_request){0}, &keys, &err), err);

    const char *text = "";
    for (int i = 0; i < keys.count; i++)
        text = text_of("%s%s ", text, keys.items[i]);
    cv_names_free(&keys);
    return text;
}
