#include "run/files/json_file.h"

#include "base/os/output.h"

#include <stdlib.h>

bool cv_json_file_put(const char *path, json_t *contents, cv_error *err)
{
    char *text = json_dumps(contents, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    json_decref(contents);
    if (!text)
        return cv_fail(err, "out of memory");

    cv_bytes pieces[] = {{text, strlen(text)}, {"\n", 1}};
    bool ok = cv_file_put(path, pieces, CV_COUNT(pieces), err);
    free(text);
    return ok;
}
