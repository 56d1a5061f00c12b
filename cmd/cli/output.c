/* Results on standard output. */
#include "cli/output.h"

#include "cli/invocation.h"

#include <stdio.h>
#include <string.h>

enum { NARROWEST_NAME = 15, NARROWEST_COLUMN = 11 };

static void print_json(json_t *result)
{
    json_dumpf(result, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
}

int cv_print_result(const cv_invocation *invocation, json_t *result, void (*print)(json_t *result))
{
    if (!result)
        return CV_COMMAND_ERROR;

    if (cv_option_is_given(invocation, "json"))
        print = print_json;
    if (cv_site_is_lead(invocation->site))
        print(result);

    int signal = (int)cv_result_integer(result, "signal");
    json_decref(result);
    return signal ? CV_SIGNALLED + signal : CV_OK;
}

static int longest_key(json_t *object, int at_least)
{
    int length = at_least;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        length = (int)cv_max(length, strlen(key));
    return length;
}

static void print_number(const json_t *value, int width)
{
    if (json_is_integer(value))
        printf(" %*lld", width, json_integer_value(value));
    else if (json_is_real(value))
        printf(" %*.6g", width, json_real_value(value));
    else
        printf(" %*s", width, "undefined");
}

static void print_texts(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        printf("%s %s", i > 0 ? "," : "", json_string_value(json_array_get(list, i)));
}

/* A row for each group. All have the same metrics, so the first gives the heading. */
static void print_groups(json_t *groups)
{
    int width = longest_key(groups, (int)strlen("group"));
    const char *name;
    json_t *value;

    printf("\n%-*s", width, "group");
    json_t *first = json_object_iter_value(json_object_iter(groups));
    json_object_foreach (first, name, value)
        printf(" %*s", NARROWEST_COLUMN, name);
    putchar('\n');

    const char *group;
    json_t *metrics;
    json_object_foreach (groups, group, metrics) {
        printf("%-*s", width, group);
        json_object_foreach (metrics, name, value)
            print_number(value, (int)cv_max(NARROWEST_COLUMN, strlen(name)));
        putchar('\n');
    }
}

void cv_print_metrics(json_t *metrics)
{
    int width = longest_key(metrics, NARROWEST_NAME);
    const char *name;
    json_t *value;
    json_object_foreach (metrics, name, value) {
        if (json_is_object(value)) {
            print_groups(value);
            continue;
        }

        printf("%-*s", width, name);
        if (json_is_array(value))
            print_texts(value);
        else if (json_is_string(value))
            printf(" %s", json_string_value(value));
        else
            print_number(value, 0);
        putchar('\n');
    }
}
