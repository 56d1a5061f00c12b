/* HDF5 data that is not all there, or is in other files. */
#include "formats/hdf5_files.h"
#include "support/arrays.h"
#include "support/lab.h"

#include <sys/time.h>

/* As the dataset x, in a new file. */
static void write_numbers(const char *path, hsize_t count, const float *numbers)
{
    remove(path);
    add_dataset(path, (dataset){.name = "x", .type = H5T_NATIVE_FLOAT, .ndim = 1, .sizes = {count}, .data = numbers});
}

typedef struct {
    const char *file; /* whose x is the source */
    hsize_t start, count;
} mapping;

/* As x, of `size` numbers. The mappings finish with one of zeros. */
static void write_virtual(const char *path, hsize_t size, const mapping *mappings)
{
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t target = H5Screate_simple(1, &size, NULL);
    for (const mapping *m = mappings; m->file; m++) {
        assert_hdf5(H5Sselect_hyperslab(target, H5S_SELECT_SET, &m->start, NULL, &m->count, NULL));
        assert_hdf5(H5Pset_virtual(creation, target, m->file, "x", H5Screate_simple(1, &m->count, NULL)));
    }
    add_dataset(path, (dataset){"x", H5T_NATIVE_FLOAT, 1, {size}, .creation = creation});
}

/* Three ways to the numbers of set/b.h5, each of which names it by a relative path. */
static void write_set(void)
{
    make_folder("set");
    write_numbers("set/a.h5", 2, (float[]){1, 2});
    write_numbers("set/b.h5", 2, (float[]){3, 4});
    write_virtual("set/virtual.h5", 4, (mapping[]){{"a.h5", 0, 2}, {"b.h5", 2, 2}, {0}});
    write_virtual("nested.h5", 4, (mapping[]){{"set/virtual.h5", 0, 4}, {0}});

    hid_t file = open_or_create("set/link.h5");
    assert_hdf5(H5Lcreate_external("b.h5", "x", file, "x", H5P_DEFAULT, H5P_DEFAULT));
    assert_hdf5(H5Fclose(file));
}

static const struct {
    const char *name; /* the path */
    const char *want;
} ways[] = {
    {.name = "set/virtual.h5", .want = "(4) 1 2 3 4"},
    {.name = "nested.h5", .want = "(4) 1 2 3 4"},
    {.name = "set/link.h5", .want = "(2) 3 4"},
};

TEST_NAMED_CASES(a_source_that_is_cut_or_empty_or_lost_is_named, ways)
{
    write_set();
    ck_assert_str_eq(array_text(given.name, NULL), given.want);
    ck_assert_str_eq(array_warning(given.name, NULL), "");

    cut_file("set/b.h5", 4);
    assert_contains(array_refusal(given.name, NULL), "b.h5");

    ck_assert_int_eq(remove("set/b.h5"), 0);
    assert_contains(array_refusal(given.name, NULL), "b.h5");

    assert_hdf5(H5Fclose(open_or_create("set/b.h5")));
    assert_contains(array_refusal(given.name, NULL), "b.h5");
}

TEST(a_source_that_is_too_small_is_named)
{
    write_set();

    write_numbers("set/b.h5", 1, (float[]){3});

    assert_contains(array_refusal("set/virtual.h5", NULL), "set/b.h5: 'x' has 1 elements where 2 are mapped");
}

TEST(a_gap_among_numbered_sources_is_named)
{
    write_numbers("0.h5", 1, (float[]){1});
    write_numbers("1.h5", 1, (float[]){2});
    write_numbers("2.h5", 1, (float[]){3});
    const hsize_t zero = 0, one = 1, unlimited = H5S_UNLIMITED;
    hid_t target = H5Screate_simple(1, &zero, &unlimited);
    assert_hdf5(H5Sselect_hyperslab(target, H5S_SELECT_SET, &zero, &one, &unlimited, &one));
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_hdf5(H5Pset_virtual(creation, target, "%b.h5", "x", H5Screate_simple(1, &one, NULL)));
    hid_t file = open_or_create("all.h5");
    assert_hdf5(H5Dclose(H5Dcreate2(file, "x", H5T_NATIVE_FLOAT, target, H5P_DEFAULT, creation, H5P_DEFAULT)));
    assert_hdf5(H5Fclose(file));
    ck_assert_str_eq(array_text("all.h5", NULL), "(3) 1 2 3");

    ck_assert_int_eq(remove("1.h5"), 0);

    assert_contains(array_refusal("all.h5", NULL), "its source 1.h5 is not there");
}

TEST(a_virtual_dataset_that_is_its_own_source_is_refused)
{
    write_virtual("a.h5", 2, (mapping[]){{"b.h5", 0, 2}, {0}});
    write_virtual("b.h5", 2, (mapping[]){{"a.h5", 0, 2}, {0}});

    assert_contains(array_refusal("a.h5", NULL), "in a circle");
}

TEST(a_part_with_no_source_draws_a_warning_even_if_another_has_two)
{
    write_set();

    write_virtual("set/gap.h5", 4, (mapping[]){{"a.h5", 0, 2}, {"b.h5", 0, 2}, {0}});

    assert_contains(array_warning("set/gap.h5", NULL), "have no source");
}

TEST(a_broken_link_does_not_leave_another_array_as_the_only_one)
{
    write_numbers("a.h5", 1, (float[]){1});
    hid_t file = open_or_create("a.h5");
    assert_hdf5(H5Lcreate_soft("/gone", file, "iq", H5P_DEFAULT, H5P_DEFAULT));
    assert_hdf5(H5Fclose(file));

    assert_contains(array_refusal("a.h5", NULL), "it has: /iq, /x");
    assert_contains(array_refusal("a.h5", "key: iq"), "'iq' is a link to '/gone'");
}

