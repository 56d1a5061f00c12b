/* The HDF5 module, which also reads MAT v7.3. Each of its ways in takes the library's lock. */
#include "formats/format.h"
#include "formats/modules/hdf5/dataset.h"
#include "formats/modules/hdf5/file.h"
#include "formats/modules/hdf5/io/driver.h"
#include "formats/modules/hdf5/io/lzf.h"
#include "formats/modules/hdf5/layout.h"
#include "formats/modules/hdf5/library.h"
#include "formats/modules/hdf5/matlab.h"
#include "formats/modules/hdf5/numbers.h"
#include "formats/modules/hdf5/texts.h"

enum { OPEN_FILE_BYTES = 640 << 10 }; /* measured; most of it is the index of the library's cache */

static void enter(cv_journal *journal)
{
    *journal = (cv_journal){0};
    cv_hdf5_lock();
    cv_driver_keep_journal(journal);
}

static void leave(cv_journal *journal)
{
    cv_driver_keep_journal(NULL);
    cv_hdf5_unlock();
    cv_names_free(&journal->opened);
}

static bool list_keys(const cv_input *input, cv_names *keys, cv_error *err)
{
    hid_t file = cv_hdf5_file_open(cv_input_path(input).text, input->path, err);
    if (file < 0)
        return false;

    bool ok = cv_hdf5_file_list(file, cv_matlab_wrote(input), keys, err);
    if (!ok)
        cv_error_prefix(err, "%s", input->path);
    H5Fclose(file);
    return ok;
}

static bool hdf5_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    cv_journal journal;
    enter(&journal);
    bool ok = list_keys(input, keys, err);
    leave(&journal);
    return ok;
}

/* The library opens a virtual dataset's sources as it reads, and takes one that it cannot open for empty. */
static bool hdf5_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    const cv_dataset *d = (const cv_dataset *)self;
    cv_journal journal;
    enter(&journal);

    cv_lzf_allow_any_size(d->has_resized_chunks);
    bool is_read = cv_dataset_read_numbers(d, first, count, out, err);
    bool has_obstacle = cv_driver_blame_obstacle(err);

    leave(&journal);
    return is_read && !has_obstacle;
}

static void hdf5_close(cv_array *self)
{
    cv_hdf5_lock();
    cv_dataset_close((const cv_dataset *)self);
    cv_hdf5_unlock();
}

static bool prepare(cv_dataset *d, const cv_input *input, cv_error *err)
{
    if (!cv_dataset_open(d, input, err))
        return false;
    if (d->is_matlab)
        d->base.format = "MAT v7.3";
    cv_lzf_allow_any_size(d->has_resized_chunks);

    if (d->is_matlab && cv_matlab_is_object(d->dataset))
        return cv_dataset_refuse(
            d, "is a MATLAB object, such as a string, categorical or table; save it after cellstr or double", err);
    if (cv_dataset_holds_texts(d))
        return cv_dataset_read_texts(d, err);

    if (!cv_dataset_prepare_numbers(d, err))
        return false;
    if (cv_dataset_find_layout(d, input->size, &d->layout))
        d->base.layout = &d->layout;
    return true;
}

/* Every file that the library has opened on the way, after the input itself. */
static bool add_sources(cv_dataset *d, const cv_journal *journal, cv_error *err)
{
    if (cv_driver_blame_obstacle(err))
        return false;

    for (int i = 1; i < journal->opened.count; i++)
        if (!cv_array_add_source(&d->base, journal->opened.items[i], err))
            return false;
    return true;
}

static cv_array *hdf5_open(const cv_input *input, cv_error *err)
{
    cv_dataset *d = cv_array_create(input, sizeof *d, err);
    if (!d)
        return NULL;
    d->base.read = hdf5_read;
    d->base.close = hdf5_close;
    d->base.library_bytes = OPEN_FILE_BYTES;

    cv_journal journal;
    enter(&journal);
    bool is_prepared = prepare(d, input, err) && add_sources(d, &journal, err);
    leave(&journal);

    if (!is_prepared) {
        cv_array_close(&d->base);
        return NULL;
    }
    return &d->base;
}

CV_MODULE_FORMAT = {.list = hdf5_list, .open = hdf5_open, .refuses_wrong_keys = true};
