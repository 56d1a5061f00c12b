/* Which files stay open. A stream needs one at a time. Shuffled rows come from all of them in turn, and opening a file
 * costs far more than reading a row, so as many are retained as memory and descriptors allow. Any file is as likely to
 * be wanted next, so the first to be opened are simply retained for good. */
#include "data/split/open_files.h"

#include "base/memory.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    MOST_RETAINED_BYTES = 256 << 20,
    MOST_RETAINED_DESCRIPTORS = 1 << 14,
    BYTES_OF_BOOKKEEPING = 2 << 10,
};

/* A quarter of the limit, since a rank has a reader for training and one for validation, and other files. */
static int64_t descriptor_budget(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);

    rlim_t share = limit.rlim_cur / 4;
    return share < MOST_RETAINED_DESCRIPTORS ? (int64_t)share : MOST_RETAINED_DESCRIPTORS;
}

static bool is_memory_spent(const cv_open_files *files)
{
    return files->retained_bytes >= MOST_RETAINED_BYTES;
}

/* Decides whether to retain the file, and counts its cost if so. Once memory is spent, only texts are still held. */
static bool admit(cv_open_files *files, const cv_array *array)
{
    if (array->is_held) {
        int64_t floats = cv_shape_count(array->shape) * (array->is_complex ? 2 : 1);
        files->retained_bytes += floats * (int64_t)sizeof(float) + BYTES_OF_BOOKKEEPING;
        return true;
    }

    int64_t descriptors = 1 + array->part_count;
    if (!array->is_direct)
        descriptors++; /* a library has one of its own */
    if (files->retained_descriptors + descriptors > descriptor_budget())
        return false;

    int64_t bytes = array->library_bytes + array->piece * (int64_t)cv_array_element_bytes(array);
    if (bytes > 0 && is_memory_spent(files))
        return false;

    files->retained_descriptors += descriptors;
    files->retained_bytes += bytes;
    return true;
}

static cv_cutter *open_as_catalogued(const cv_source *source, int file, cv_access access, bool spares_memory,
                                     cv_error *err)
{
    cv_cut cut = source->cut;
    cut.request.spares_memory = spares_memory;
    cut.request.is_sole_file = source->file_count == 1;

    /* The survey has checked the cached copies that it needed. One that streamed the files needed fewer. */
    cut.request.trusts_cache = !source->was_streamed || access == CV_READ_IN_ORDER;

    const char *path = source->paths[file];
    cv_cutter *cutter = cv_cutter_reopen(path, &cut, access, source->versions[file], err);
    if (!cutter)
        return NULL;

    /* The version has shown any change already, unless the file system records its times loosely. */
    int64_t rows = source->first_rows[file + 1] - source->first_rows[file];
    cv_shape shape = source->shapes[source->shape_numbers[file]];
    bool is_alike =
        cutter->rows == rows && cv_shape_equal(cutter->shape, shape) && cutter->is_complex == source->is_complex;
    if (!is_alike) {
        cv_refuse(err, CV_CHANGED, path);
        cv_cutter_close(cutter);
        return NULL;
    }
    return cutter;
}

cv_cutter *cv_open_files_get(cv_open_files *files, const cv_source *source, int index, int file, cv_access access,
                             cv_error *err)
{
    cv_source_files *own = &files->sources[index];
    if (own->retained && own->retained[file])
        return own->retained[file];
    if (own->latest && own->latest_file == file)
        return own->latest;

    bool is_read_once_an_epoch = source->cut.way == CV_BY_FILE && source->pairing == CV_PAIRED_BY_ROW;
    bool may_retain = access != CV_READ_IN_ORDER && !is_read_once_an_epoch;
    if (may_retain && !own->retained) {
        own->retained = cv_alloc(source->file_count, sizeof(cv_cutter *), err);
        if (!own->retained)
            return NULL;
        own->file_count = source->file_count;
    }

    cv_cutter_close(own->latest);
    own->latest = NULL;
    bool spares_memory = may_retain && is_memory_spent(files);
    cv_cutter *cutter = open_as_catalogued(source, file, access, spares_memory, err);
    if (!cutter)
        return NULL;

    if (may_retain && admit(files, cutter->array)) {
        own->retained[file] = cutter;
    } else {
        own->latest = cutter;
        own->latest_file = file;
    }
    return cutter;
}

void cv_open_files_close(cv_open_files *files)
{
    for (int index = 0; index <= CV_GROUP; index++) {
        cv_source_files *own = &files->sources[index];
        for (int file = 0; file < own->file_count; file++)
            cv_cutter_close(own->retained[file]);
        cv_cutter_close(own->latest);
        free(own->retained);
    }
}
