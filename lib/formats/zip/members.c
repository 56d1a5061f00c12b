/* The zip module: the .npy members of an archive, by libzip. */
#include "formats/format.h"

#include <zip.h>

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

static bool list_members(const cv_input *input, cv_names *keys, cv_error *err)
{
    zip_t *archive = open_archive(input, err);
    bool ok = archive != NULL;
    for (zip_int64_t i = 0; ok && i < zip_get_num_entries(archive, 0); i++) {
        const char *name = zip_get_name(archive, i, 0);
        if (name && cv_ends_with(name, "/data.pkl"))
            ok = cv_input_refuse(
                input, err, "a PyTorch pickle is never read, since it can run code; save the arrays with numpy.savez");
        if (name && cv_ends_with(name, ".npy"))
            ok = cv_names_add(keys, name, strlen(name) - strlen(".npy"), err) >= 0;
    }
    if (archive)
        zip_discard(archive);
    return ok;
}

static bool extract_member(const cv_input *input, void *context, cv_sink *sink, cv_error *err)
{
    char *name = cv_format(err, "%s.npy", input->request.key), piece[1 << 16];
    zip_t *archive = name ? open_archive(input, err) : NULL;
    zip_stat_t status = {0};
    zip_file_t *member = archive && zip_stat(archive, name, 0, &status) == 0 ? zip_fopen(archive, name, 0) : NULL;
    if (archive && !member)
        cv_input_refuse(input, err, "cannot unpack %s: %s", name, zip_strerror(archive));
    bool ok = member != NULL;
    for (zip_int64_t done = 0, got = 1; ok && got > 0; done += got) {
        got = zip_fread(member, piece, sizeof piece);
        if (got < 0 || (zip_uint64_t)(done + got) > status.size)
            ok = cv_input_refuse(input, err, "%s is damaged: %s", name,
                                 got < 0 ? zip_file_strerror(member) : "it is longer than it claims");
        else
            ok = sink->write(sink, piece, got, (double)done / (double)status.size, err);
    }
    if (member)
        zip_fclose(member);
    if (archive)
        zip_discard(archive);
    free(name);
    return ok;
}

__attribute__((visibility("default"))) const cv_zip_functions cv_zip_functions_v1 = {list_members, extract_member};
