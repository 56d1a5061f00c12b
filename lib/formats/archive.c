/* Loads the zip module, but not for what the cache has already. */
#include "formats/archive.h"

#include "base/os/module.h"
#include "formats/cache/cache.h"

#include <stdlib.h>

/* An archive starts with its first member or, if it has none, with the end of its directory. */
bool cv_archive_is_zip(const cv_input *input)
{
    return cv_input_starts_with(input, "PK\3\4") || cv_input_starts_with(input, "PK\5\6");
}

static const cv_zip_functions *load_module(const cv_input *input, cv_error *err)
{
    const cv_zip_functions *zip = cv_module_symbol("zip", "cv_zip_functions_v2", err);
    if (!zip)
        cv_error_prefix(err, "%s is an archive, or compressed", input->path);
    return zip;
}

bool cv_archive_list(const cv_input *archive, cv_members *members, cv_error *err)
{
    const cv_zip_functions *zip = load_module(archive, err);
    if (!zip)
        return false;
    return zip->list(archive, members, err);
}

static bool extract_by_module(const cv_input *archive, void *name, cv_sink *sink, cv_error *err)
{
    const cv_zip_functions *zip = load_module(archive, err);
    if (!zip)
        return false;
    return zip->extract(archive, name, sink, err);
}

bool cv_archive_extract(const cv_input *archive, const char *name, cv_input *member, cv_error *err)
{
    *member = cv_input_duplicate(archive);
    char *variant = cv_format(err, "member %s", name);
    if (!variant)
        return false;

    bool ok = cv_cache_decode(member, variant, (cv_decoder){.run = extract_by_module, .context = (void *)name}, err);
    free(variant);
    return ok;
}

bool cv_archive_decompress(const cv_input *input, void *context, cv_sink *sink, cv_error *err)
{
    const cv_zip_functions *zip = load_module(input, err);
    if (!zip)
        return false;
    return zip->decompress(input, context, sink, err);
}
