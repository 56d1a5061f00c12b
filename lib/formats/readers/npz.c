/* NumPy's .npz: a zip archive of .npy files. A member is unpacked into the cache, which also checks its CRC. */
#include "base/os/file.h"
#include "formats/archive.h"
#include "formats/format.h"
#include "formats/readers/npy.h"

#include <stdlib.h>

#define MEMBER_ENDING ".npy"

static bool npz_recognises(const cv_input *input)
{
    bool is_sigmf = cv_input_ends_with(input, ".sigmf.zip") || cv_input_ends_with(input, ".sigmf");
    return cv_archive_is_zip(input) && !is_sigmf;
}

static bool add_keys(const cv_input *input, const cv_members *members, cv_names *keys, cv_error *err)
{
    for (int i = 0; i < members->count; i++) {
        const char *name = members->items[i].name;
        if (cv_ends_with(name, "/data.pkl"))
            return cv_input_refuse(
                input, err, "a PyTorch pickle is never read, since it can run code; save the arrays with numpy.savez");
        if (!cv_ends_with(name, MEMBER_ENDING))
            continue;

        if (cv_names_add(keys, name, strlen(name) - strlen(MEMBER_ENDING), err) < 0)
            return false;
    }
    return true;
}

static bool npz_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    cv_members members = {0};
    bool ok = false;
    if (cv_archive_list(input, &members, err))
        ok = add_keys(input, &members, keys, err);

    cv_arena_free(&members.arena);
    return ok;
}

/* The member's name is the first `length` bytes of the key. Any more are a separator, and a field of its records. */
static cv_array *open_member(const cv_input *input, size_t length, cv_error *err)
{
    const char *key = input->request.key;
    char *name = cv_format(err, "%.*s" MEMBER_ENDING, (int)length, key);
    if (!name)
        return NULL;

    cv_input member;
    cv_array *array = NULL;
    if (cv_archive_extract(input, name, &member, err))
        array = cv_npy_open_field(&member, key[length] ? key + length + 1 : NULL, err);

    cv_input_close(&member);
    free(name);
    return array;
}

/* The longest of the `keys` that `key` is, or is a field of. Returns its length, or 0. */
static size_t find_member(const cv_names *keys, const char *key)
{
    size_t longest = 0;
    for (int i = 0; i < keys->count; i++) {
        size_t length = strlen(keys->items[i]);
        if (length > longest && cv_starts_with(key, keys->items[i]) && strchr("./", key[length]))
            longest = length;
    }
    return longest;
}

/* The archive is listed only if the key is no member's name, since a member may be in the cache already. */
static cv_array *npz_open(const cv_input *input, cv_error *err)
{
    const char *key = input->request.key;
    cv_array *array = open_member(input, strlen(key), err);
    if (array)
        return array;

    cv_names keys = {0};
    if (npz_list(input, &keys, err)) {
        size_t length = find_member(&keys, key);
        if (length == 0)
            cv_input_refuse_key(input, &keys, err);
        else if (length < strlen(key))
            array = open_member(input, length, err);
    }
    cv_names_free(&keys);
    return array;
}

const cv_format_def cv_format_npz = {
    .name = "npz",
    .listed_as = ".npz",
    .endings = {".npz"},
    .recognises = npz_recognises,
    .list = npz_list,
    .open = npz_open,
    .refuses_wrong_keys = true,
};
