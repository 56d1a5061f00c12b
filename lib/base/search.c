/* Bisection, and the order of texts. */
#include "base/search.h"

#include <string.h>

int64_t cv_last_at_most(const int64_t *list, int64_t count, int64_t value)
{
    /* Throughout, list[low] <= value < list[high], with infinities beyond the ends. */
    int64_t low = -1;
    int64_t high = count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (list[middle] <= value)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int cv_compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
