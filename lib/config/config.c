/* Finding where a setting was written. */
#include "config/config.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

const cv_yaml *cv_config_locate(const cv_config *config, const char *key)
{
    cv_short_text copy;
    snprintf(copy.text, sizeof copy.text, "%s", key);

    const cv_yaml *node = config->tree;
    char *rest = copy.text;
    while (rest)
        node = cv_yaml_get(node, strsep(&rest, "."));
    return node;
}
