/* NumPy's .npz: a zip archive of .npy files. A member is unpacked into the cache, which also checks its CRC. */
#include "base/os/module.h"
#include "formats/cache/cache.h"
#include "formats/format.h"
#include "formats/modules/zip/members.h"
#include "formats/readers/npy.h"

#include <fcntl.h>

/* An archive starts with its first member or, if it has none, with the end of its directory. */
static bool npz_recognises(const cv_input *input)
{
    return cv_input_starts_with(input, "PK\3\4") || cv_input_starts_with(input, "PK\5\6");
}

static const cv_zip_functions *load_module(const cv_input *input, cv_error *err)
{
    const cv_zip_functions *zip = cv_module_symbol("zip", "cv_zip_functions_v1", err);
    if (!zip)
        cv_error_prefix(err, "%s is a zip archive", input->path);
    return zip;
}

static bool npz_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    const cv_zip_functions *zip = load_module(input, err);
    if (!zip)
        return false;
    return zip->list(input, keys, err);
}

static cv_array *npz_open(const cv_input *input, cv_error *err)
{
    const cv_zip_functions *zip = load_module(input, err);
    if (!zip)
        return NULL;

    /* A second input is swapped for the member, since the caller still needs the archive's. */
    cv_input member = *input;
    member.fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);

    cv_array *array = NULL;
    if (cv_cache_decode(&member, input->request.key, (cv_decoder){.run = zip->extract}, err))
        array = cv_npy_open_field(&member, NULL, err);
    cv_input_close(&member);
    return array;
}

const cv_format_def cv_format_npz = {
    .name = "npz",
    .listed_as = ".npz",
    .endings = {".npz"},
    .recognises = npz_recognises,
    .list = npz_list,
    .open = npz_open,
};
