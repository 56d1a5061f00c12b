#include "predict/new_file.h"

#include "base/os/file.h"
#include "cli/source_words.h"
#include "data/source/glob.h"
#include "formats/formats.h"
#include "predict/output/destination.h"

/* Files */

/* That a path or a glob names; "" if there is none. */
static cv_path first_file_of(const char *path)
{
    cv_arena arena = {0};
    cv_paths matches;
    cv_error ignored;
    cv_path first = cv_path_of(cv_glob(path, &matches, &arena, &ignored) ? matches.paths[0] : "");
    cv_arena_free(&arena);
    return first;
}

static bool list_keys(const char *path, cv_names *keys)
{
    cv_error ignored;
    return cv_array_list(first_file_of(path).text, &(cv_request){0}, keys, &ignored);
}

static bool lacks_key(const char *path, const char *key)
{
    cv_names keys = {0};
    bool is_absent = key && list_keys(path, &keys);

    /* In HDF5, x and /x are the same. */
    for (int i = 0; is_absent && i < keys.count; i++)
        is_absent = !cv_equal(keys.items[i] + strspn(keys.items[i], "/"), key + strspn(key, "/"));
    cv_names_free(&keys);
    return is_absent;
}

static bool lacks_attribute(const char *path, const cv_yaml *source)
{
    cv_request request = {.key = cv_yaml_text(source, "key"), .attribute = cv_yaml_text(source, "attribute")};
    if (!request.attribute)
        return false;

    cv_error ignored;
    cv_path first = first_file_of(path);
    cv_array *array = cv_array_open(first.text, &request, &ignored);
    bool is_absent = array == NULL;
    cv_array_close(array);
    return is_absent;
}

bool cv_file_lacks_array(const char *path, const cv_yaml *source)
{
    return lacks_key(path, cv_yaml_text(source, "key")) || lacks_attribute(path, source);
}

static bool holds_one_unnamed_array(const char *path)
{
    cv_names keys = {0};
    bool is_listed = list_keys(path, &keys);
    bool has_no_keys = is_listed && keys.count == 0;
    cv_names_free(&keys);
    return has_no_keys;
}

/* The keys that found the array in training are of no use if the command line has others, or if the file has none. */
static void forget_keys(cv_yaml *source, cv_overrides options, const char *path)
{
    static const char *const keys[] = {"key", "real", "imag"};
    bool has_keys = false;
    bool is_given_keys = false;
    for (int k = 0; k < CV_COUNT(keys); k++) {
        has_keys = has_keys || cv_yaml_get(source, keys[k]);
        is_given_keys = is_given_keys || cv_overrides_have(options, keys[k]);
    }

    if (!has_keys || !(is_given_keys || holds_one_unnamed_array(path)))
        return;
    for (int k = 0; k < CV_COUNT(keys); k++)
        cv_yaml_remove(source, keys[k]);
}

static bool have_one_ending(const char *path, const cv_yaml *trained_files)
{
    const char *ending = strrchr(cv_path_name(path), '.');
    for (int i = 0; ending && i < cv_yaml_length(trained_files); i++)
        if (cv_ends_with(cv_yaml_item(trained_files, i)->text, ending))
            return true;
    return false;
}

/* A file of another kind that tells its own format must not be decoded as the training files were. */
static void forget_encoding(cv_yaml *source, const cv_yaml *trained_files, const char *path)
{
    cv_error ignored;
    cv_path first = first_file_of(path);
    const cv_format_def *format = cv_array_format(first.text, &(cv_request){0}, &ignored);
    if (!format || have_one_ending(first.text, trained_files))
        return;

    /* A weak signature may be chance, and a name such as .txt says little. */
    bool is_sure = format->evidence == CV_TOLD_BY_SIGNATURE || format->evidence == CV_TOLD_BY_NAME;
    if (!is_sure && cv_format_by_ending(first.text) != format)
        return;

    cv_yaml_remove(source, "dtype");
    cv_yaml_remove(source, "offset");
    if (!format->takes_raw_options)
        cv_yaml_remove(source, "shape");
    if (!format->takes_header_option) {
        cv_yaml_remove(source, "header");
        cv_yaml_remove(source, "skip");
    }
}

/* Streams */

/* All that a stream can make use of. */
static bool is_option_of_a_stream(const char *key)
{
    static const char *const keys[] = {"files", "dtype", "shape", "offset", "scale", "window", "hop"};
    for (int i = 0; i < CV_COUNT(keys); i++)
        if (cv_equal(key, keys[i]))
            return true;
    return false;
}

/* A stream has its samples as the model takes them, so it needs no word on where they lay in the training files.
 * Unless those were raw too, and then it may be meant to be like them. */
static void forget_layout(cv_yaml *source)
{
    if (cv_yaml_get(source, "shape"))
        return;
    if (!cv_yaml_get(source, "window"))
        cv_yaml_remove(source, "hop");

    for (int i = source->count - 1; i >= 0; i--)
        if (!is_option_of_a_stream(source->keys[i]->text))
            cv_yaml_remove(source, source->keys[i]->text);
}

bool cv_source_check_stream(const cv_yaml *source, cv_error *err)
{
    for (int i = 0; i < source->count; i++) {
        const char *key = source->keys[i]->text;
        if (!is_option_of_a_stream(key) && cv_args_get(source, key))
            return cv_refuse(err,
                             "a stream takes only dtype, shape, offset, scale, window and hop; drop '%s', or if it is "
                             "from training, add %s=null",
                             key, key);
    }
    return true;
}

void cv_source_adapt(cv_yaml *source, const cv_yaml *trained_files, const char *path, cv_overrides options)
{
    if (!cv_path_is_a_stream(path)) {
        forget_keys(source, options, path);
        forget_encoding(source, trained_files, path);
        return;
    }

    /* A stream has the header of the training files only if it is taken to be one of them, dtype and all. */
    if (cv_overrides_have(options, "dtype"))
        cv_yaml_remove(source, "offset");
    forget_layout(source);
}
