#include "command.h"

int cv_report_result(const cv_invocation *call, const cv_site *site, json_t *result, void (*print)(json_t *result))
{
    if (!result)
        return -1;
    int signal = (int)json_integer_value(json_object_get(result, "signal"));
    if (cv_site_is_lead(site) && cv_invocation_get(call, "json")) {
        json_dumpf(result, stdout, JSON_REAL_PRECISION(9));
        putchar('\n');
    } else if (cv_site_is_lead(site)) {
        print(result);
    }
    json_decref(result);
    return signal ? CV_SIGNALLED + signal : CV_OK;
}

static void print_figure(const json_t *value, int width)
{
    if (json_is_integer(value))
        printf(" %*lld", width, json_integer_value(value));
    else if (json_is_real(value))
        printf(" %*.6g", width, json_real_value(value));
    else
        printf(" %*s", width, "undefined");
}

static void print_groups(json_t *groups)
{
    const char *group, *name;
    json_t *figures, *value;
    int width = (int)strlen("group");
    json_object_foreach (groups, group, figures)
        width = (int)cv_max(width, strlen(group));
    printf("\n%-*s", width, "group");
    figures = json_object_iter_value(json_object_iter(groups));
    json_object_foreach (figures, name, value)
        printf(" %11s", name);
    json_object_foreach (groups, group, figures) {
        printf("\n%-*s", width, group);
        json_object_foreach (figures, name, value)
            print_figure(value, (int)cv_max(11, strlen(name)));
    }
    putchar('\n');
}

void cv_print_figures(json_t *figures)
{
    const char *name;
    json_t *value, *item;
    size_t index;
    int width = 15;
    json_object_foreach (figures, name, value)
        width = (int)cv_max(width, strlen(name));
    json_object_foreach (figures, name, value) {
        if (json_is_object(value)) {
            print_groups(value);
            continue;
        }
        printf("%-*s", width, name);
        if (!json_is_array(value))
            print_figure(value, 0);
        json_array_foreach (value, index, item)
            printf("%s %s", index ? "," : "", json_string_value(item));
        putchar('\n');
    }
}
