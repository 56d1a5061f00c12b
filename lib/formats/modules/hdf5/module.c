/* The HDF5 module, which also reads MAT v7.3. Each of its ways in takes the library's lock. */
#include "formats/format.h"
#include "formats/modules/hdf5/dataset.h"
#include "formats/modules/hdf5/file.h"
#include "formats/modules/hdf5/layout.h"
#include "formats/modules/hdf5/library.h"
#include "formats/modules/hdf5/matlab.h"
#include "formats/modules/hdf5/numbers.h"
#include "formats/modules/hdf5/texts.h"

enum { OPEN_FILE_BYTES = 640 << 10 }; /* measured; most of it is the index of the library's cache */

static bool hdf5_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    cv_hdf5_lock();
    bool ok = cv_hdf5_file_list(input, keys, err);
    cv_hdf5_unlock();
    return ok;
}

static bool hdf5_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    cv_hdf5_lock();
    bool ok = cv_dataset_read_numbers((const cv_dataset *)self, first, count, out, err);
    cv_hdf5_unlock();
    return ok;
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

static cv_array *hdf5_open(const cv_input *input, cv_error *err)
{
    cv_dataset *d = cv_array_create(input, sizeof *d, err);
    if (!d)
        return NULL;
    d->base.read = hdf5_read;
    d->base.close = hdf5_close;
    d->base.library_bytes = OPEN_FILE_BYTES;

    cv_hdf5_lock();
    bool is_prepared = prepare(d, input, err);
    cv_hdf5_unlock();

    if (!is_prepared) {
        cv_array_close(&d->base);
        return NULL;
    }
    return &d->base;
}

CV_MODULE_FORMAT = {.list = hdf5_list, .open = hdf5_open};
