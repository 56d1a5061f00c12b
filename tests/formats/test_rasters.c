/* Images whose sizes are in a text file beside them: cfl, ENVI and PolSARpro. */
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
