/* Opening arrays in the test's own process, which is quick, and shows what the program does not print. */
#ifndef CV_TESTS_FORMATS_ARRAYS_H
#define CV_TESTS_FORMATS_ARRAYS_H

#include "formats/formats.h"

/* Each macro takes a path, and then any members of the request, as in `values_of("a.h5", .key = "x")`. */

/* The array must open. */
#define opened(...) open_or_abort((named_request){.path = __VA_ARGS__})
/* Its elements as they are stored, as "(2) 1 2+1i" or "(2) am fm". If it is refused, this is the message. */
#define values_of(...) read_as_text((named_request){.path = __VA_ARGS__})
#define traits_of(...) read_traits((named_request){.path = __VA_ARGS__})
#define warning_of(...) text_of("%s", traits_of(__VA_ARGS__).warning)

typedef struct {
    const char *path, *key, *attribute;
    cv_access access;
    int64_t skip;
} named_request;

cv_array *open_or_abort(named_request wanted);
const char *read_as_text(named_request wanted);
cv_traits read_traits(named_request wanted);

#endif
