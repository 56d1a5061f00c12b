/* Finds a definition by its name, and checks the arguments that a spec gives it. */
#include "yaml/registry.h"

#include "base/spelling.h"
#include "yaml/args.h"

#include <ctype.h>
#include <string.h>

/* Compares `name` with the first of `words`, without regard to case and underscores. */
static bool matches_first_word(const char *name, const char *words)
{
    for (;; name++, words++) {
        name += strspn(name, "_");
        words += strspn(words, "_");

        bool name_has_ended = *name == '\0';
        bool word_has_ended = *words == '\0' || *words == ' ';
        if (name_has_ended || word_has_ended)
            return name_has_ended && word_has_ended;
        if (tolower((unsigned char)*name) != tolower((unsigned char)*words))
            return false;
    }
}

static bool matches_any_word(const char *name, const char *words)
{
    while (words && *words) {
        if (matches_first_word(name, words))
            return true;

        words += strcspn(words, " ");
        words += strspn(words, " ");
    }
    return false;
}

const cv_kind *cv_registry_find(const cv_registry *registry, const char *name)
{
    for (int i = 0; registry->kinds[i]; i++) {
        const cv_kind *kind = registry->kinds[i];
        if (matches_first_word(name, kind->name) || matches_any_word(name, kind->aliases))
            return kind;
    }
    return NULL;
}

static void refuse_unknown(const cv_registry *registry, const cv_yaml *type, cv_error *err)
{
    cv_spelling spelling = {.word = type->text};
    for (int i = 0; registry->kinds[i]; i++)
        cv_spelling_offer(&spelling, registry->kinds[i]->name);

    cv_yaml_refuse(type, err, "unknown %s '%s'", registry->noun, type->text);
    cv_spelling_explain(&spelling, err);
}

static const cv_kind *find_kind(const cv_registry *registry, const cv_yaml *entry, cv_error *err)
{
    const cv_yaml *type = cv_yaml_get(entry, "type");
    if (!type || type->kind != CV_STRING) {
        const cv_yaml *culprit = type ? type : entry;
        cv_yaml_refuse(culprit, err, "the %s must be a name, or a mapping whose 'type' is one; got %s", registry->noun,
                       cv_yaml_describe(culprit).text);
        return NULL;
    }

    const cv_kind *kind = cv_registry_find(registry, type->text);
    if (!kind)
        refuse_unknown(registry, type, err);
    return kind;
}

static cv_yaml *with_type_first(cv_arena *arena, cv_yaml *type, const cv_yaml *args, cv_error *err)
{
    cv_yaml *map = cv_yaml_create(arena, CV_MAP, args, err);
    if (!map)
        return NULL;
    map->table = args->table;

    if (!cv_yaml_set(arena, map, "type", type, err))
        return NULL;
    for (int i = 0; i < args->count; i++)
        if (!cv_yaml_append(arena, map, args->keys[i], args->items[i], err))
            return NULL;
    return map;
}

const cv_kind *cv_registry_resolve(const cv_registry *registry, cv_arena *arena, const cv_yaml *node, cv_yaml **args,
                                   cv_error *err)
{
    cv_yaml *entry = cv_yaml_long_form(arena, node, "type", err);
    if (!entry)
        return NULL;
    const cv_kind *kind = find_kind(registry, entry, err);
    if (!kind)
        return NULL;

    /* `type` is in no table, so it stays out while the rest is checked. An alias gives way to the name. */
    cv_yaml *type = cv_yaml_get(entry, "type");
    type->text = kind->name;
    cv_yaml_remove(entry, "type");

    *args = NULL;
    cv_yaml *rest = cv_args_resolve(arena, entry, kind->args, kind->name, err);
    if (rest)
        *args = with_type_first(arena, type, rest, err);
    return *args ? kind : NULL;
}
