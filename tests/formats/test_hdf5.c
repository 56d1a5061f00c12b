/* HDF5 files, as the library itself writes them. */
#include "formats/bursts.h"
#include "formats/hdf5_files.h"
#include "support/arrays.h"
#include "support/lab.h"

#include <lzf.h>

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

TEST(i_and_q_are_complex)
{
    hid_t pair = pair_type("Q", "i", H5T_NATIVE_INT8, 2);
    add_dataset("a.h5", (dataset){.name = "x", .type = pair, .ndim = 1, .sizes = {2}, .data = "\1\2\3\4"});

    ck_assert_str_eq(array_text("a.h5", NULL), "(2) 2+1i 4+3i");
}

static hid_t string_type(size_t size)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    assert_hdf5(H5Tset_size(type, size));
    return type;
}

static void add_table(void)
{
    typedef struct {
        double snr;
        int8_t iq[2][2];
        const char *mode;
    } row;
    const row rows[] = {{1.5, {{1, 2}, {3, 4}}, "am"}, {2.5, {{5, 6}, {7, 8}}, "fm"}};

    hid_t burst = H5Tarray_create2(pair_type("r", "i", H5T_NATIVE_INT8, 2), 1, (hsize_t[]){2});
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(row));
    assert_hdf5(H5Tinsert(type, "snr", offsetof(row, snr), H5T_NATIVE_DOUBLE));
    assert_hdf5(H5Tinsert(type, "iq", offsetof(row, iq), burst));
    assert_hdf5(H5Tinsert(type, "mode", offsetof(row, mode), string_type(H5T_VARIABLE)));
    add_dataset("a.h5", (dataset){.name = "table", .type = type, .ndim = 1, .sizes = {2}, .data = rows});
}

TEST(each_field_of_a_table_is_an_array)
{
    add_table();

    ck_assert_str_eq(array_text("a.h5", "key: table.snr"), "(2) 1.5 2.5");
    ck_assert_str_eq(array_text("a.h5", "key: table/iq"), "(2, 2) 1+2i 3+4i 5+6i 7+8i");
    ck_assert_str_eq(array_text("a.h5", "key: table.mode"), "(2) am fm");
    assert_contains(array_refusal("a.h5", "key: table"), "it has: /table.snr, /table.iq, /table.mode");
}

TEST(an_attribute_is_an_array)
{
    add_iq();
    add_table();
    hid_t pair = pair_type("r", "i", H5T_NATIVE_INT8, 2);
    add_attribute("a.h5", "/", (dataset){.name = "max", .type = H5T_NATIVE_DOUBLE, .data = &(double){0.25}});
    add_attribute("a.h5", "/", (dataset){.name = "site", .type = string_type(4), .data = "lab"});
    add_attribute("a.h5", "iq", (dataset){.name = "gain", .type = pair, .ndim = 1, .sizes = {2}, .data = "\1\2\3\4"});

    ck_assert_str_eq(array_text("a.h5", "attribute: max"), "() 0.25");
    ck_assert_str_eq(array_text("a.h5", "attribute: site"), "() lab");
    ck_assert_str_eq(array_text("a.h5", "key: iq, attribute: gain"), "(2) 1+2i 3+4i");
    assert_contains(array_refusal("a.h5", "attribute: gain"), "no attribute 'gain'; it has: max, site");
}

TEST(attributes_that_change_what_values_mean_draw_a_warning)
{
    add_iq();
    add_attribute("a.h5", "iq", (dataset){.name = "scale_factor", .type = H5T_NATIVE_FLOAT, .data = &(float){0.5f}});
    add_attribute("a.h5", "iq", (dataset){.name = "add_offset", .type = H5T_NATIVE_FLOAT, .data = &(float){0}});
    add_attribute("a.h5", "iq", (dataset){.name = "_FillValue", .type = H5T_NATIVE_INT, .data = &(int){-3}});

    const char *warning = array_warning("a.h5", NULL);

    ck_assert_str_eq(array_text("a.h5", NULL), "(2) 2+1i 4-3i");
    assert_contains(warning, "scale_factor");
    assert_contains(warning, "_FillValue");
    assert_lacks(warning, "add_offset");
}

/* The library exports its checksum, though no header declares it. */
uint32_t H5_checksum_lookup3(const void *data, size_t size, uint32_t seed);

