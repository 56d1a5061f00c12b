/* sweep.json is {"keys": {"seed": ["0", "1"], "optimizer.lr": ["1e-3", "1e-2"]}}. */
#include "study/sweep.h"

#include "base/hash.h"
#include "base/names.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "formats/paths.h"
#include "run/files/json_file.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>

static const char grid_file[] = "sweep.json";

/* Values */

/* As in YAML, a quote opens a text only where one may start, so the ' of "it's" does not. */
static size_t value_length(const char *text)
{
    int depth = 0;
    const char *at = text;
    for (; *at && (*at != ',' || depth > 0); at++) {
        bool may_start_text = at == text || strchr(" ,:=([{", at[-1]);
        const char *closing = may_start_text && strchr("'\"", *at) ? strchr(at + 1, *at) : NULL;
        if (closing)
            at = closing;
        else if (strchr("([{", *at))
            depth++;
        else if (strchr(")]}", *at))
            depth--;
    }
    return at - text;
}

static bool add_value(cv_swept_key *swept, const char *start, size_t length, cv_arena *arena, cv_error *err)
{
    while (length > 0 && start[length - 1] == ' ')
        length--;
    if (length == 0)
        return cv_refuse(err, "%s has an empty value; write null for the default, and no space after a comma",
                         swept->key);

    swept->values = cv_arena_grow(arena, swept->values, swept->count, sizeof *swept->values, err);
    if (!swept->values)
        return false;
    swept->values[swept->count] = cv_arena_format(arena, err, "%.*s", (int)length, start);
    return swept->values[swept->count++] != NULL;
}

bool cv_swept_key_parse(cv_swept_key *swept, const char *key, const char *text, cv_arena *arena, cv_error *err)
{
    *swept = (cv_swept_key){.key = key};
    while (true) {
        text += strspn(text, " ");
        size_t length = value_length(text);
        if (!add_value(swept, text, length, arena, err))
            return false;

        if (text[length] == '\0')
            return true;
        text += length + 1;
    }
}

/* The grid */

/* Two equal runs would make a deviation look smaller than it is. */
static bool check_values_differ(const cv_swept_key *swept, cv_error *err)
{
    cv_names seen = {0};
    bool ok = true;
    for (int i = 0; ok && i < swept->count; i++) {
        int number = cv_names_add(&seen, swept->values[i], strlen(swept->values[i]), err);
        ok = number == i;
        if (!ok && number >= 0)
            cv_refuse(err, "%s has the value %s twice", swept->key, swept->values[i]);
    }
    cv_names_free(&seen);
    return ok;
}

bool cv_sweep_add(cv_sweep *sweep, cv_swept_key swept, cv_error *err)
{
    assert(swept.count > 1);
    int64_t runs = (int64_t)cv_sweep_run_count(sweep) * swept.count;
    if (runs > CV_MAX_SWEEP_RUNS)
        return cv_refuse(err, "with the %d values of %s, the sweep has over the limit of %d runs", swept.count,
                         swept.key, CV_MAX_SWEEP_RUNS);
    if (!check_values_differ(&swept, err))
        return false;

    sweep->keys[sweep->key_count++] = swept;
    return true;
}

int cv_sweep_run_count(const cv_sweep *sweep)
{
    int count = 1;
    for (int key = 0; key < sweep->key_count; key++)
        count *= sweep->keys[key].count;
    return count;
}

const char *cv_sweep_value(const cv_sweep *sweep, int run, int key)
{
    for (int later = sweep->key_count - 1; later > key; later--)
        run /= sweep->keys[later].count;
    return sweep->keys[key].values[run % sweep->keys[key].count];
}

/* A run's name */

enum { LONGEST_PART = 40, LONGEST_NAME = 160, HASH_DIGITS = 12 };

typedef struct {
    cv_short_text name;
    size_t length;
    bool is_altered; /* so that other values might give the same */
} run_name;

static void append_sign(run_name *made, char sign)
{
    if (made->length < LONGEST_NAME)
        made->name.text[made->length++] = sign;
    else
        made->is_altered = true;
}

