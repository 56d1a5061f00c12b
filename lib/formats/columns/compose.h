/* Opening the array that a request asks for: one that the file stores, several of them put together, or the value of
 * a key=value folder in its path. */
#ifndef CV_FORMATS_COLUMNS_COMPOSE_H
#define CV_FORMATS_COLUMNS_COMPOSE_H

#include "formats/array.h"
#include "formats/request.h"

/* A folder's value fills a column of a table, and has the shape (1) for any other file. Borrows `path`. */
cv_array *cv_array_open(const char *path, const cv_request *request, cv_error *err);

#endif
