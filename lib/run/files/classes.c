#include "run/files/classes.h"

json_t *cv_classes_stored(const cv_safetensors *file)
{
    const char *text = cv_safetensors_metadata(file, "classes");
    json_t *names = text ? json_loads(text, 0, NULL) : NULL;

    bool are_names = json_array_size(names) > 0;
    for (size_t i = 0; i < json_array_size(names); i++)
        are_names = are_names && json_is_string(json_array_get(names, i));
    if (are_names)
        return names;

    json_decref(names);
    return NULL;
}

static const char *name_at(const json_t *names, size_t index)
{
    return json_string_value(json_array_get(names, index));
}

/* An object with the names as its keys. */
static json_t *set_of(const json_t *names)
{
    json_t *set = json_object();
    for (size_t i = 0; i < json_array_size(names); i++)
        json_object_set_new(set, name_at(names, i), json_true());
    return set;
}

json_t *cv_classes_merge(const json_t *inherited, const json_t *own, size_t room)
{
    json_t *merged = json_deep_copy(inherited);
    json_t *inherited_set = set_of(inherited);
    json_t *own_set = set_of(own);

    size_t spare = 0;
    for (size_t i = 0; i < json_array_size(own); i++) {
        if (json_object_get(inherited_set, name_at(own, i)))
            continue;
        while (spare < json_array_size(inherited) && json_object_get(own_set, name_at(inherited, spare)))
            spare++;

        bool takes_spare = json_array_size(merged) >= room && spare < json_array_size(inherited);
        if (takes_spare)
            json_array_set(merged, spare++, json_array_get(own, i));
        else
            json_array_append(merged, json_array_get(own, i));
    }

    json_decref(inherited_set);
    json_decref(own_set);
    return merged;
}
