/* Which files a reader keeps open. A stream needs one at a time. Shuffled rows come from all of them in turn, and
 * opening a file costs far more than reading a row, so as many are kept as memory and descriptors allow. Any file is as
 * likely to be wanted next, so the first to be opened are simply kept for good. */
#include "data/internal.h"

#include <sys/resource.h>

enum {
    MOST_KEPT_BYTES = 256 << 20,
    MOST_KEPT_DESCRIPTORS = 1 << 14,
    BYTES_OF_BOOKKEEPING = 2 << 10,
};

/* A quarter of the limit, since a rank has a reader for training and one for validation, and other files. */
static int64_t descriptor_budget(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / 4 < MOST_KEPT_DESCRIPTORS ? (int64_t)limit.rlim_cur / 4 : MOST_KEPT_DESCRIPTORS;
}

/* Decides whether to keep the file, and counts its cost if so. Once memory is spent, only texts are still held. */
static bool make_room(cv_reader *reader, const cv_array *array)
{
    if (array->is_held) {
        int64_t floats = cv_shape_count(array->shape) * (array->is_complex ? 2 : 1);
        reader->kept_bytes += floats * (int64_t)sizeof(float) + BYTES_OF_BOOKKEEPING;
        return true;
    }

    int64_t descriptors = 1 + !array->is_direct + array->part_count; /* a library has one of its own */
    if (reader->kept_descriptors + descriptors > descriptor_budget())
        return false;
    if (array->library_bytes && reader->kept_bytes >= MOST_KEPT_BYTES)
        return false;

    reader->kept_descriptors += descriptors;
    reader->kept_bytes += array->library_bytes;
    return true;
}

cv_cutter *cv_reader_open_file(cv_reader *reader, int index, int file, cv_error *err)
{
    const cv_source *source = &reader->split->sources[index];
    cv_open_files *files = &reader->files[index];
    if (files->kept && files->kept[file])
        return files->kept[file];
    if (files->latest && files->latest_file == file)
        return files->latest;

    bool may_keep = reader->access != CV_READ_IN_ORDER && source->cut.way != CV_BY_FILE;
    if (may_keep && !files->kept)
        files->kept = cv_alloc(source->file_count, sizeof(cv_cutter *), err);
    if (may_keep && !files->kept)
        return NULL;

    cv_cutter_close(files->latest);
    files->latest = NULL;
    cv_cut cut = source->cut;
    cut.request.spares_memory = may_keep && reader->kept_bytes >= MOST_KEPT_BYTES;

    /* The survey has checked the cached copies that it needed. One that streamed the files needed fewer. */
    cut.request.trusts_cache = !source->was_streamed || reader->access == CV_READ_IN_ORDER;
    cv_cutter *c = cv_cutter_reopen(source->paths[file], &cut, reader->access, source->versions[file], err);
    if (!c)
        return NULL;

    /* The version has said so already, unless the file system keeps its times loosely. */
    bool is_alike = c->rows == source->first_rows[file + 1] - source->first_rows[file] &&
                    cv_shape_equal(c->shape, source->shape) && c->is_complex == source->is_complex;
    if (!is_alike) {
        cv_refuse(err, CV_CHANGED, source->paths[file]);
        cv_cutter_close(c);
        return NULL;
    }

    if (may_keep && make_room(reader, c->array)) {
        files->kept[file] = c;
    } else {
        files->latest = c;
        files->latest_file = file;
    }
    return c;
}

void cv_reader_close(cv_reader *reader)
{
    for (int index = 0; index <= CV_GROUP; index++) {
        cv_open_files *files = &reader->files[index];
        for (int file = 0; files->kept && file < reader->split->sources[index].file_count; file++)
            cv_cutter_close(files->kept[file]);
        cv_cutter_close(files->latest);
        free(files->kept);
    }
}
