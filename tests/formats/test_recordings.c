/* Radio recordings: raw IQ, and SigMF. */
#include "support/arrays.h"
#include "support/lab.h"
#include "support/specs.h"

static void write_raw_iq(void)
{
    const int16_t numbers[] = {1, -2, 3, 4};
    write_bytes("a.cs16", numbers, sizeof numbers);
}

TEST(a_raw_file_takes_its_type_from_its_name_or_an_option)
{
    write_raw_iq();

    ck_assert_str_eq(converted("a.cs16"), "(2) 1-2i 3+4i");
    ck_assert_str_eq(converted("a.cs16 dtype=ru16_be offset=4 shape=2"), "(1, 2) 768 1024");
}

TEST(options_that_do_not_suit_a_raw_file_are_refused)
{
    write_raw_iq();

    assert_contains(refusal("convert a.cs16 b.npy shape=3"), "no whole number of samples");
    assert_contains(refusal("convert a.cs16 b.npy dtype=complex64"), "unknown dtype");
}

/* Six numbers: four of wifi, one with no label, and one of lte, whose annotation claims `lte_length`. */
static void write_recording(int lte_length)
{
    const int8_t numbers[] = {0, 1, 0, 1, 0, 1, 0, 1, 9, 9, 1, 0};
    write_bytes("r.sigmf-data", numbers, sizeof numbers);
    write_file("r.sigmf-meta",
               text_of("{\"global\": {\"core:datatype\": \"ci8\"},\n"
                       " \"annotations\": [\n"
                       "  {\"core:sample_start\": 0, \"core:sample_count\": 4, \"core:label\": \"wifi\"},\n"
                       "  {\"core:sample_start\": 4, \"core:sample_count\": 1},\n"
                       "  {\"core:sample_start\": 5, \"core:sample_count\": %d, \"core:label\": \"lte\"}]}\n",
                       lte_length));
}

static const char *const sigmf_names[] = {"r.sigmf-meta", "r.sigmf-data"};

TEST_CASES(sigmf_is_read_by_either_file, sigmf_names)
{
    write_recording(1);

    ck_assert_str_eq(converted(given), "(6) 0+1i 0+1i 0+1i 0+1i 9+9i 1+0i");
}

TEST(a_gzipped_file_is_known_by_its_inner_name)
{
    write_raw_iq();
    write_recording(1);

    shell("gzip a.cs16 r.sigmf-data");

    ck_assert_str_eq(array_text("a.cs16.gz", NULL), "(2) 1-2i 3+4i");
    ck_assert_str_eq(array_text("r.sigmf-data.gz", NULL), "(6) 0+1i 0+1i 0+1i 0+1i 9+9i 1+0i");
    ck_assert_str_eq(array_text("r.sigmf-meta", NULL), "(6) 0+1i 0+1i 0+1i 0+1i 9+9i 1+0i");
}

TEST(sigmf_gives_its_rate_and_its_captures_from_the_first_sample)
{
    write_recording(1);
    write_file("r.sigmf-meta",
               "{\"global\": {\"core:datatype\": \"cu8\", \"core:sample_rate\": 2.4e6, \"core:offset\": 100},\n"
               " \"captures\": [{\"core:sample_start\": 100}, {\"core:sample_start\": 104}]}");

    cv_error err = {0};
    cv_array *array = cv_array_detach(open_array("r.sigmf-meta", NULL, CV_READ_IN_ORDER), &err);

    assert_ok(array, err);
    ck_assert_int_eq(array->capture_count, 2);
    ck_assert_int_eq(array->captures[0], 0);
    ck_assert_int_eq(array->captures[1], 4);
    ck_assert(array->traits.is_recording);
    ck_assert_int_eq(array->traits.encoding, CV_ENCODING_UNSIGNED);
    assert_near(array->traits.rate, 2.4e6, 0);
    cv_array_close(array);
}

TEST(inspect_suggests_annotations_for_labels)
{
    write_recording(1);

    assert_contains(run("inspect r.sigmf-meta").out, "y: annotations");
}

/* The scores of lte and wifi are the real and the imaginary part of a window's sum. */
static void write_annotated_spec(void)
{
    write_spec("train: {x: {files: r.sigmf-meta, window: 2}, y: annotations}", "sum, to_real",
               "loss: cross_entropy\n"
               "metrics: [accuracy]");
}

TEST(annotations_label_the_windows_within_them)
{
    write_recording(1);
    write_annotated_spec();

    const char *metrics = run("eval spec.yaml --split train --json").out;

    double wifi_loss = log1p(exp(-2));
    double lte_loss = log1p(exp(-1));
    assert_near(number_field(metrics, "samples"), 3, 0);
    assert_near(number_field(metrics, "loss"), (2 * wifi_loss + lte_loss) / 3, 1e-6);
}

TEST(annotations_of_different_lengths_need_a_window)
{
    write_recording(1);
    write_annotated_spec();

    assert_contains(refusal("fit spec.yaml data.train.x.window=null"), "differ in length");
}

TEST(an_annotation_beyond_the_end_is_refused)
{
    write_recording(2);
    write_annotated_spec();

    assert_contains(refusal("fit spec.yaml"), "does not lie within the recording");
}
