/* Chained hashing: next = XXH3(previous, XXH3(piece)), in 128 bits. */
#include "base/hash.h"

#include "base/os/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { FILE_PIECE_BYTES = 1 << 16 }; /* a file's hash depends on it */

cv_hash cv_hash_add(cv_hash hash, const void *data, size_t size)
{
    XXH128_hash_t piece = XXH3_128bits(data, size);
    const uint64_t chain[] = {hash.low, hash.high, piece.low64, piece.high64};
    XXH128_hash_t next = XXH3_128bits(chain, sizeof chain);
    return (cv_hash){.low = next.low64, .high = next.high64};
}

cv_hash cv_hash_add_text(cv_hash hash, const char *text)
{
    return cv_hash_add(hash, text, strlen(text));
}

bool cv_hash_file(int fd, cv_hash *hash)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;

    char piece[FILE_PIECE_BYTES];
    *hash = (cv_hash){0};
    for (int64_t offset = 0; offset < status.st_size; offset += sizeof piece) {
        size_t size = cv_min(sizeof piece, status.st_size - offset);
        if (!cv_fd_read_at(fd, piece, size, offset))
            return false;
        *hash = cv_hash_add(*hash, piece, size);
    }
    return true;
}

cv_short_text cv_hash_text(cv_hash hash)
{
    cv_short_text result;
    snprintf(result.text, sizeof result.text, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
    return result;
}
