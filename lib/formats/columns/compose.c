#include "formats/columns/compose.h"

#include "formats/open.h"

cv_array *cv_array_open(const char *path, const cv_request *request, cv_error *err)
{
    return cv_array_open_stored(path, request, err);
}
