/* Hashing: XXH3, chained. It detects accidents and is no defence against forgery. */
#ifndef CV_BASE_HASH_H
#define CV_BASE_HASH_H

#include "base/text.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from zeros. */
typedef struct {
    uint64_t low, high;
} cv_hash;

/* The result depends on where the pieces are cut, as well as on their bytes. */
cv_hash cv_hash_add(cv_hash hash, const void *data, size_t size);
cv_hash cv_hash_add_text(cv_hash hash, const char *text);

/* Of all of an open file. False, with errno, if it cannot be read. */
bool cv_hash_file(int fd, cv_hash *hash);

/* 32 hex digits. */
cv_short_text cv_hash_text(cv_hash hash);

static inline bool cv_hash_equal(cv_hash a, cv_hash b)
{
    return a.low == b.low && a.high == b.high;
}

#endif
