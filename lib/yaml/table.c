/* Searching an argument table. */
#include "yaml/table.h"

#include "base/text.h"

#include <string.h>

const cv_arg *cv_args_find(const cv_arg *table, const char *key)
{
    for (const cv_arg *arg = table; arg && arg->name; arg++)
        if (cv_equal(arg->name, key) || (arg->alias && cv_equal(arg->alias, key)))
            return arg;
    return NULL;
}

int cv_arg_word_index(const cv_arg *arg, const char *word)
{
    const char *rest = arg->words;
    for (int index = 0; rest && *rest; index++) {
        size_t length = strcspn(rest, " ");
        if (length == strlen(word) && strncmp(rest, word, length) == 0)
            return index;

        rest += length;
        rest += strspn(rest, " ");
    }
    return -1;
}
