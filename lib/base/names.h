/* A set of texts, each kept once and numbered in order of arrival. */
#ifndef CV_BASE_NAMES_H
#define CV_BASE_NAMES_H

#include "base/error.h"
#include "base/memory.h"

#include <stddef.h>

/* Start from zeros. */
typedef struct {
    const char **items;
    int count;
    int *buckets; /* a hash table: each holds 1 + the number of a text, or 0 if it is empty */
    size_t bucket_count;
    cv_arena arena;
} cv_names;

/* The number of these `length` bytes, or -1 on failure. */
int cv_names_add(cv_names *names, const char *text, size_t length, cv_error *err);
/* The number of this text, or -1 if it has not been added. */
int cv_names_find(const cv_names *names, const char *text);
void cv_names_free(cv_names *names);

#endif