/* Only what needs no quotes in a shell, in CSV or in YAML, and of a path only its last part. */
static void append_part(run_name *made, const char *whole)
{
    const char *text = cv_path_name(whole);
    if (text != whole)
        made->is_altered = true;

    for (size_t i = 0; text[i]; i++) {
        bool is_plain = isalnum((unsigned char)text[i]) || strchr("._+-", text[i]);
        if (is_plain && i < LONGEST_PART)
            append_sign(made, text[i]);
        else
            made->is_altered = true;
    }
}

cv_short_text cv_sweep_run_name(const cv_sweep *sweep, int run)
{
    if (sweep->key_count == 0)
        return (cv_short_text){"run"};

    run_name made = {0};
    cv_hash hash = {0};
    for (int key = 0; key < sweep->key_count; key++) {
        const char *value = cv_sweep_value(sweep, run, key);
        hash = cv_hash_add_text(hash, value);

        if (key > 0)
            append_sign(&made, '_');
        append_part(&made, sweep->keys[key].key);
        append_sign(&made, '=');
        append_part(&made, value);
    }

    if (made.is_altered)
        snprintf(made.name.text + made.length, sizeof made.name.text - made.length, "_%.*s", HASH_DIGITS,
                 cv_hash_text(hash).text);
    return made.name;
}

/* The file */

bool cv_is_sweep_folder(const char *folder)
{
    return cv_file_exists(cv_path_in(folder, grid_file).text);
}

bool cv_sweep_folder_claims(const char *path)
{
    const char *name = cv_path_name(path);
    bool has_such_name = cv_equal(name, grid_file) || cv_equal(name, CV_SWEEP_TABLE) || cv_equal(name, CV_SWEEP_LOCK);
    return has_such_name && cv_is_sweep_folder(cv_path_parent(path).text);
}

static bool read_key(cv_sweep *sweep, const char *key, const json_t *values, cv_arena *arena, cv_error *err)
{
    cv_swept_key swept = {.key = cv_arena_format(arena, err, "%s", key)};
    if (!swept.key)
        return false;

    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *value = json_string_value(json_array_get(values, i));
        if (!value)
            return cv_refuse(err, "a value of %s is no text", key);
        if (!add_value(&swept, value, strlen(value), arena, err))
            return false;
    }

    if (swept.count < 2)
        return cv_refuse(err, "%s has no list of values", key);
    return cv_sweep_add(sweep, swept, err);
}

bool cv_sweep_read(cv_sweep *sweep, const char *folder, cv_arena *arena, cv_error *err)
{
    *sweep = (cv_sweep){0};
    cv_path path = cv_path_in(folder, grid_file);
    json_t *file = json_load_file(path.text, 0, NULL);
    json_t *keys = json_object_get(file, "keys");

    bool ok = json_is_object(keys) || cv_refuse(err, "it lists no keys");
    const char *key;
    json_t *values;
    json_object_foreach (keys, key, values) {
        if (ok)
            ok = read_key(sweep, key, values, arena, err);
    }
    json_decref(file);

    if (!ok)
        cv_error_prefix(err, "%s is not as `cvtrain sweep` writes it", path.text);
    return ok;
}

bool cv_sweep_write(const cv_sweep *sweep, const char *folder, cv_error *err)
{
    json_t *keys = json_object();
    for (int key = 0; key < sweep->key_count; key++) {
        const cv_swept_key *swept = &sweep->keys[key];
        json_t *values = json_array();
        for (int i = 0; i < swept->count; i++)
            json_array_append_new(values, json_string(swept->values[i]));

        bool is_whole = json_array_size(values) == (size_t)swept->count;
        if (json_object_set_new(keys, swept->key, values) != 0 || !is_whole) {
            json_decref(keys);
            return cv_refuse(err, "the values of %s must be valid UTF-8", swept->key);
        }
    }

    cv_path path = cv_path_in(folder, grid_file);
    cv_file_remove_unfinished(path.text);
    return cv_json_file_put(path.text, json_pack("{s:o}", "keys", keys), err);
}
