/* YAML documents as trees that remember where each value was written, and the tables that check them.
 * Every node lives in the arena that it was made with. */
#ifndef CV_YAML_H
#define CV_YAML_H

#include "base/base.h"

#include <stdio.h>

/* Limits on a document, counted after aliases are expanded. */
enum {
    CV_YAML_MAX_BYTES = 4 << 20,
    CV_YAML_MAX_DEPTH = 64,
    CV_YAML_MAX_VALUES = 200000,
    CV_YAML_MAX_KEYS = 1000, /* in one mapping; also the most anchors */
};

typedef struct {
    const char *name;   /* for messages: a file, or the argument that held an override */
    const char *folder; /* relative paths start here */
    bool has_lines;
} cv_origin;

typedef enum { CV_NULL, CV_BOOL, CV_INT, CV_REAL, CV_STRING, CV_LIST, CV_MAP } cv_yaml_kind;

typedef struct cv_yaml {
    cv_yaml_kind kind;
    int line, column, count;
    const cv_origin *origin;
    const char *text; /* a scalar as it was written */
    const char *path; /* the same, expanded and absolute, once a table has called it a path */
    int64_t integer;  /* CV_INT and CV_BOOL */
    double real;      /* CV_REAL and CV_INT */
    struct cv_yaml **items, **keys;
    const struct cv_arg *table; /* that a mapping has been resolved against, if any */
} cv_yaml;

/* Reading and writing. */

cv_yaml *cv_yaml_parse(cv_arena *arena, const char *text, size_t size, const cv_origin *origin, cv_error *err);
cv_yaml *cv_yaml_read(cv_arena *arena, const char *path, cv_error *err);
/* Sets the dotted `key` to the YAML `value`. Numbers in the key index lists. */
bool cv_yaml_override(cv_arena *arena, cv_yaml *root, const char *key, const char *value, cv_error *err);
typedef enum { CV_PATHS_AS_WRITTEN, CV_PATHS_ABSOLUTE } cv_path_style;
char *cv_yaml_write(const cv_yaml *root, cv_path_style paths, cv_error *err);

/* Trees. Getters take NULL, and treat an absent key and a null alike. */

/* An empty node that reports the position of `at`. */
cv_yaml *cv_yaml_create(cv_arena *arena, cv_yaml_kind kind, const cv_yaml *at, cv_error *err);
/* A scalar whose kind follows from its text, as in plain YAML. Borrows `text`. */
cv_yaml *cv_yaml_scalar(cv_arena *arena, const char *text, const cv_yaml *at, cv_error *err);
cv_yaml *cv_yaml_copy(cv_arena *arena, const cv_yaml *node, cv_error *err);
/* `key` is NULL for a list. These two fail, leaving `err` alone, if `value` is NULL. */
bool cv_yaml_append(cv_arena *arena, cv_yaml *parent, cv_yaml *key, cv_yaml *value, cv_error *err);
bool cv_yaml_set(cv_arena *arena, cv_yaml *map, const char *key, cv_yaml *value, cv_error *err);
void cv_yaml_remove(cv_yaml *map, const char *key);
int cv_yaml_find(const cv_yaml *map, const char *key);
cv_yaml *cv_yaml_get(const cv_yaml *map, const char *key);
int64_t cv_yaml_int(const cv_yaml *map, const char *key);
double cv_yaml_real(const cv_yaml *map, const char *key);
const char *cv_yaml_text(const cv_yaml *map, const char *key);
bool cv_yaml_is(const cv_yaml *map, const char *key, const char *text);
/* A value that may be one item or a list of them. */
int cv_yaml_length(const cv_yaml *node);
cv_yaml *cv_yaml_item(const cv_yaml *node, int index);
/* A copy of a mapping, in which a short form such as `adam` has become {`key`: adam}. */
cv_yaml *cv_yaml_long_form(cv_arena *arena, const cv_yaml *node, const char *key, cv_error *err);
cv_short_text cv_yaml_describe(const cv_yaml *node);
/* The first dotted key at which two trees differ, with both values. Paths and the order of keys do not count. */
typedef struct {
    char key[256];
    const cv_yaml *a, *b;
} cv_difference;
bool cv_yaml_differs(const cv_yaml *a, const cv_yaml *b, cv_difference *difference);

/* Puts "file:line:column" in front of the message. */
void cv_yaml_locate(const cv_yaml *node, cv_error *err);
#define cv_yaml_refuse(node, err, ...) (cv_refuse(err, __VA_ARGS__), cv_yaml_locate(node, err), cv_false())

/* Argument tables. A table ends with an entry that has no name. */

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
    CV_STEERS_PROCESSES /* neither: where the work is done, for how long, and how often it is saved */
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
    const char *words;    /* separated by spaces; for a number, the words allowed in its place */
    const struct cv_arg *members;
    const char *help;
    cv_arg_effect effect;
    cv_field field;
} cv_arg;

/* A new mapping with the table's keys in the table's order, checked, with fallbacks filled in. `owner` names the
 * mapping in messages. A `node` of NULL counts as empty. */
cv_yaml *cv_args_resolve(cv_arena *arena, const cv_yaml *node, const cv_arg *table, const char *owner, cv_error *err);

/* Copies the values of a resolved mapping into the struct that its table's fields describe.
 *
 *   type of the key              type of the field
 *   BOOL, INT, REAL              bool, int64_t, double
 *   TEXT, PATH                   const char *; a path is absolute
 *   WORD                         an enum, whose members are in the order of `words`
 *   SECTION                      the struct that its members describe
 *   any other, or with `many`    const cv_yaml *
 *
 * A field keeps the value that it had if its key is absent, or is a number's stand-in such as `auto`. */
void cv_args_fill(const cv_yaml *resolved, void *fields);

/* For code that reads each key once, as a layer does. They assert that the mapping's table has the key, with this type,
 * so a misspelt key cannot read as 0. Only cv_args_get takes a key that may be absent, and then gives NULL. */
const cv_yaml *cv_args_get(const cv_yaml *resolved, const char *key);
bool cv_args_bool(const cv_yaml *resolved, const char *key);
int64_t cv_args_int(const cv_yaml *resolved, const char *key);
double cv_args_real(const cv_yaml *resolved, const char *key);
/* Whether the key is there and holds this word, which must be one of its own. */
bool cv_args_is(const cv_yaml *resolved, const char *key, const char *word);

/* A table's row, or NULL. */
const cv_arg *cv_args_find(const cv_arg *table, const char *key);
/* The place of `word` among a row's words, or -1. */
int cv_arg_word_index(const cv_arg *arg, const char *word);

/* The head of each definition in a registry: a layer, a loss, an optimiser. */
typedef struct {
    const char *name;
    const char *aliases; /* separated by spaces */
    const char *help;
    const cv_arg *args;
} cv_kind;
typedef struct {
    const char *noun;
    const cv_kind *const *kinds; /* ends with NULL */
} cv_registry;
/* Case and underscores in a name do not matter. */
const cv_kind *cv_registry_find(const cv_registry *registry, const char *name);
/* Checks `name` or {type: name, ...}, and gives its definition and its resolved arguments, `type` first. */
const cv_kind *cv_registry_resolve(const cv_registry *registry, cv_arena *arena, const cv_yaml *node, cv_yaml **args,
                                   cv_error *err);

/* As Markdown that also reads well on a terminal. */
void cv_args_print(const cv_arg *table, FILE *out);
void cv_kind_print(const cv_kind *kind, FILE *out);
/* Wraps `text` to the width of a page. Later lines are indented by `indent`. */
void cv_paragraph_print(const char *text, int indent, FILE *out);

#endif
