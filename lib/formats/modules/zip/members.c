/* The zip module: the .npy members of an archive, by libzip. */
#include "formats/modules/zip/members.h"

#include <stdlib.h>
#include <string.h>
#include <zip.h>

enum { BLOCK_BYTES = 1 << 16 };

static zip_t *open_archive(const cv_input *input, cv_error *err)
{
    int code = 0;
    zip_t *archive = zip_open(cv_input_path(input).text, ZIP_RDONLY, &code);
    if (archive)
        return archive;

    zip_error_t error;
    zip_error_init_with_code(&error, code);
    cv_input_refuse(input, err, "the zip archive is cut short or damaged: %s", zip_error_strerror(&error));
    zip_error_fini(&error);
    return NULL;
}

static bool add_keys(zip_t *archive, const cv_input *input, cv_names *keys, cv_error *err)
{
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, i, 0);
        if (!name)
            continue;
        if (cv_ends_with(name, "/data.pkl"))
            return cv_input_refuse(
                input, err, "a PyTorch pickle is never read, since it can run code; save the arrays with numpy.savez");
        if (!cv_ends_with(name, ".npy"))
            continue;

        if (cv_names_add(keys, name, strlen(name) - strlen(".npy"), err) < 0)
            return false;
    }
    return true;
}

static bool list_members(const cv_input *input, cv_names *keys, cv_error *err)
{
    zip_t *archive = open_archive(input, err);
    if (!archive)
        return false;

    bool ok = add_keys(archive, input, keys, err);
    zip_discard(archive);
    return ok;
}

/* libzip checks the CRC on the read that reaches the end. */
static bool copy_member(zip_file_t *member, const char *name, zip_uint64_t size, const cv_input *input, cv_sink *sink,
                        cv_error *err)
{
    char block[BLOCK_BYTES];
    zip_uint64_t done = 0;
    for (;;) {
        zip_int64_t count = zip_fread(member, block, sizeof block);
        if (count == 0)
            return true;
        if (count < 0)
            return cv_input_refuse(input, err, "%s is damaged: %s", name, zip_file_strerror(member));
        if (done + count > size)
            return cv_input_refuse(input, err, "%s is damaged: it is longer than it claims", name);

        if (!sink->write(sink, block, count, (double)done / (double)size, err))
            return false;
        done += count;
    }
}

static bool unpack(zip_t *archive, const char *name, const cv_input *input, cv_sink *sink, cv_error *err)
{
    zip_stat_t status = {0};
    zip_file_t *member = NULL;
    if (zip_stat(archive, name, 0, &status) == 0)
        member = zip_fopen(archive, name, 0);
    if (!member)
        return cv_input_refuse(input, err, "cannot unpack %s: %s", name, zip_strerror(archive));

    bool ok = copy_member(member, name, status.size, input, sink, err);
    zip_fclose(member);
    return ok;
}

static bool extract_member(const cv_input *input, void *context, cv_sink *sink, cv_error *err)
{
    zip_t *archive = open_archive(input, err);
    if (!archive)
        return false;

    bool ok = false;
    char *name = cv_format(err, "%s.npy", input->request.key);
    if (name)
        ok = unpack(archive, name, input, sink, err);

    free(name);
    zip_discard(archive);
    return ok;
}

__attribute__((visibility("default"))) const cv_zip_functions cv_zip_functions_v1 = {
    .list = list_members,
    .extract = extract_member,
};
