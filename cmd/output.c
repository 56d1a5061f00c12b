#include "command.h"

int cv_report_result(const cv_invocation *call, const cv_site *site, json_t *result, void (*print)(json_t *result))
{
    if (!result) return -1;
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

void cv_print_figures(json_t *figures)
{
    const char *name;
    json_t *value;
    json_object_foreach (figures, name, value) {
        if (json_is_integer(value))
            printf("%-15s %lld\n", name, json_integer_value(value));
        else if (json_is_real(value))
            printf("%-15s %.6g\n", name, json_real_value(value));
        else
            printf("%-15s undefined\n", name);
    }
}
