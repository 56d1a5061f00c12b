#include "yaml/yaml.h"

#include <ctype.h>

/* Compares `name` with the first word of `words`. */
static bool spells(const char *name, const char *words)
{
    for (;; name++, words++) {
        name += strspn(name, "_");
        words += strspn(words, "_");
        if (!*name || !*words || *words == ' ')
            return !*name && (!*words || *words == ' ');
        if (tolower((unsigned char)*name) != tolower((unsigned char)*words))
            return false;
    }
}

const cv_kind *cv_registry_find(const cv_registry *registry, const char *name)
{
    for (const cv_kind *const *kind = registry->kinds; *kind; kind++) {
        if (spells(name, (*kind)->name))
            return *kind;
        for (const char *alias = (*kind)->aliases; alias; alias = strchr(alias, ' ')) {
            alias += *alias == ' ';
            if (spells(name, alias))
                return *kind;
        }
    }
    return NULL;
}

static const cv_kind *find_type(const cv_registry *registry, const cv_yaml *entry, cv_error *err)
{
    const cv_yaml *type = cv_yaml_get(entry, "type");
    if (!type || type->kind != CV_STRING) {
        cv_yaml_refuse(type ? type : entry, err, "the %s must be a name, or a mapping whose 'type' is one; got %s",
                       registry->noun, cv_yaml_describe(type ? type : entry).text);
        return NULL;
    }
    const cv_kind *found = cv_registry_find(registry, type->text);
    if (found)
        return found;
    cv_spelling spelling = {.word = type->text};
    for (const cv_kind *const *kind = registry->kinds; *kind; kind++)
        cv_spelling_offer(&spelling, (*kind)->name);
    cv_yaml_refuse(type, err, "unknown %s '%s'", registry->noun, type->text);
    cv_spelling_explain(&spelling, err);
    return NULL;
}

const cv_kind *cv_registry_resolve(const cv_registry *registry, cv_arena *arena, const cv_yaml *node, cv_yaml **args,
                                   cv_error *err)
{
    cv_yaml *entry = cv_yaml_long_form(arena, node, "type", err);
    const cv_kind *kind = entry ? find_type(registry, entry, err) : NULL;
    if (!kind)
        return NULL;
    cv_yaml *type = cv_yaml_get(entry, "type");
    type->text = kind->name;
    cv_yaml_remove(entry, "type");
    cv_yaml *rest = cv_args_resolve(arena, entry, kind->args, kind->name, err);
    *args = rest ? cv_yaml_create(arena, CV_MAP, entry, err) : NULL;
    if (!*args || !cv_yaml_set(arena, *args, "type", type, err))
        return NULL;
    for (int i = 0; i < rest->count; i++)
        if (!cv_yaml_append(arena, *args, rest->keys[i], rest->items[i], err))
            return NULL;
    (*args)->table = kind->args;
    return kind;
}
