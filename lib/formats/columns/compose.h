/* Opening the array that a request asks for. */
#ifndef CV_FORMATS_COLUMNS_COMPOSE_H
#define CV_FORMATS_COLUMNS_COMPOSE_H

#include "formats/array.h"
#include "formats/request.h"

/* Borrows `path`. */
cv_array *cv_array_open(const char *path, const cv_request *request, cv_error *err);

#endif
