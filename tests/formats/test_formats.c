/* The formats that have parsers of our own: CSV, raw IQ, SigMF, cfl, ENVI and PolSARpro. */
#include "support/lab.h"

static const char *const sheets[][3] = {
    {"1,2\n3,4", "", "(2, 2) 1 2 3 4"},
    {"\xef\xbb\xbf"
     "a,b\r\n1,2\r\n\r\n,\r\n3,4\r\n",
     "key=b", "(2) 2 4"},
    {"Messung vom Montag;\n\na;b\n1,5;2\n3;-4,25\n", "", "(2, 2) 1.5 2 3 -4.25"},
    {"My labels\nlabel\n0\n1\n", "", "(2) 0 1"},
    {"Title, with a comma\nname,\"the \"\"x\"\"\"\n\"a,\nb\", 7 \n", "'key=the \"x\"'", "(1) 7"},
    {",label\n0,5\n1,6\n", "", "(2) 5 6"},
    {"sep=;\nv\n1,5\n2,5\n", "", "(2) 1.5 2.5"},
    {"x\ty\r1\t2\r3\t4\r", "key=0", "(2) 1 3"},
    {"# a b\n1e0 2\n 3  4\n", "", "(2, 2) 1 2 3 4"},
    {"(1+2j),3-4i\n", "", "(1, 2) 1+2i 3-4i"},
    {"caf\xe9\n1\n", "key=caf\xc3\xa9", "(1) 1"},
    {"0\n1\n2\n", "header=true", "(2) 1 2"},
};

TEST_EACH(a_sheet_gives_its_numbers_however_it_was_saved, CV_COUNT(sheets))
{
    write_file("a.csv", sheets[i][0]);
    ck_assert_str_eq(converted(text_of("a.csv %s", sheets[i][1])), sheets[i][2]);
}

TEST(a_sheet_may_be_utf16)
{
    write_bytes("a.txt",
                "\xff\xfev\0\r\0\n\0"
                "7\0\r\0\n\0",
                14);
    ck_assert_str_eq(converted("a.txt"), "(1) 7");
}

static const char *const unclear[][3] = {
    {"v\n1,5\n2,5\n", "", "one with a decimal comma"},
    {"v\n1,5\n2,5\n", "key=v", "is a decimal comma taken for a delimiter?"},
    {"a;b\n1.5;2,5\n", "", "could group thousands"},
    {"a,b\n\"1,234\",2\n", "", "could group thousands"},
    {"a;b\n1.234,5;2\n", "key=a", "without grouping"},
    {"a,b\n1,2\n3,\n", "key=b", "line 3, column 2 is empty"},
    {"a\n1\nNA\n", "", "line 3, column 1 has 'NA'"},
    {"emu\nbat\nbat\nowl\n", "", "cannot tell whether 'emu' on line 1 names a column"},
    {"a,b\n1,2\n", "key=c", "no column 'c'; it has: a, b"},
    {"a,a\n1,2\n", "key=a", "two columns are called 'a'"},
    {"a\n\"1\n", "", "never closed"},
    {"a\n1e39\n", "", "too large for float32"},
    {"a,b\n1,2.5\n3,(4.5)\n", "", "line 3, column 2 has '(4.5)'"},
    {"a,b\n1,2.5\n3,(4.5)\n", "key=b", "texts, such as '(4.5)'"},
};

TEST_EACH(a_sheet_that_could_be_misread_is_refused, CV_COUNT(unclear))
{
    write_file("a.csv", unclear[i][0]);
    const char *message = refusal("convert a.csv b.npy %s", unclear[i][1]);
    assert_contains(message, "a.csv");
    assert_contains(message, unclear[i][2]);
}

TEST(raw_files_take_their_type_from_an_option_or_their_name)
{
    write_bytes("a.cs16", (int16_t[]){1, -2, 3, 4}, 8);
    ck_assert_str_eq(converted("a.cs16"), "(2) 1-2i 3+4i");
    ck_assert_str_eq(converted("a.cs16 dtype=ru16_be offset=4 shape=2"), "(1, 2) 768 1024");
    assert_contains(refusal("convert a.cs16 b.npy shape=3"), "no whole number of samples");
    assert_contains(refusal("convert a.cs16 b.npy dtype=complex64"), "unknown dtype");
}

