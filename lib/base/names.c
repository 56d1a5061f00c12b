#include "base/base.h"

/* A slot holds 1 + the number of a name, or 0. */
static int *slot_for(const cv_names *names, const char *text, size_t length)
{
    for (size_t at = cv_hash_add((cv_hash){0}, text, length).low;; at++) {
        int *slot = &names->slots[at % names->slot_count];
        if (!*slot || (strncmp(names->items[*slot - 1], text, length) == 0 && !names->items[*slot - 1][length]))
            return slot;
    }
}

int cv_names_add(cv_names *names, const char *text, size_t length, cv_error *err)
{
    enum { MOST = 1 << 24 }; /* so that a float holds every number */
    length = strnlen(text, length);
    if (2 * (size_t)names->count >= names->slot_count) {
        int *slots = cv_arena_alloc(&names->arena, 4 * names->slot_count + 16, sizeof(int), err);
        if (!slots)
            return -1;
        names->slots = slots;
        names->slot_count = 4 * names->slot_count + 16;
        for (int i = 0; i < names->count; i++)
            *slot_for(names, names->items[i], strlen(names->items[i])) = i + 1;
    }
    int *slot = slot_for(names, text, length);
    if (*slot)
        return *slot - 1;
    if (names->count == MOST)
        return cv_refuse(err, "over the limit of 2^24 different texts") - 1;
    const char **items = cv_arena_grow(&names->arena, names->items, names->count, sizeof(char *), err);
    char *copy = items ? cv_arena_alloc(&names->arena, length + 1, 1, err) : NULL;
    if (!copy)
        return -1;
    names->items = items;
    items[names->count] = memcpy(copy, text, length);
    *slot = ++names->count;
    return *slot - 1;
}

void cv_names_free(cv_names *names)
{
    cv_arena_free(&names->arena);
    *names = (cv_names){0};
}
