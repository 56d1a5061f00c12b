/* Turns a tree into pairs of a dotted key and a text. */
#include "config/flatten.h"

static bool is_list_of_scalars(const cv_yaml *node)
{
    if (node->kind != CV_LIST)
        return false;

    for (int i = 0; i < node->count; i++)
        if (!cv_yaml_is_scalar(node->items[i]))
            return false;
    return true;
}

/* Such as "[0.9, 0.999]". */
static json_t *list_as_text(const cv_yaml *list)
{
    json_t *items = json_string("");
    for (int i = 0; items && i < list->count; i++) {
        const char *comma = i > 0 ? ", " : "";
        json_t *longer = json_sprintf("%s%s%s", json_string_value(items), comma, list->items[i]->text);
        json_decref(items);
        items = longer;
    }
    if (!items)
        return NULL;

    json_t *text = json_sprintf("[%s]", json_string_value(items));
    json_decref(items);
    return text;
}

static json_t *key_of_child(const cv_yaml *parent, const char *parent_key, int index)
{
    if (parent->kind == CV_LIST)
        return json_sprintf("%s.%d", parent_key, index);

    const char *dot = *parent_key ? "." : "";
    return json_sprintf("%s%s%s", parent_key, dot, parent->keys[index]->text);
}

static void flatten(const cv_yaml *node, const char *key, json_t *values)
{
    if (cv_yaml_is_scalar(node)) {
        json_object_set_new(values, key, json_string(node->text));
        return;
    }
    if (is_list_of_scalars(node)) {
        json_object_set_new(values, key, list_as_text(node));
        return;
    }

    for (int i = 0; i < node->count; i++) {
        json_t *child_key = key_of_child(node, key, i);
        if (child_key)
            flatten(node->items[i], json_string_value(child_key), values);
        json_decref(child_key);
    }
}

json_t *cv_spec_flatten(const cv_yaml *root)
{
    json_t *values = json_object();
    if (root)
        flatten(root, "", values);
    return values;
}