TEST(external_storage_is_found_beside_its_file_and_must_be_whole)
{
    make_folder("set");
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    assert_hdf5(H5Pset_external(creation, "x.raw", 1, H5F_UNLIMITED));
    add_dataset("set/a.h5", (dataset){"x", H5T_NATIVE_UINT8, 1, {2}, .creation = creation});
    write_file("set/x.raw", "-\1\2");
    ck_assert_str_eq(array_text("set/a.h5", NULL), "(2) 1 2");

    cut_file("set/x.raw", 1);
    assert_contains(array_refusal("set/a.h5", NULL), "set/x.raw, which is cut short");

    ck_assert_int_eq(remove("set/x.raw"), 0);
    assert_contains(array_refusal("set/a.h5", NULL), "x.raw, which cannot be read");
}

enum { TOO_MANY_TO_HOLD = 1 << 17 };

/* Each version has a time of its own. */
static void write_large_source(float first)
{
    float *numbers = scratch(TOO_MANY_TO_HOLD * sizeof(float));
    numbers[0] = first;
    write_numbers("source.h5", TOO_MANY_TO_HOLD, numbers);
    ck_assert_int_eq(utimes("source.h5", (struct timeval[]){{(time_t)first}, {(time_t)first}}), 0);
}

static float first_of(cv_array *array)
{
    cv_error err = {0};
    float first;
    assert_ok(cv_array_read(array, 0, 1, &first, &err), err);
    return first;
}

TEST(a_source_that_changes_under_a_reader_is_named)
{
    write_large_source(1);
    write_virtual("a.h5", TOO_MANY_TO_HOLD, (mapping[]){{"source.h5", 0, TOO_MANY_TO_HOLD}, {0}});
    cv_array *array = open_array("a.h5", NULL, CV_READ_IN_ORDER);

    write_large_source(2);

    cv_error err = {0};
    first_of(array);
    ck_assert(!cv_array_check(array, &err));
    assert_contains(err.message, "source.h5 has changed");
    cv_array_close(array);
}

TEST(a_source_that_has_changed_makes_a_new_version_and_a_new_copy)
{
    write_large_source(1);
    write_virtual("a.h5", TOO_MANY_TO_HOLD, (mapping[]){{"source.h5", 0, TOO_MANY_TO_HOLD}, {0}});
    cv_array *cached = open_array("a.h5", NULL, CV_READ_SCATTERED);
    cv_array *direct = open_array("a.h5", NULL, CV_READ_IN_ORDER);
    ck_assert_uint_eq(direct->version, cached->version);
    cv_array_close(direct);

    write_large_source(2);
    cv_array *changed = open_array("a.h5", NULL, CV_READ_SCATTERED);

    ck_assert_uint_ne(changed->version, cached->version);
    assert_near(first_of(changed), 2, 0);
    ck_assert_int_eq(count_cached_copies(), 1);
    cv_array_close(cached);
    cv_array_close(changed);
}

TEST(a_file_that_is_open_for_writing_is_refused)
{
    write_numbers("a.h5", 1, (float[]){1});

    hid_t writer = open_or_create("a.h5");
    assert_contains(array_refusal("a.h5", NULL), "a.h5 is still being written");

    assert_hdf5(H5Fclose(writer));
    ck_assert_str_eq(array_text("a.h5", NULL), "(1) 1");
}

TEST(a_file_whose_writer_lets_others_read_is_refused_too)
{
    hid_t writer = create_latest("a.h5");

    assert_hdf5(H5Fstart_swmr_write(writer));

    assert_contains(array_refusal("a.h5", NULL), "a.h5 is still being written");
    assert_hdf5(H5Fclose(writer));
}

TEST(a_dataset_that_was_never_written_draws_a_warning)
{
    write_numbers("a.h5", 2, NULL);

    assert_contains(array_warning("a.h5", NULL), "never written");
}

/* The second reader finds the copy, and does not open the dataset. */
TEST(chunks_that_were_never_written_draw_a_warning_from_the_cache_too)
{
    const hsize_t half = TOO_MANY_TO_HOLD / 2;
    add_dataset("a.h5", (dataset){"x", H5T_NATIVE_INT16, 1, {TOO_MANY_TO_HOLD}, .chunk = {half}});
    hid_t file = open_or_create("a.h5");
    hid_t x = H5Dopen2(file, "x", H5P_DEFAULT);
    hid_t first_half = H5Dget_space(x);
    assert_hdf5(H5Sselect_hyperslab(first_half, H5S_SELECT_SET, (hsize_t[]){0}, NULL, &half, NULL));
    assert_hdf5(H5Dwrite(x, H5T_NATIVE_INT16, H5S_ALL, first_half, H5P_DEFAULT, scratch(half * sizeof(int16_t))));
    assert_hdf5(H5Dclose(x));
    assert_hdf5(H5Fclose(file));
    assert_contains(array_warning("a.h5", NULL), "never written");

    cv_array *copy = open_array("a.h5", NULL, CV_READ_AT_RANDOM);

    ck_assert_int_eq(count_cached_copies(), 1);
    assert_contains(copy->traits.warning, "never written");
    ck_assert_str_eq(copy->element, "int16");
    ck_assert_int_eq(copy->traits.bits, 16);
    cv_array_close(copy);
}
