#include "base/base.h"

#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

cv_hash cv_hash_add(cv_hash hash, const void *data, size_t size)
{
    XXH128_hash_t piece = XXH3_128bits(data, size);
    const uint64_t chain[] = {hash.low, hash.high, piece.low64, piece.high64};
    XXH128_hash_t next = XXH3_128bits(chain, sizeof chain);
    return (cv_hash){next.low64, next.high64};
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

    char piece[1 << 16];
    *hash = (cv_hash){0};
    for (int64_t at = 0; at < status.st_size; at += sizeof piece) {
        size_t size = cv_min(sizeof piece, status.st_size - at);
        if (!cv_fd_read_at(fd, piece, size, at))
            return false;
        *hash = cv_hash_add(*hash, piece, size);
    }
    return true;
}

cv_short_text cv_hash_text(cv_hash hash)
{
    cv_short_text brief;
    snprintf(brief.text, sizeof brief.text, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
    return brief;
}
