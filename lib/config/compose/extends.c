/* Mappings merge key by key, null takes a key away, and anything else replaces what was there. */
#include "config/compose/extends.h"

#include "base/os/file.h"
#include "yaml/parse.h"
#include "yaml/path.h"

typedef struct {
    const char *chain[CV_MAX_EXTENDED_FILES]; /* the files that are being read, each extending the next */
    int depth;
    int files; /* read so far */
    cv_arena *arena;
    cv_error *err;
} reader;

/* Merging */

static bool merge(const reader *r, cv_yaml *base, const cv_yaml *changes, bool is_in_vars);

/* As with an override, {lr: 0.1} over `sgd` is still SGD. Named inputs are no long form of a file. */
static bool keep_short_form(const reader *r, cv_yaml *short_form, cv_yaml *mapping)
{
    if (!cv_yaml_is_scalar(short_form) || short_form->kind == CV_NULL || cv_yaml_get(mapping, "inputs"))
        return true;
    return cv_yaml_set(r->arena, mapping, CV_SHORT_FORM_KEY, short_form, r->err);
}

/* A variable is only a value, so it has no short form, and null is as good a value for it as any. */
static bool merge_key(const reader *r, cv_yaml *base, cv_yaml *key, cv_yaml *value, bool is_in_vars)
{
    int index = cv_yaml_find(base, key->text);
    if (index < 0) {
        if (base->count == CV_YAML_MAX_KEYS)
            return cv_yaml_refuse(key, r->err, "merged, this mapping has over the limit of %d keys", CV_YAML_MAX_KEYS);
        return cv_yaml_append(r->arena, base, key, value, r->err);
    }

    cv_yaml *earlier = base->items[index];
    if (value->kind == CV_MAP && earlier->kind == CV_MAP)
        return merge(r, earlier, value, is_in_vars || cv_equal(key->text, "vars"));

    if (value->kind == CV_NULL && !is_in_vars) {
        cv_yaml_remove(base, key->text);
        return true;
    }

    base->keys[index] = key;
    base->items[index] = value;
    if (value->kind == CV_MAP && !is_in_vars)
        return keep_short_form(r, earlier, value);
    return true;
}

static bool merge(const reader *r, cv_yaml *base, const cv_yaml *changes, bool is_in_vars)
{
    for (int i = 0; i < changes->count; i++)
        if (!merge_key(r, base, changes->keys[i], changes->items[i], is_in_vars))
            return false;
    return true;
}

/* Reading */

static cv_yaml *read_merged(reader *r, const char *path);

static bool check_no_cycle(const reader *r, const cv_yaml *name)
{
    int first = 0;
    while (first < r->depth && !cv_file_is_same(r->chain[first], name->path))
        first++;
    if (first == r->depth)
        return true;

    cv_yaml_refuse(name, r->err, "a spec cannot extend itself: ");
    for (int i = first; i < r->depth; i++)
        cv_error_append(r->err, "%s extends ", cv_path_name(r->chain[i]));
    cv_error_append(r->err, "%s", cv_path_name(name->path));
    return false;
}

static bool check_base(const reader *r, cv_yaml *name)
{
    if (name->kind != CV_STRING)
        return cv_yaml_refuse(name, r->err, "'extends' must be a path or a list of them, not %s",
                              cv_yaml_describe(name).text);
    if (!cv_yaml_resolve_path(r->arena, name, r->err))
        return false;

    if (!cv_file_is_regular(name->path))
        return cv_yaml_refuse(name, r->err, "there is no file %s to extend", name->path);
    if (r->files == CV_MAX_EXTENDED_FILES)
        return cv_yaml_refuse(name, r->err, "a spec is made of at most %d files", CV_MAX_EXTENDED_FILES);
    return check_no_cycle(r, name);
}

static bool merge_base(reader *r, cv_yaml *merged, cv_yaml *name)
{
    if (!check_base(r, name))
        return false;
    const cv_yaml *base = read_merged(r, name->path);
    if (!base)
        return false;

    if (base->kind != CV_MAP)
        return cv_yaml_refuse(name, r->err, "%s cannot be extended: it holds %s, and not a mapping", name->text,
                              cv_yaml_describe(base).text);
    return merge(r, merged, base, false);
}

static cv_yaml *read_merged(reader *r, const char *path)
{
    r->files++;
    cv_yaml *own = cv_yaml_read(r->arena, path, r->err);
    const cv_yaml *bases = cv_yaml_get(own, "extends");
    if (!bases)
        return own;
    cv_yaml_remove(own, "extends");

    cv_yaml *merged = cv_yaml_create(r->arena, CV_MAP, own, r->err);
    if (!merged)
        return NULL;

    r->chain[r->depth++] = path;
    for (int i = 0; i < cv_yaml_length(bases); i++)
        if (!merge_base(r, merged, cv_yaml_item(bases, i)))
            return NULL;
    r->depth--;

    if (!merge(r, merged, own, false))
        return NULL;
    if (cv_yaml_count_values(merged) > CV_YAML_MAX_VALUES) {
        cv_yaml_refuse(bases, r->err, "merged, the spec has over the limit of %d values", CV_YAML_MAX_VALUES);
        return NULL;
    }
    return merged;
}

cv_yaml *cv_spec_read(cv_arena *arena, const char *path, cv_error *err)
{
    reader r = {.arena = arena, .err = err};
    return read_merged(&r, path);
}