static void write_recording(int last_count)
{
    write_bytes("r.sigmf-data", (int8_t[]){0, 1, 0, 1, 0, 1, 0, 1, 9, 9, 1, 0}, 12);
    write_file(
        "r.sigmf-meta",
        text_of(
            "{\"global\": {\"core:datatype\": \"ci8\"}, \"annotations\": [{\"core:sample_start\": 0, "
            "\"core:sample_count\": 4, \"core:label\": \"wifi\"}, {\"core:sample_start\": 4, \"core:sample_count\": "
            "1}, {\"core:sample_start\": 5, \"core:sample_count\": %d, \"core:label\": \"lte\"}]}",
            last_count));
}

TEST(sigmf_is_read_by_either_file_or_from_an_archive)
{
    write_recording(1);
    ck_assert_int_eq(finish(start("tar cf r.sigmf r.sigmf-meta r.sigmf-data")).status, 0);
    for (const char *const *name = (const char *[]){"r.sigmf-meta", "r.sigmf-data", "r.sigmf", NULL}; *name; name++)
        ck_assert_str_eq(converted(*name), "(6) 0+1i 0+1i 0+1i 0+1i 9+9i 1+0i");
    assert_contains(run("inspect r.sigmf-meta").out, "y: annotations");
}

TEST(annotations_label_the_windows_within_them)
{
    write_recording(1);
    write_file("spec.yaml", "{data: {train: {x: {files: r.sigmf-meta, window: 2}, y: annotations}}, model: {layers: "
                            "[sum, to_real]}, loss: cross_entropy, metrics: [accuracy]}");
    assert_near(evaluated("samples", ""), 3, 0);
    assert_near(evaluated("loss", ""), (2 * log1p(exp(-2)) + log1p(exp(-1))) / 3, 1e-6);
    assert_contains(refusal("fit spec.yaml data.train.x.window=null"), "differ in length");
    write_recording(2);
    assert_contains(refusal("fit spec.yaml"), "does not lie within the recording");
}

TEST(cfl_has_its_first_axis_fastest_and_no_trailing_ones)
{
    write_bytes("a.cfl", (float complex[]){1, 2, 3, 4 * I}, 32);
    write_file("a.hdr", "# Dimensions\n2 1 2 1 1 1 1 1 1 1 1 1 1 1 1 1 \n# Command\nones\n");
    ck_assert_str_eq(converted("a.cfl"), "(2, 1, 2) 1+0i 3+0i 2+0i 0+4i");
    write_file("a.hdr", "# Dimensions\n2000000 2000\n");
    assert_contains(refusal("convert a.hdr b.npy"), "a.cfl is cut short");
}

TEST_EACH(envi_is_bands_lines_samples_whatever_its_interleave, 3)
{
    static const char *const orders[][2] = {
        {"bsq", "\1\2\3\4\5\6\7\10"}, {"BIL", "\1\2\5\6\3\4\7\10"}, {"bip", "\1\5\2\6\3\7\4\10"}};
    write_file("a.img", text_of("--%s", orders[i][1]));
    write_file(i ? "a.hdr" : "a.img.hdr",
               text_of("ENVI\r\ndescription = {\r\nlines = 9}\r\nsamples = 2\r\nlines   = 2\r\nbands = 2\r\nheader "
                       "offset = 2\r\ndata type = 1\r\ninterleave = %s\r\n",
                       orders[i][0]));
    ck_assert_str_eq(converted(i == 2 ? "a.hdr" : "a.img"), "(2, 2, 2) 1 2 3 4 5 6 7 8");
}

TEST(a_polsarpro_folder_is_the_upper_triangle_and_needs_every_raster)
{
    static const char *const names[] = {"11", "12_real", "12_imag", "13_real", "13_imag",
                                        "22", "23_real", "23_imag", "33"};
    ck_assert(cv_folder_make("C3", &(cv_error){0}));
    write_file("C3/config.txt", "Nrow\n1\n---------\nNcol\n1\n");
    for (int k = 0; k < CV_COUNT(names); k++)
        write_bytes(text_of("C3/C%s.bin", names[k]), &(float){(float)k + 1}, 4);
    ck_assert_str_eq(converted("C3"), "(6, 1, 1) 1+0i 2+3i 4+5i 6+0i 7+8i 9+0i");
    remove("C3/C33.bin");
    assert_contains(refusal("convert C3 b.npy"), "C33.bin");
}
