/* NumPy's .npz: a zip archive of .npy files. A member is unpacked into the cache, which also checks its CRC. */
#include "formats/format.h"

#include <fcntl.h>

static bool npz_recognises(const cv_input *input)
{
    return memcmp(input->magic, "PK\3\4", 4) == 0 || memcmp(input->magic, "PK\5\6", 4) == 0;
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
    return zip && zip->list(input, keys, err);
}

static cv_array *npz_open(const cv_input *input, cv_error *err)
{
    const cv_zip_functions *zip = load_module(input, err);
    cv_input member = *input;
    member.fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    cv_array *array = zip && cv_cache_swap(&member, input->request.key, zip->extract, NULL, err)
                          ? cv_format_npy.open(&member, err)
                          : NULL;
    cv_input_close(&member);
    return array;
}

const cv_format_def cv_format_npz = {"npz", NULL, npz_recognises, npz_list, npz_open};
