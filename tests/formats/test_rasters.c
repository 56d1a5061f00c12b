/* Images whose sizes are in a text file beside them: cfl, ENVI and PolSARpro. */
#include "formats/open.h"
#include "support/arrays.h"
#include "support/lab.h"

static void write_cfl(const char *sizes)
{
    const float complex numbers[] = {1, 2, 3, 4 * I};
    write_bytes("a.cfl", numbers, sizeof numbers);
    write_file("a.hdr", text_of("# Dimensions\n"
                                "%s\n"
                                "# Command\n"
                                "ones\n",
                                sizes));
}

TEST(cfl_has_its_first_axis_fastest_and_no_trailing_ones)
{
    write_cfl("2 1 2 1 1 1 1 1 1 1 1 1 1 1 1 1 ");

    ck_assert_str_eq(converted("a.cfl"), "(2, 1, 2) 1+0i 3+0i 2+0i 0+4i");
}

TEST(a_cfl_file_shorter_than_its_header_says_is_refused)
{
    write_cfl("2000000 2000");

    assert_contains(refusal("convert a.hdr b.npy"), "a.cfl is cut short");
}

static const struct {
    const char *name; /* the interleave */
    const char *bytes, *header, *opened;
} interleaves[] = {
    {.name = "bsq", .bytes = "\1\2\3\4\5\6\7\10", .header = "a.img.hdr", .opened = "a.img"},
    {.name = "BIL", .bytes = "\1\2\5\6\3\4\7\10", .header = "a.hdr", .opened = "a.img"},
    {.name = "bip", .bytes = "\1\5\2\6\3\7\4\10", .header = "a.hdr", .opened = "a.hdr"},
};

TEST_NAMED_CASES(envi_is_bands_lines_samples_whatever_its_interleave, interleaves)
{
    write_file("a.img", text_of("--%s", given.bytes));
    write_file(given.header, text_of("ENVI\r\n"
                                     "description = {\r\n"
                                     "lines = 9}\r\n"
                                     "samples = 2\r\n"
                                     "lines   = 2\r\n"
                                     "bands = 2\r\n"
                                     "header offset = 2\r\n"
                                     "data type = 1\r\n"
                                     "interleave = %s\r\n",
                                     given.name));

    ck_assert_str_eq(converted(given.opened), "(2, 2, 2) 1 2 3 4 5 6 7 8");
}

static void write_one_pixel(void)
{
    write_polsarpro("C3", 'C', 1, 1, (float[]){1, 2, 3, 4, 5, 6, 7, 8, 9});
}

TEST(a_polsarpro_folder_is_the_upper_triangle)
{
    write_one_pixel();

    ck_assert_str_eq(converted("C3"), "(6, 1, 1) 1+0i 2+3i 4+5i 6+0i 7+8i 9+0i");
}

TEST(a_polsarpro_folder_needs_every_raster)
{
    write_one_pixel();

    ck_assert_int_eq(remove("C3/C33.bin"), 0);

    assert_contains(refusal("convert C3 b.npy"), "C33.bin");
}

TEST(a_polsarpro_s2_folder_is_four_complex_channels)
{
    make_folder("S2");
    write_file("S2/config.txt", "Nrow\n1\n---------\nNcol\n1\n");
    const char *const entries[] = {"11", "12", "21", "22"};
    for (int k = 0; k < CV_COUNT(entries); k++)
        write_bytes(text_of("S2/s%s.bin", entries[k]), (float[]){(float)k, 5}, 2 * sizeof(float));

    ck_assert_str_eq(array_text("S2", NULL), "(4, 1, 1) 0+5i 1+5i 2+5i 3+5i");
    ck_assert(cv_folder_is_array("S2"));
    ck_assert(!cv_folder_is_array("."));
}

static void write_envi(const char *raster, const char *header, const char *more)
{
    write_file(raster, "\1\2");
    write_file(header, text_of("ENVI\nsamples = 2\nlines = 1\ndata type = 1\n%s\n", more));
}

TEST(envi_endings_may_be_capitals)
{
    write_envi("A.IMG", "A.HDR", "");

    ck_assert_str_eq(array_text("A.IMG", NULL), "(1, 1, 2) 1 2");
    ck_assert_str_eq(array_text("A.HDR", NULL), "(1, 1, 2) 1 2");
}

TEST(envi_metadata_that_changes_what_values_mean_draws_a_warning)
{
    write_envi("a.img", "a.hdr", "data gain values = {\n1, 0.5}\ndata offset values = {0, 0}\ndata ignore value = 0");

    const char *warning = array_warning("a.img", NULL);

    ck_assert_str_eq(array_text("a.img", NULL), "(1, 1, 2) 1 2");
    assert_contains(warning, "data gain values");
    assert_contains(warning, "data ignore value");
    assert_lacks(warning, "data offset values");
}

TEST(the_numbers_stand_for_a_pair_of_files)
{
    write_cfl("4");
    write_envi("B.BIN", "B.BIN.HDR", "");
    shell("touch r.sigmf-meta r.sigmf-data.gz lone.hdr");

    ck_assert_str_eq(text_of("%s", cv_file_pair_name("a.hdr").text), "a.cfl");
    ck_assert_str_eq(text_of("%s", cv_file_pair_name("a.cfl").text), "a.cfl");
    ck_assert_str_eq(text_of("%s", cv_file_pair_name("B.BIN.HDR").text), "B.BIN");
    ck_assert_str_eq(text_of("%s", cv_file_pair_name("r.sigmf-meta").text), "r.sigmf-data.gz");
    ck_assert_str_eq(text_of("%s", cv_file_pair_name("lone.hdr").text), "lone.hdr");
}
