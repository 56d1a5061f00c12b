/* Reads a request's `columns`, `real` and `imag` as one list of keys. */
#include "formats/columns/selection.h"

static bool check_keys(const cv_yaml *keys, const char *option, cv_error *err)
{
    if (keys && cv_yaml_length(keys) == 0)
        return cv_refuse(err, "`%s` is an empty list", option);

    for (int i = 0; i < cv_yaml_length(keys); i++) {
        const cv_yaml *key = cv_yaml_item(keys, i);
        if (!cv_yaml_is_scalar(key) || !key->text)
            return cv_refuse(err, "`%s` takes names of arrays or columns, not %s", option, cv_yaml_describe(key).text);
    }
    return true;
}

bool cv_selection_check(const cv_request *request, cv_error *err)
{
    if (!request->real && !request->imag)
        return check_keys(request->columns, "key", err);

    if (!request->real || !request->imag)
        return cv_refuse(err, "`real` and `imag` go together; give both");
    if (request->key || request->columns)
        return cv_refuse(err, "`real` and `imag` take the place of `key`; leave that out");
    if (!check_keys(request->real, "real", err))
        return false;
    if (!check_keys(request->imag, "imag", err))
        return false;

    int reals = cv_yaml_length(request->real);
    int imaginaries = cv_yaml_length(request->imag);
    if (reals != imaginaries)
        return cv_refuse(err, "`real` and `imag` must have as many keys, and they have %d and %d", reals, imaginaries);
    return true;
}

cv_selection cv_selection_of(const cv_request *request)
{
    if (!request->real) {
        int width = cv_yaml_length(request->columns);
        return (cv_selection){.width = width, .count = width, .adds_axis = width > 0};
    }

    int width = cv_yaml_length(request->real);
    bool has_list = request->real->kind == CV_LIST || request->imag->kind == CV_LIST;
    return (cv_selection){.width = width, .count = 2 * width, .is_paired = true, .adds_axis = has_list};
}

const char *cv_selection_key(const cv_request *request, int index)
{
    if (!request->real)
        return cv_yaml_item(request->columns, index)->text;

    int width = cv_yaml_length(request->real);
    if (index < width)
        return cv_yaml_item(request->real, index)->text;
    return cv_yaml_item(request->imag, index - width)->text;
}

char *cv_selection_name(const cv_request *request, cv_error *err)
{
    cv_selection selection = cv_selection_of(request);
    cv_hash keys = {0};
    for (int i = 0; i < selection.count; i++)
        keys = cv_hash_add_text(keys, cv_selection_key(request, i));

    const char *kind = selection.is_paired ? "pairs" : "keys";
    const char *arrangement = selection.adds_axis ? "list of " : "";
    return cv_format(err, "%s%s %s", arrangement, kind, cv_hash_text(keys).text);
}
