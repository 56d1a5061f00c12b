/* Builds the mapping that a spec would have for the same source. */
#include "cli/source_words.h"

#include "base/os/file.h"
#include "data/data.h"
#include "yaml/override.h"

static bool set_file(cv_arena *arena, cv_yaml *source, const char *path, cv_error *err)
{
    cv_yaml *file = cv_yaml_scalar(arena, path, NULL, err);
    if (!file)
        return false;
    file->kind = CV_STRING;

    /* The shell has expanded the name of a file that exists, so any ~ or ${ in it is part of it. */
    if (cv_file_exists(path))
        file->path = path;
    return cv_yaml_set(arena, source, "files", file, err);
}

static bool names_an_array(const cv_override *option)
{
    static const char *const keys[] = {"key", "real", "imag", "attribute"};
    bool is_yaml = cv_equal(option->value, "null") || option->value[0] == '[';
    for (int i = 0; i < CV_COUNT(keys); i++)
        if (cv_equal(option->key, keys[i]))
            return !is_yaml;
    return false;
}

static bool set_option(cv_arena *arena, cv_yaml *source, const cv_override *option, cv_error *err)
{
    if (!names_an_array(option))
        return cv_yaml_override(arena, source, option->key, option->value, err);

    /* The name is taken as it is typed, whatever it would mean in YAML. */
    cv_yaml *name = cv_yaml_scalar(arena, option->value, NULL, err);
    return cv_yaml_set(arena, source, option->key, name, err);
}

cv_yaml *cv_source_from_words(cv_arena *arena, const cv_yaml *defaults, const char *path, cv_overrides options,
                              cv_error *err)
{
    cv_yaml *source = defaults ? cv_yaml_copy(arena, defaults, err) : cv_yaml_create(arena, CV_MAP, NULL, err);
    if (!source)
        return NULL;

    if (!set_file(arena, source, path, err))
        return NULL;
    for (int i = 0; i < options.count; i++)
        if (!set_option(arena, source, &options.items[i], err))
            return NULL;

    return cv_source_resolve(arena, source, "the options of a source", err);
}

bool cv_overrides_have(cv_overrides words, const char *key)
{
    for (int i = 0; i < words.count; i++)
        if (cv_equal(words.items[i].key, key))
            return true;
    return false;
}
