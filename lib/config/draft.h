/* A config while it is being loaded. Private to lib/config. */
#ifndef CV_CONFIG_DRAFT_H
#define CV_CONFIG_DRAFT_H

#include "base/memory.h"
#include "config/config.h"

typedef struct {
    cv_config *config;
    cv_yaml *tree;  /* the config's, which gets each value in its long form as that is settled */
    bool is_stored; /* it comes from a checkpoint */
    cv_arena *arena;
    cv_error *err;
} cv_config_draft;

/* Gives `key` the scalar `text`, unless it has a value. */
static inline bool cv_config_draft_default(const cv_config_draft *draft, cv_yaml *map, const char *key,
                                           const char *text)
{
    if (cv_yaml_get(map, key))
        return true;

    cv_yaml *value = cv_yaml_scalar(draft->arena, text, map, draft->err);
    return cv_yaml_set(draft->arena, map, key, value, draft->err);
}

#endif
