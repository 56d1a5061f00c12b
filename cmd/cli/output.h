/* Printing what a job has returned. */
#ifndef CV_CLI_OUTPUT_H
#define CV_CLI_OUTPUT_H

#include "cli/command.h"

#include <jansson.h>
#include <math.h>

/* Has the lead process print a result, as JSON under --json and otherwise by `print`, and frees it. Returns what `run`
 * should, which for a result of NULL is CV_COMMAND_ERROR. */
int cv_print_result(const cv_invocation *invocation, json_t *result, void (*print)(json_t *result));

/* A line for each number or list of texts in an object. An object among them holds groups, and becomes a table. */
void cv_print_metrics(json_t *metrics);

/* A new number, or null if it is not finite. */
static inline json_t *cv_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* An object's member, or NULL, 0 or false if it has none of that type. */

static inline const char *cv_result_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline json_int_t cv_result_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline double cv_result_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool cv_result_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

#endif
