/* Registries: lists of the things that a spec can choose by name, each with its argument table. */
#ifndef CV_YAML_REGISTRY_H
#define CV_YAML_REGISTRY_H

#include "yaml/node.h"
#include "yaml/table.h"

/* The head of each definition in a registry: a layer, a loss, an optimiser. */
typedef struct {
    const char *name;
    const char *aliases; /* separated by spaces */
    const char *help;
    const cv_arg *args;
} cv_kind;

typedef struct {
    const char *noun;
    const cv_kind *const *kinds; /* ends with NULL */
} cv_registry;

/* Case and underscores in a name do not matter. */
const cv_kind *cv_registry_find(const cv_registry *registry, const char *name);

/* Checks `name` or {type: name, ...}, and gives its definition and its resolved arguments, `type` first. */
const cv_kind *cv_registry_resolve(const cv_registry *registry, cv_arena *arena, const cv_yaml *node, cv_yaml **args,
                                   cv_error *err);

#endif
