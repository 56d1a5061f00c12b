/* Writing an HDF5 file. The library makes a dataset with room for all its numbers in one stretch, and they are then put
 * there without it. */
#include "formats/modules/hdf5/library.h"
#include "formats/writers/modules.h"
#include "formats/writers/plain.h"

#include <hdf5.h>

/* A complex number is the compound that h5py takes for one. */
static hid_t make_type(bool is_complex)
{
    if (!is_complex)
        return H5Tcopy(H5T_NATIVE_FLOAT);

    hid_t type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(float));
    H5Tinsert(type, "r", 0, H5T_NATIVE_FLOAT);
    H5Tinsert(type, "i", sizeof(float), H5T_NATIVE_FLOAT);
    return type;
}

static hid_t make_space(cv_shape shape)
{
    hsize_t sizes[CV_MAX_AXES];
    for (int axis = 0; axis < shape.ndim; axis++)
        sizes[axis] = shape.dim[axis];
    return H5Screate_simple(shape.ndim, sizes, NULL);
}

/* Returns where its numbers start, or HADDR_UNDEF. */
static haddr_t add_dataset(hid_t file, const cv_array_plan *plan, cv_short_text *reason)
{
    hid_t type = make_type(plan->is_complex);
    hid_t space = make_space(cv_plan_shape(plan));
    hid_t settings = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(settings, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(settings, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(settings, false); /* so that equal numbers give equal files */

    hid_t dataset = H5Dcreate2(file, plan->key, type, space, H5P_DEFAULT, settings, H5P_DEFAULT);
    haddr_t start = dataset >= 0 ? H5Dget_offset(dataset) : HADDR_UNDEF;
    *reason = cv_hdf5_reason();

    H5Dclose(dataset);
    H5Pclose(settings);
    H5Sclose(space);
    H5Tclose(type);
    return start;
}

static haddr_t make_file(const char *path, const cv_array_plan *plan, cv_short_text *reason)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* the output holds a lock already */
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    *reason = cv_hdf5_reason();
    H5Pclose(access);
    if (file < 0)
        return HADDR_UNDEF;

    haddr_t start = add_dataset(file, plan, reason);
    if (H5Fclose(file) >= 0)
        return start;
    *reason = cv_hdf5_reason();
    return HADDR_UNDEF;
}

static cv_writer *open_writer(const cv_output *file, const cv_array_plan *plan, cv_error *err)
{
    cv_short_text reason;
    cv_hdf5_lock();
    haddr_t start = make_file(file->temporary, plan, &reason);
    cv_hdf5_unlock();

    if (start == HADDR_UNDEF) {
        cv_fail(err, "cannot write %s%s", file->path, reason.text);
        return NULL;
    }
    return cv_plain_writer_open(file, plan, (cv_placing){.start = (int64_t)start, .order = CV_LAST_AXIS_FASTEST}, err);
}

CV_MODULE_WRITER = open_writer;
