/* Numbers texts with a hash table, which probes linearly and is kept at most half full. */
#include "base/names.h"

#include "base/hash.h"

#include <string.h>

enum { MOST_NAMES = 1 << 24 }; /* so that a float holds every number */

/* The bucket that holds this text, or else the empty one where it belongs. */
static int *find_bucket(const cv_names *names, const char *text, size_t length)
{
    size_t hash = cv_hash_add((cv_hash){0}, text, length).low;
    for (size_t probe = hash;; probe++) {
        int *bucket = &names->buckets[probe % names->bucket_count];
        if (*bucket == 0)
            return bucket;

        const char *held = names->items[*bucket - 1];
        if (strncmp(held, text, length) == 0 && held[length] == '\0')
            return bucket;
    }
}

static bool grow_table(cv_names *names, cv_error *err)
{
    size_t bucket_count = 4 * names->bucket_count + 16;
    int *buckets = cv_arena_alloc(&names->arena, bucket_count, sizeof(int), err);
    if (!buckets)
        return false;

    names->buckets = buckets;
    names->bucket_count = bucket_count;
    for (int i = 0; i < names->count; i++) {
        int *bucket = find_bucket(names, names->items[i], strlen(names->items[i]));
        *bucket = i + 1;
    }
    return true;
}

static bool append_copy(cv_names *names, const char *text, size_t length, cv_error *err)
{
    if (names->count == MOST_NAMES)
        return cv_refuse(err, "over the limit of 2^24 different texts");

    const char **items = cv_arena_grow(&names->arena, names->items, names->count, sizeof(char *), err);
    if (!items)
        return false;
    char *copy = cv_arena_alloc(&names->arena, length + 1, 1, err);
    if (!copy)
        return false;

    memcpy(copy, text, length);
    items[names->count] = copy;
    names->items = items;
    names->count++;
    return true;
}

int cv_names_add(cv_names *names, const char *text, size_t length, cv_error *err)
{
    length = strnlen(text, length);

    bool is_half_full = 2 * (size_t)names->count >= names->bucket_count;
    if (is_half_full && !grow_table(names, err))
        return -1;

    int *bucket = find_bucket(names, text, length);
    if (*bucket == 0) {
        if (!append_copy(names, text, length, err))
            return -1;
        *bucket = names->count;
    }
    return *bucket - 1;
}

int cv_names_find(const cv_names *names, const char *text)
{
    if (names->count == 0)
        return -1;
    return *find_bucket(names, text, strlen(text)) - 1;
}

void cv_names_free(cv_names *names)
{
    cv_arena_free(&names->arena);
    *names = (cv_names){0};
}
