/* Argument tables: a row for each key that a mapping may have. One table drives checking, defaults, messages and help.
 * It ends with a row that has no name, and NULL is a table with no rows. */
#ifndef CV_YAML_TABLE_H
#define CV_YAML_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    CV_ARG_BOOL,
    CV_ARG_INT,
    CV_ARG_REAL,
    CV_ARG_TEXT,
    CV_ARG_PATH,
    CV_ARG_WORD,    /* one of `words` */
    CV_ARG_SECTION, /* a mapping checked against `members` */
    CV_ARG_LIST,    /* this and the next two are checked further by their owner */
    CV_ARG_MAP,
    CV_ARG_ANY,
} cv_arg_type;

typedef enum { CV_ANY_NUMBER, CV_POSITIVE, CV_NOT_NEGATIVE, CV_ZERO_TO_ONE, CV_ZERO_TO_BELOW_ONE } cv_arg_range;

/* What a key can change. It decides whether a checkpoint stores the key, and whether resuming compares it. */
typedef enum {
    CV_SHAPES_RESULT,   /* stored and compared */
    CV_DESCRIBES_RUN,   /* stored, but free to change: a name, or where the starting weights were */
    CV_STEERS_PROCESSES /* neither: where the work is done, for how long, in how much memory, and how often it is saved
                         */
} cv_arg_effect;

/* The member of a struct that cv_args_fill gives a key's value to. */
typedef struct {
    size_t offset, size;
} cv_field;
#define CV_FIELD(type, member) .field = {offsetof(type, member), sizeof(((type *)0)->member)}

typedef struct cv_arg {
    const char *name;
    cv_arg_type type;
    cv_arg_range range;
    int64_t limit;        /* the largest magnitude of an integer; 2^31 - 1 if 0 */
    bool many;            /* one value or a list of them */
    bool required;        /* otherwise absent, unless there is a fallback */
    const char *fallback; /* YAML */
    const char *implied;  /* a scalar that means the same as leaving the key out, and is not filled in */
    const char *alias;    /* another spelling of the key; a resolved mapping has only `name` */
    const char *words;    /* separated by spaces; for a number, the words allowed in its place */
    const struct cv_arg *members;
    const char *help;
    cv_arg_effect effect;
    bool may_differ_by_host; /* the hosts of one run need not agree on it */
    cv_field field;
} cv_arg;

/* The row with this name or alias, or NULL. */
const cv_arg *cv_args_find(const cv_arg *table, const char *key);

/* The place of `word` among a row's words, or -1. */
int cv_arg_word_index(const cv_arg *arg, const char *word);

#endif
