#include "run/epochs/names.h"

#include "base/os/listing.h"
#include "base/os/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define NAME_START "epoch-"

static cv_short_text name_of(int64_t epoch)
{
    cv_short_text name;
    snprintf(name.text, sizeof name.text, NAME_START "%" PRId64 ".safetensors", epoch);
    return name;
}

cv_path cv_epoch_path(const char *folder, int64_t epoch)
{
    return cv_path_in(folder, name_of(epoch).text);
}

/* The epoch whose name `entry` starts with, or 0. */
static int64_t epoch_at_start_of(const char *entry)
{
    if (!cv_starts_with(entry, NAME_START))
        return 0;

    int64_t epoch = strtoll(entry + strlen(NAME_START), NULL, 10);
    return epoch > 0 && cv_starts_with(entry, name_of(epoch).text) ? epoch : 0;
}

int64_t cv_epoch_of_name(const char *name)
{
    int64_t epoch = epoch_at_start_of(name);
    return cv_equal(name, name_of(epoch).text) ? epoch : 0;
}

bool cv_epoch_files_exist(const char *folder)
{
    cv_listing listing;
    if (!cv_listing_open(&listing, folder))
        return false;

    const char *name = cv_listing_first(&listing);
    while (name && cv_epoch_of_name(name) == 0)
        name = cv_listing_next(&listing);

    bool exists = name != NULL;
    cv_listing_close(&listing);
    return exists;
}

void cv_epoch_files_remove_unfinished(const char *folder)
{
    cv_listing listing;
    if (!cv_listing_open(&listing, folder))
        return;

    for (const char *name = cv_listing_first(&listing); name; name = cv_listing_next(&listing)) {
        int64_t epoch = epoch_at_start_of(name);
        if (epoch > 0 && cv_ends_with(name, ".tmp"))
            cv_file_remove_unfinished(cv_epoch_path(folder, epoch).text);
    }
    cv_listing_close(&listing);
}
