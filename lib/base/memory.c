#include "base/base.h"

#include <stdio.h>

enum { BLOCK_BYTES = 32 << 10, ALIGNMENT = 16 };

struct cv_arena_block {
    struct cv_arena_block *next;
    size_t used, size;
    _Alignas(ALIGNMENT) char data[];
};

static void *out_of_memory(size_t count, size_t size, cv_error *err)
{
    cv_fail(err, "out of memory: cannot get %s", cv_bytes_text((double)count * (double)size).text);
    return NULL;
}

void *cv_alloc(size_t count, size_t size, cv_error *err)
{
    void *data = count && size ? calloc(count, size) : calloc(1, 1);
    return data ? data : out_of_memory(count, size, err);
}

void *cv_arena_alloc(cv_arena *arena, size_t count, size_t size, cv_error *err)
{
    if (size && count > SIZE_MAX / 4 / size)
        return out_of_memory(count, size, err);
    size_t bytes = cv_round_up(count * size, ALIGNMENT);
    struct cv_arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) {
        size_t room = cv_max(bytes, BLOCK_BYTES);
        block = cv_alloc(1, sizeof *block + room, err);
        if (!block)
            return NULL;
        block->size = room;
        block->next = arena->blocks;
        arena->blocks = block;
    }
    block->used += bytes;
    return block->data + block->used - bytes;
}

char *cv_arena_format(cv_arena *arena, cv_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = cv_arena_alloc(arena, size, 1, err);
    if (!text)
        return NULL;
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

/* The capacity is never stored: it is the count rounded up to a power of two. */
void *cv_arena_grow(cv_arena *arena, void *items, size_t count, size_t size, cv_error *err)
{
    if (count & (count - 1))
        return items;
    void *larger = cv_arena_alloc(arena, count ? 2 * count : 1, size, err);
    if (larger && count)
        memcpy(larger, items, count * size);
    return larger;
}

void cv_arena_free(cv_arena *arena)
{
    for (struct cv_arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    arena->blocks = NULL;
}
