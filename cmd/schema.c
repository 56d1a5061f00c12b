/* cvtrain schema. */
#include "cli/command.h"
#include "config/json_schema.h"

#include <stdio.h>

static int run_schema(const cv_invocation *invocation, cv_error *err)
{
    json_t *schema = cv_json_schema();
    json_dumpf(schema, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(schema);
    return CV_OK;
}

const cv_command cv_command_schema = {
    .name = "schema",
    .summary = "Print a JSON Schema of specs, for editors.",
    .details = "Save it, and start a spec with: # yaml-language-server: $schema=FILE",
    .keys = CV_NO_KEYS,
    .run = run_schema,
};
