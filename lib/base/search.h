/* Searching sorted lists. */
#ifndef CV_BASE_SEARCH_H
#define CV_BASE_SEARCH_H

#include <stdint.h>

/* The last index whose value is at most `value`, in an ascending list; -1 if there is none. */
int64_t cv_last_at_most(const int64_t *list, int64_t count, int64_t value);

/* For qsort and bsearch, on arrays of `const char *`. */
int cv_compare_texts(const void *a, const void *b);

#endif
