/* Tells compressed files, and decodes them into the cache: gzip by zlib, and the others by the zip module. */
#include "formats/cache/compression.h"

#include "formats/archive.h"
#include "formats/cache/cache.h"
#include "formats/cache/gzip.h"

/* bzip2's signature is a word, so the mark of its first block must follow, after a digit. */
static bool needs_module(const cv_input *input)
{
    bool is_xz = cv_input_starts_with(input, "\xfd\x37zXZ");
    bool is_bzip2 = cv_input_starts_with(input, "BZh") && cv_input_has_at(input, 4, "1AY&SY");
    bool is_zstd = cv_input_starts_with(input, "\x28\xb5\x2f\xfd");
    bool is_parallel_zstd = cv_input_starts_with(input, "\x50\x2a\x4d\x18\x04");
    return is_xz || is_bzip2 || is_zstd || is_parallel_zstd;
}

bool cv_compression_recognises(const cv_input *input)
{
    return cv_gzip_recognises(input) || needs_module(input);
}

bool cv_input_open_decompressed(cv_input *input, const char *path, const cv_request *request, cv_error *err)
{
    if (!cv_input_open(input, path, request, err))
        return false;
    if (!cv_compression_recognises(input))
        return true;

    input->name = cv_path_inner(path);
    cv_decoder decoder = {.run = needs_module(input) ? cv_archive_decompress : cv_gzip_decompress};
    return cv_cache_decode(input, "", decoder, err);
}
