/* HDF5 files, as the library itself writes them. */
#include "formats/bursts.h"
#include "support/lab.h"

#include <hdf5.h>

#define assert_hdf5(call) ck_assert_int_ge(call, 0)

typedef struct {
    const char *name;
    hid_t type;
    int ndim;
    hsize_t sizes[3];
    hsize_t chunk[3]; /* if it is given, the data is compressed */
    const void *data; /* if it is not, nothing is written */
} dataset;

static hid_t open_or_create(const char *path)
{
    if (cv_file_exists(path))
        return H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
    return H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
}

static void add_dataset(const char *path, dataset set)
{
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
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

/* A compound of `bytes` in all, which begins with two members of one type. */
static hid_t pair_type(const char *first, const char *second, hid_t member, size_t bytes)
{
    hid_t pair = H5Tcreate(H5T_COMPOUND, bytes);
    assert_hdf5(H5Tinsert(pair, first, 0, member));
    assert_hdf5(H5Tinsert(pair, second, H5Tget_size(member), member));
    return pair;
}

static void add_iq(void)
{
    hid_t pair = pair_type("im", "re", H5T_NATIVE_INT16, 2 * sizeof(int16_t));
    const int16_t numbers[] = {1, 2, -3, 4};
    add_dataset("a.h5", (dataset){.name = "iq", .type = pair, .ndim = 1, .sizes = {2}, .data = numbers});
}

TEST(a_pair_is_complex_even_with_its_imaginary_part_first)
{
    add_iq();

    ck_assert_str_eq(converted("a.h5"), "(2) 2+1i 4-3i");
}

TEST(what_cannot_be_read_is_refused_with_its_cause)
{
    const double huge = 1e300;
    dataset large = {.name = "large", .type = H5T_NATIVE_DOUBLE, .ndim = 1, .sizes = {1}, .data = &huge};
    dataset hollow = {
        .name = "hollow",
        .type = H5T_NATIVE_FLOAT,
        .ndim = 2,
        .sizes = {100000, 100000},
        .chunk = {10, 10},
    };
    add_iq();
    add_dataset("a.h5", large);
    add_dataset("a.h5", hollow);

    assert_contains(refusal("convert a.h5 b.npy"), "it has: /hollow, /iq, /large");
    assert_contains(refusal("convert a.h5 b.npy key=large"), "too large for float32");
    assert_contains(refusal("convert a.h5 b.npy key=hollow"), "claims far more than the file holds");

    cut_file("a.h5", 9);
    assert_contains(refusal("convert a.h5 b.npy key=iq"), "a.h5: the file is cut short");
}

/* As X, with the two parts along a last axis. */
static dataset bursts_as_floats(void)
{
    return (dataset){
        .name = "X",
        .type = H5T_NATIVE_FLOAT,
        .ndim = 3,
        .sizes = {BURSTS, BURST_LENGTH, 2},
        .data = write_bursts(),
    };
}

static void write_compressed_bursts(void)
{
    dataset x = bursts_as_floats();
    memcpy(x.chunk, (hsize_t[]){33, 50, 1}, sizeof x.chunk);
    add_dataset("a.h5", x);

    uint8_t one_hot[BURSTS][BURST_CLASSES] = {0};
    for (int burst = 0; burst < BURSTS; burst++)
        one_hot[burst][burst % BURST_CLASSES] = 1;
    dataset y = {.name = "Y", .type = H5T_NATIVE_UINT8, .ndim = 2, .sizes = {BURSTS, BURST_CLASSES}, .data = one_hot};
    add_dataset("a.h5", y);
}

#define COMPRESSED_SPLIT "{files: a.h5, x: {key: X, complex_axis: 2}, y: Y}"

TEST(compressed_data_streams_without_the_cache)
{
    write_compressed_bursts();

    assert_trains_as_npy(COMPRESSED_SPLIT, "by_file");

    ck_assert(!cv_file_exists("cache"));
}

TEST(compressed_data_is_shuffled_through_the_cache)
{
    write_compressed_bursts();

    assert_trains_as_npy(COMPRESSED_SPLIT, "global");

    ck_assert_int_eq(count_cached_copies(), 1);
}

TEST(inspect_suggests_the_complex_axis_and_the_labels)
{
    write_compressed_bursts();

    assert_contains(run("inspect a.h5").out, "x: {files: a.h5, key: /X, complex_axis: 2}\n"
                                             "    y: {files: a.h5, key: /Y}");
}

/* The first is read without the library, and the others must not be. */
static const struct {
    const char *name;
    const char *first, *second; /* the members' names, in the order of the file */
    size_t floats;
    int real_at, imaginary_at;
} pairs[] = {
    {.name = "as in memory", .first = "r", .second = "i", .floats = 2, .real_at = 0, .imaginary_at = 1},
    {.name = "swapped", .first = "im", .second = "re", .floats = 2, .real_at = 1, .imaginary_at = 0},
    {.name = "padded", .first = "real", .second = "imag", .floats = 3, .real_at = 0, .imaginary_at = 1},
};

TEST_NAMED_CASES(uncompressed_pairs_are_shuffled_in_place, pairs)
{
    const float *x = write_bursts();
    size_t pair_bytes = given.floats * sizeof(float);
    float *data = scratch(BURST_NUMBERS * pair_bytes);
    for (size_t k = 0; k < BURST_NUMBERS; k++) {
        data[k * given.floats + given.real_at] = x[2 * k];
        data[k * given.floats + given.imaginary_at] = x[2 * k + 1];
    }
    hid_t pair = pair_type(given.first, given.second, H5T_NATIVE_FLOAT, pair_bytes);
    add_dataset("a.h5", (dataset){.name = "X", .type = pair, .ndim = 2, .sizes = {BURSTS, BURST_LENGTH}, .data = data});

    assert_trains_as_npy("{x: a.h5, y: y.npy}", "global");

    ck_assert(!cv_file_exists("cache"));
}

/* The linking file has zeros at the offset where the target has the data. */
TEST(a_link_is_read_from_the_file_that_it_leads_to)
{
    enum { ZEROS = BURST_FLOATS + 4096 };
    const float *zeros = scratch(ZEROS * sizeof(float));
    add_dataset("target.h5", bursts_as_floats());
    add_dataset("a.h5", (dataset){.name = "Z", .type = H5T_NATIVE_FLOAT, .ndim = 1, .sizes = {ZEROS}, .data = zeros});

    hid_t file = open_or_create("a.h5");
    assert_hdf5(H5Lcreate_external("target.h5", "X", file, "X", H5P_DEFAULT, H5P_DEFAULT));
    assert_hdf5(H5Fclose(file));

    assert_trains_as_npy("{x: {files: a.h5, key: X, complex_axis: 2}, y: y.npy}", "global");
}

/* Big-endian numbers are left to the library, which reads zeros beyond the end of a file. */
TEST(a_file_that_is_cut_under_a_run_is_named)
{
    dataset x = {
        .name = "X",
        .type = H5T_IEEE_F32BE,
        .ndim = 2,
        .sizes = {BURSTS, BURST_FLOATS / BURSTS},
        .data = write_bursts(),
    };
    add_dataset("a.h5", x);
    pid_t pid = start("exec \"$CVTRAIN\" fit spec.yaml --out a data.train.x=a.h5 trainer.max_epochs=1e9");
    wait_for_file("a/last.safetensors");

    cut_file("a.h5", BURST_FLOATS * sizeof(float) / 4);
    outcome done = finish(pid);

    assert_status(done, 2);
    assert_contains(done.err, "a.h5 has changed");
}
