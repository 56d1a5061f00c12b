/* The formats that libraries read: HDF5, MAT, npz and WAV. The same libraries write the files. */
#include "support/lab.h"

#include <hdf5.h>
#include <matio.h>
#include <unistd.h>
#include <zip.h>

/* With a `chunk`, it is compressed. With no `data`, nothing is written into it. */
static void add_dataset(const char *name, hid_t type, int rank, const hsize_t *sizes, const hsize_t *chunk,
                        const void *data)
{
    hid_t file = cv_file_exists("a.h5") ? H5Fopen("a.h5", H5F_ACC_RDWR, H5P_DEFAULT)
                                        : H5Fcreate("a.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(rank, sizes, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    if (chunk)
        ck_assert(H5Pset_chunk(creation, rank, chunk) >= 0 && H5Pset_deflate(creation, 1) >= 0);
    hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    ck_assert(dataset >= 0 && (!data || H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0));
    ck_assert(H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0);
}

static void cut_short(const char *path, int bytes)
{
    size_t size;
    read_file(path, &size);
    ck_assert_int_eq(truncate(path, (off_t)size - bytes), 0);
}

TEST(hdf5_pairs_are_complex_in_either_order_and_keys_are_listed)
{
    hid_t pair = H5Tcreate(H5T_COMPOUND, 4);
    H5Tinsert(pair, "im", 0, H5T_NATIVE_INT16);
    H5Tinsert(pair, "re", 2, H5T_NATIVE_INT16);
    add_dataset("iq", pair, 1, (hsize_t[]){2}, NULL, (int16_t[]){1, 2, -3, 4});
    ck_assert_str_eq(converted("a.h5"), "(2) 2+1i 4-3i");
    add_dataset("large", H5T_NATIVE_DOUBLE, 1, (hsize_t[]){1}, NULL, &(double){1e300});
    add_dataset("hollow", H5T_NATIVE_FLOAT, 2, (hsize_t[]){100000, 100000}, (hsize_t[]){10, 10}, NULL);
    assert_contains(refusal("convert a.h5 b.npy"), "it has: /hollow, /iq, /large");
    assert_contains(refusal("convert a.h5 b.npy key=large"), "too large for float32");
    assert_contains(refusal("convert a.h5 b.npy key=hollow"), "claims far more than the file holds");
    cut_short("a.h5", 9);
    assert_contains(refusal("convert a.h5 b.npy key=iq"), "a.h5: the file is cut short");
}

enum { ROWS = 700, LENGTH = 256, FLOATS = ROWS * LENGTH * 2 };

static float *write_bursts(void)
{
    float *x = scratch(FLOATS * sizeof(float));
    uint8_t *labels = scratch(ROWS);
    for (int k = 0; k < FLOATS; k++)
        x[k] = (float)draw_between(-99, 99);
    for (int k = 0; k < ROWS; k++)
        labels[k] = k % 3;
    write_npy("x.npy", "<c8", "(700, 256)", x, FLOATS * sizeof(float));
    write_npy("y.npy", "|u1", "(700,)", labels, ROWS);
    write_file("spec.yaml", "{data: {train: {x: x.npy, y: y.npy}}, loss: cross_entropy, model: {layers: [{type: "
                            "linear, out_features: 3}, abs]}}");
    return x;
}

static void assert_trains_as_npy(const char *split, const char *sharding)
{
    run("fit spec.yaml --out npy-%s data.sharding=%s", sharding, sharding);
    run("fit spec.yaml --out %s --ranks 2 'data.train=%s' data.sharding=%s", sharding, split, sharding);
    ck_assert_str_eq(summary_field(sharding, "digest"), summary_field(text_of("npy-%s", sharding), "digest"));
}

TEST(compressed_hdf5_streams_without_the_cache_and_shuffles_through_it)
{
    uint8_t one_hot[ROWS][3] = {0};
    for (int k = 0; k < ROWS; k++)
        one_hot[k][k % 3] = 1;
    add_dataset("X", H5T_NATIVE_FLOAT, 3, (hsize_t[]){ROWS, LENGTH, 2}, (hsize_t[]){33, 50, 1}, write_bursts());
    add_dataset("Y", H5T_NATIVE_UINT8, 2, (hsize_t[]){ROWS, 3}, NULL, one_hot);
    const char *split = "{files: a.h5, x: {key: X, complex_axis: 2}, y: Y}";
    assert_trains_as_npy(split, "by_file");
    ck_assert(!cv_file_exists("cache"));
    assert_trains_as_npy(split, "global");
    ck_assert_str_eq(finish(start("find cache/*/ -type f | wc -l")).out, "1\n");
    assert_contains(run("inspect a.h5").out,
                    "x: {files: a.h5, key: /X, complex_axis: 2}\n    y: {files: a.h5, key: /Y}");
}

static const struct {
    const char *first, *second; /* the members' names, in the order of the file */
    size_t size;
    int real_part;
} pairs[] = {{"r", "i", 8, 0}, {"im", "re", 8, 1}, {"real", "imag", 12, 0}};

/* The first is read without the library, and the others must not be. */
TEST_EACH(uncompressed_hdf5_pairs_are_shuffled_in_place, CV_COUNT(pairs))
{
    const float *x = write_bursts();
    size_t stride = pairs[i].size / sizeof(float);
    float *stored_pairs = scratch(FLOATS / 2 * pairs[i].size);
    for (size_t k = 0; k < FLOATS; k++)
        stored_pairs[k / 2 * stride + (k % 2 ^ pairs[i].real_part)] = x[k];
    hid_t pair = H5Tcreate(H5T_COMPOUND, pairs[i].size);
    H5Tinsert(pair, pairs[i].first, 0, H5T_NATIVE_FLOAT);
    H5Tinsert(pair, pairs[i].second, sizeof(float), H5T_NATIVE_FLOAT);
    add_dataset("X", pair, 2, (hsize_t[]){ROWS, LENGTH}, NULL, stored_pairs);

    assert_trains_as_npy("{x: a.h5, y: y.npy}", "global");

    ck_assert(!cv_file_exists("cache"));
}

TEST(an_hdf5_link_is_read_from_the_file_that_it_leads_to)
{
    const float *x = write_bursts();
    add_dataset("X", H5T_NATIVE_FLOAT, 3, (hsize_t[]){ROWS, LENGTH, 2}, NULL, x);
    ck_assert_int_eq(rename("a.h5", "target.h5"), 0);
    add_dataset("zeros", H5T_NATIVE_FLOAT, 1, (hsize_t[]){FLOATS + 4096}, NULL,
                scratch((FLOATS + 4096) * sizeof(float)));
    hid_t file = H5Fopen("a.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    ck_assert(H5Lcreate_external("target.h5", "X", file, "X", H5P_DEFAULT, H5P_DEFAULT) >= 0 && H5Fclose(file) >= 0);

    assert_trains_as_npy("{x: {files: a.h5, key: X, complex_axis: 2}, y: y.npy}", "global");
}

/* Big-endian numbers are left to the library, which reads zeros beyond the end of a file. */
TEST(an_hdf5_file_that_is_cut_under_a_run_is_named)
{
    add_dataset("X", H5T_IEEE_F32BE, 2, (hsize_t[]){ROWS, FLOATS / ROWS}, NULL, write_bursts());
    pid_t pid = start("exec \"$CVTRAIN\" fit spec.yaml --out a data.train.x=a.h5 trainer.max_epochs=1e9");
    wait_for_file("a/last.safetensors");

    cut_short("a.h5", FLOATS);

    outcome done = finish(pid);
    ck_assert_int_eq(done.status, 2);
    assert_contains(done.err, "a.h5 has changed");
}

static void add_variable(mat_t *file, matvar_t *variable, bool packs)
{
    ck_assert_int_eq(Mat_VarWrite(file, variable, packs ? MAT_COMPRESSION_ZLIB : MAT_COMPRESSION_NONE), 0);
    Mat_VarFree(variable);
}

/* Version 5 plain and packed, and 7.3. */
TEST_EACH(matlab_arrays_fields_and_cells_of_text_train_as_npy_does, 3)
{
    const float *x = write_bursts();
    double *re = scratch(FLOATS * sizeof(double)), *im = re + FLOATS / 2;
    for (size_t k = 0; k < FLOATS / 2; k++)
        re[k] = x[2 * k], im[k] = x[2 * k + 1];
    mat_t *file = Mat_CreateVer("a.mat", NULL, i < 2 ? MAT_FT_MAT5 : MAT_FT_MAT73);
    matvar_t *echoes = Mat_VarCreate("echoes", MAT_C_DOUBLE, MAT_T_DOUBLE, 2, (size_t[]){LENGTH, ROWS},
                                     &(mat_complex_split_t){re, im}, MAT_F_COMPLEX);
    matvar_t *record =
        Mat_VarCreate("s", MAT_C_STRUCT, MAT_T_STRUCT, 2, (size_t[]){1, 1}, (matvar_t *[]){echoes, NULL}, 0);
    add_variable(file, record, i);
    matvar_t *cells = Mat_VarCreate("labels", MAT_C_CELL, MAT_T_CELL, 2, (size_t[]){1, ROWS}, NULL, 0);
    for (int k = 0; k < ROWS; k++)
        Mat_VarSetCell(
            cells, k,
            Mat_VarCreate(NULL, MAT_C_CHAR, MAT_T_UINT16, 2, (size_t[]){1, 2}, (uint16_t[]){'c', 'a' + k % 3}, 0));
    add_variable(file, cells, i);
    Mat_Close(file);
    assert_trains_as_npy("{files: a.mat, x: {key: s.echoes, sample_axis: -1}, y: labels}", "global");
    assert_trains_as_npy("{files: a.mat, x: {key: s.echoes, sample_axis: -1}, y: labels}", "by_file");
    assert_contains(run("inspect a.mat").out, "key: s.echoes, sample_axis: -1}");
}

static void add_reals(mat_t *file, const char *name, int rank, size_t *sizes, double step, int period)
{
    double values[256];
    for (int k = 0; k < CV_COUNT(values); k++)
        values[k] = k % period == 0 ? step : 0;
    add_variable(file, Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, rank, sizes, values, 0), false);
}

TEST(the_guess_pairs_images_finds_one_hot_columns_and_names_what_it_leaves)
{
    mat_t *file = Mat_CreateVer("a.mat", NULL, MAT_FT_MAT5);
    add_reals(file, "image", 3, (size_t[]){6, 4, 4}, 0.5, 3);
    add_reals(file, "mask", 3, (size_t[]){6, 4, 4}, 1, 2);
    add_reals(file, "kspace", 3, (size_t[]){6, 4, 4}, 0.5, 5);
    add_reals(file, "rate", 2, (size_t[]){1, 1}, 1e6, 1);
    Mat_Close(file);
    assert_contains(
        run("inspect a.mat").out,
        "x: {files: a.mat, key: \"kspace\"}\n    y: {files: a.mat, key: \"image\"}\n    # not used: \"mask\"\n");
    file = Mat_CreateVer("b.mat", NULL, MAT_FT_MAT5);
    add_reals(file, "echo", 2, (size_t[]){8, 10}, 0.5, 3);
    add_reals(file, "t", 2, (size_t[]){3, 10}, 1, 3);
    Mat_Close(file);
    assert_contains(run("init b.mat").out, "key: \"t\", sample_axis: -1}");
    assert_contains(run("init b.mat").out, "out_features: 3}");
    file = Mat_CreateVer("c.mat", NULL, MAT_FT_MAT5);
    add_reals(file, "labels", 2, (size_t[]){1, 10}, 1, 3);
    Mat_Close(file);
    assert_contains(refusal("init c.mat"), "no array that could be samples");
}

TEST_EACH(a_cut_or_inconsistent_mat_file_is_refused, 3)
{
    size_t size;
    mat_t *file = Mat_CreateVer("a.mat", NULL, i ? MAT_FT_MAT5 : MAT_FT_MAT4);
    add_variable(file, Mat_VarCreate("a", MAT_C_DOUBLE, MAT_T_DOUBLE, 2, (size_t[]){2, 2}, (double[]){1, 2, 3, 4}, 0),
                 i == 2);
    Mat_Close(file);
    ck_assert_str_eq(converted("a.mat"), "(2, 2) 1 3 2 4");
    char *bytes = (char *)read_file("a.mat", &size);
    write_bytes("cut.mat", bytes, size - 3);
    assert_contains(refusal("convert cut.mat b.npy"), "cut.mat: the MAT file is cut short");
    bytes[i == 0 ? 4 : i == 1 ? 160 : size - 1]++; /* the first size, or zlib's sum */
    write_bytes("odd.mat", bytes, size);
    assert_contains(refusal("convert odd.mat b.npy"), "damaged");
}

TEST(an_npz_member_is_checked_against_its_crc)
{
    size_t size;
    write_reals("m.npy", "(2,)", 5, 6);
    zip_t *archive = zip_open("a.npz", ZIP_CREATE, NULL);
    ck_assert_ptr_nonnull(archive);
    zip_source_t *source = zip_source_file(archive, "m.npy", 0, 0);
    ck_assert_ptr_nonnull(source);
    zip_set_file_compression(archive, zip_file_add(archive, "m.npy", source, 0), ZIP_CM_STORE, 0);
    ck_assert_int_eq(zip_close(archive), 0);
    ck_assert_str_eq(converted("a.npz"), "(2) 5 6");
    assert_contains(refusal("convert a.npz b.npy key=n"), "it has: m");
    char *bytes = (char *)read_file("a.npz", &size);
    ((char *)memmem(bytes, size, "}\n", 2))[3] ^= 1;
    write_bytes("b.npz", bytes, size);
    assert_contains(refusal("convert b.npz b.npy"), "b.npz: m.npy is damaged");
}

TEST(stereo_wav_is_iq_unscaled_and_a_cut_one_is_refused)
{
    write_bytes(
        "a.wav",
        "RIFF\x2c\0\0\0WAVEfmt \x10\0\0\0\1\0\2\0\x40\x1f\0\0\0\x7d\0\0\4\0\x10\0data\x08\0\0\0\1\0\xfe\xff\0\1\4\0",
        52);
    ck_assert_str_eq(converted("a.wav"), "(2) 1-2i 256+4i");
    cut_short("a.wav", 4);
    assert_contains(refusal("convert a.wav b.npy"), "a.wav: the WAV file is cut short");
}
