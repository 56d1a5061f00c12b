/* Writing HDF5 files, by the library itself. */
#include "formats/hdf5_files.h"
#include "support/lab.h"

hid_t open_or_create(const char *path)
{
    if (cv_file_exists(path))
        return H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    return H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
}

hid_t create_latest(const char *path)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    assert_hdf5(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    return H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, access);
}

void add_dataset(const char *path, dataset set)
{
    hid_t creation = set.creation ? set.creation : H5Pcreate(H5P_DATASET_CREATE);
    if (set.chunk[0]) {
        assert_hdf5(H5Pset_chunk(creation, set.ndim, set.chunk));
        assert_hdf5(H5Pset_deflate(creation, 1));
    }

    hid_t file = open_or_create(path);
    hid_t space = H5Screate_simple(set.ndim, set.sizes, NULL);
    hid_t made = H5Dcreate2(file, set.name, set.type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_hdf5(made);
    if (set.data)
        assert_hdf5(H5Dwrite(made, set.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, set.data));

    assert_hdf5(H5Dclose(made));
    assert_hdf5(H5Fclose(file));
}

void add_attribute(const char *path, const char *owner, dataset set)
{
    hid_t file = open_or_create(path);
    hid_t space = H5Screate_simple(set.ndim, set.sizes, NULL);
    hid_t object = H5Oopen(file, owner, H5P_DEFAULT);
    hid_t made = H5Acreate2(object, set.name, set.type, space, H5P_DEFAULT, H5P_DEFAULT);
    assert_hdf5(H5Awrite(made, set.type, set.data));

    assert_hdf5(H5Aclose(made));
    assert_hdf5(H5Oclose(object));
    assert_hdf5(H5Fclose(file));
}
