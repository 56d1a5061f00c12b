/* Allocation. An arena is a list of blocks, and hands out the unused end of the newest. */
#include "base/memory.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 << 10, ALIGNMENT = 16 };

/* Far enough below SIZE_MAX that rounding up and adding a block's head cannot overflow. */
#define LARGEST_REQUEST (SIZE_MAX / 4)

struct cv_arena_block {
    struct cv_arena_block *next;
    size_t used;
    size_t size;
    _Alignas(ALIGNMENT) char data[];
};

static void *out_of_memory(size_t count, size_t size, cv_error *err)
{
    cv_fail(err, "out of memory: cannot get %s", cv_bytes_text((double)count * (double)size).text);
    return NULL;
}

void *cv_alloc(size_t count, size_t size, cv_error *err)
{
    bool is_empty = count == 0 || size == 0;
    void *data = is_empty ? calloc(1, 1) : calloc(count, size);
    if (!data)
        return out_of_memory(count, size, err);
    return data;
}

static struct cv_arena_block *add_block(cv_arena *arena, size_t size, cv_error *err)
{
    struct cv_arena_block *block = cv_alloc(1, sizeof *block + size, err);
    if (!block)
        return NULL;

    block->size = size;
    block->next = arena->blocks;
    arena->blocks = block;
    return block;
}

void *cv_arena_alloc(cv_arena *arena, size_t count, size_t size, cv_error *err)
{
    if (size > 0 && count > LARGEST_REQUEST / size)
        return out_of_memory(count, size, err);

    size_t bytes = cv_round_up(count * size, ALIGNMENT);
    struct cv_arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes)
        block = add_block(arena, cv_max(bytes, BLOCK_BYTES), err);
    if (!block)
        return NULL;

    void *data = block->data + block->used;
    block->used += bytes;
    return data;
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

/* The capacity is never stored: it is the count rounded up to a power of two. So the array is full exactly when its
 * count is 0 or a power of two. */
void *cv_arena_grow(cv_arena *arena, void *items, size_t count, size_t size, cv_error *err)
{
    if (count == 0)
        return cv_arena_alloc(arena, 1, size, err);

    bool is_power_of_two = (count & (count - 1)) == 0;
    if (!is_power_of_two)
        return items;

    void *larger = cv_arena_alloc(arena, 2 * count, size, err);
    if (!larger)
        return NULL;
    return memcpy(larger, items, count * size);
}

void cv_arena_free(cv_arena *arena)
{
    struct cv_arena_block *block = arena->blocks;
    while (block) {
        struct cv_arena_block *next = block->next;
        free(block);
        block = next;
    }
    arena->blocks = NULL;
}
