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

static const cv_kind *find_type(const cv_registry *registry, const cv_node *entry, cv_error *err)
{
    const cv_node *type = cv_node_get(entry, "type");
    if (!type || type->kind != CV_STRING) {
        cv_node_refuse(type ? type : entry, err, "the %s must be a name, or a mapping whose 'type' is one; got %s",
                       registry->noun, cv_node_describe(type ? type : entry).text);
        return NULL;
    }
    const cv_kind *found = cv_registry_find(registry, type->text);
    if (found)
        return found;
    cv_guess guess = {.word = type->text};
    for (const cv_kind *const *kind = registry->kinds; *kind; kind++)
        cv_guess_offer(&guess, (*kind)->name);
    cv_node_refuse(type, err, "unknown %s '%s'", registry->noun, type->text);
    cv_guess_explain(&guess, err);
    return NULL;
}

const cv_kind *cv_registry_resolve(const cv_registry *registry, cv_arena *arena, const cv_node *node, cv_node **args,
                                   cv_error *err)
{
    cv_node *entry = cv_node_long_form(arena, node, "type", err);
    const cv_kind *kind = entry ? find_type(registry, entry, err) : NULL;
    if (!kind)
        return NULL;
    cv_node *type = cv_node_get(entry, "type");
    type->text = kind->name;
    cv_node_remove(entry, "type");
    cv_node *rest = cv_args_resolve(arena, entry, kind->args, kind->name, err);
    *args = rest ? cv_node_create(arena, CV_MAP, entry, err) : NULL;
    if (!*args || !cv_node_set(arena, *args, "type", type, err))
        return NULL;
    for (int i = 0; i < rest->count; i++)
        if (!cv_node_append(arena, *args, rest->keys[i], rest->items[i], err))
            return NULL;
    return kind;
}