/* a.h5, with a complex dataset whose type is marked as a later library marks it. */
static void write_type_of_version(int version)
{
    hid_t file = create_latest("a.h5");
    hid_t pair = pair_type("r", "i", H5T_NATIVE_INT8, 2);
    hid_t made = H5Dcreate2(file, "iq", pair, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_hdf5(H5Dwrite(made, pair, H5S_ALL, H5S_ALL, H5P_DEFAULT, "\1\2"));
    assert_hdf5(H5Dclose(made));
    assert_hdf5(H5Fclose(file));

    size_t size;
    char *bytes = (char *)read_file("a.h5", &size);
    char *after_mark = memmem(bytes, size, "\2\0\0\2\0\0\0r", 8);
    ck_assert_ptr_nonnull(after_mark);
    char *header = after_mark;
    while (memcmp(header, "OHDR", 4) != 0)
        header--;

    /* The header ends with its checksum. */
    size_t length = after_mark - header;
    while (memcmp(header + length, &(uint32_t){H5_checksum_lookup3(header, length, 0)}, 4) != 0)
        length++;
    after_mark[-1] = (char)(version << 4 | H5T_COMPOUND);
    memcpy(header + length, &(uint32_t){H5_checksum_lookup3(header, length, 0)}, 4);
    write_bytes("a.h5", bytes, size);
}

static const int later_versions[] = {4, 5};

TEST_CASES(complex_numbers_that_a_later_library_wrote_are_read, later_versions)
{
    write_type_of_version(given);

    ck_assert_str_eq(array_text("a.h5", NULL), "() 1+2i");
}

TEST(a_damaged_header_is_not_given_a_new_checksum)
{
    write_type_of_version(5);

    replace_in_file("a.h5", "V\2", "F\2");

    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); /* libhdf5 keeps a header that fails */
    assert_contains(refusal("convert a.h5 out.npy"), "checksum");
}

TEST(a_type_that_is_too_new_is_refused_with_the_cure)
{
    write_type_of_version(7);

    assert_contains(array_refusal("a.h5", NULL), "without libver='latest'");
}

static size_t pack_by_lzf(unsigned flags, size_t count, const unsigned parameters[], size_t size, size_t *room,
                          void **chunk)
{
    char *packed = scratch(size);
    size_t packed_size = lzf_compress(*chunk, size, packed, size);
    memcpy(*chunk, packed, packed_size);
    return packed_size;
}

/* As h5py does, it gives the size of a chunk in memory as a parameter. */
static void add_lzf(hid_t creation, unsigned chunk_bytes)
{
    enum { LZF = 32000 };
    H5Z_class2_t filter = {.version = H5Z_CLASS_T_VERS, .id = LZF, .encoder_present = 1, .filter = pack_by_lzf};
    assert_hdf5(H5Zregister(&filter));
    assert_hdf5(H5Pset_filter(creation, LZF, H5Z_FLAG_OPTIONAL, 3, (unsigned[]){4, 0x105, chunk_bytes}));
}

TEST(lzf_is_read_on_strings_and_after_scaleoffset)
{
    enum { COUNT = 512 };
    const char *modes[COUNT];
    int numbers[COUNT];
    for (int k = 0; k < COUNT; k++) {
        modes[k] = k % 2 ? "fm" : "am";
        numbers[k] = 70 + k % 4;
    }
    dataset set = {.ndim = 1, .sizes = {COUNT}, .creation = H5Pcreate(H5P_DATASET_CREATE)};
    assert_hdf5(H5Pset_chunk(set.creation, 1, set.sizes));
    dataset packed = {"packed", H5T_NATIVE_INT, 1, {COUNT}, .creation = H5Pcopy(set.creation), .data = numbers};
    dataset strings = {"modes", string_type(H5T_VARIABLE), 1, {COUNT}, .creation = set.creation, .data = modes};
    assert_hdf5(H5Pset_scaleoffset(packed.creation, H5Z_SO_INT, 0));
    add_lzf(packed.creation, sizeof numbers);
    add_lzf(strings.creation, sizeof modes);
    add_dataset("a.h5", packed);
    add_dataset("a.h5", strings);

    assert_contains(array_text("a.h5", "key: packed"), "(512) 70 71 72 73 70");
    assert_contains(array_text("a.h5", "key: modes"), "(512) am fm am");
}

TEST(a_tar_of_hdf5_files_is_not_its_first_file)
{
    add_iq();

    shell("tar cf all.tar a.h5");

    assert_contains(array_refusal("all.tar", NULL), "all.tar: it is a tar archive; unpack it");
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
    memcpy(x.chunk, (hsize_t[4]){33, 50, 1}, sizeof x.chunk);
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
