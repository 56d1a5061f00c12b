/* The names in a folder, in no particular order. */
#ifndef CV_BASE_OS_LISTING_H
#define CV_BASE_OS_LISTING_H

#include <dirent.h>
#include <stdbool.h>

typedef struct {
    DIR *entries;
    int fd; /* of the folder, for openat and its kin; it closes with the listing */
} cv_listing;

/* False with errno on failure. */
bool cv_listing_open(cv_listing *listing, const char *folder);
void cv_listing_close(cv_listing *listing);

/* A name lasts until the next call, and NULL follows the last. Hidden names are given, but not "." and "..". Asking for
 * the first again shows the folder as it is then. */
const char *cv_listing_first(const cv_listing *listing);
const char *cv_listing_next(const cv_listing *listing);

#endif
