/* Memory, alone or from an arena. All of it starts as zeros. */
#ifndef CV_BASE_MEMORY_H
#define CV_BASE_MEMORY_H

#include "base/error.h"

#include <stddef.h>

/* For the caller to free. It is not NULL even for a size of 0, so NULL always means an error. */
void *cv_alloc(size_t count, size_t size, cv_error *err);

/* Holds things that are all freed together. Start from zeros. */
typedef struct {
    struct cv_arena_block *blocks;
} cv_arena;

void *cv_arena_alloc(cv_arena *arena, size_t count, size_t size, cv_error *err);
char *cv_arena_format(cv_arena *arena, cv_error *err, const char *format, ...) CV_PRINTF(3);

/* Returns `items`, or a copy of it, with room for one more than its `count`. Start from NULL and 0. */
void *cv_arena_grow(cv_arena *arena, void *items, size_t count, size_t size, cv_error *err);

void cv_arena_free(cv_arena *arena);

#endif
