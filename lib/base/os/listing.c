/* Going through the names in a folder. */
#include "base/os/listing.h"

#include "base/text.h"

bool cv_listing_open(cv_listing *listing, const char *folder)
{
    listing->entries = opendir(folder);
    if (!listing->entries)
        return false;

    listing->fd = dirfd(listing->entries);
    if (listing->fd < 0) {
        closedir(listing->entries);
        return false;
    }
    return true;
}

void cv_listing_close(cv_listing *listing)
{
    closedir(listing->entries);
}

const char *cv_listing_first(const cv_listing *listing)
{
    rewinddir(listing->entries);
    return cv_listing_next(listing);
}

const char *cv_listing_next(const cv_listing *listing)
{
    for (;;) {
        const struct dirent *entry = readdir(listing->entries);
        if (!entry)
            return NULL;
        if (!cv_equal(entry->d_name, ".") && !cv_equal(entry->d_name, ".."))
            return entry->d_name;
    }
}
