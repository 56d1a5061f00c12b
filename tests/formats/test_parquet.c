/* Parquet files as PyArrow writes them. Loading PyArrow is slow, so a test here makes several checks of its files. */
#include "support/arrays.h"
#include "support/lab.h"
#include "support/specs.h"

#include <unistd.h>

#define PARTITION "snr=-5/label=small%20drone/"

enum { ROWS = 3000 };

static void run_python(const char *script, const char *arguments)
{
    shell(text_of("PYTHONPATH='" ARROW_FOLDER "/..' python3 -B '" SOURCE_FOLDER "/%s' %s", script, arguments));
}

/* table.parquet and turns.parquet. */
static void write_tables(void)
{
    run_python("tests/formats/write_parquet.py", "");
}

/* What the column `matrix` holds. */
static void write_matrices(const char *path)
{
    float matrices[ROWS][6];
    for (int row = 0; row < ROWS; row++)
        memcpy(matrices[row], (float[]){(float)row, 1, 2, 3, 4, -(float)row}, sizeof matrices[row]);
    write_array(path, "<f4", text_of("(%d, 2, 3)", ROWS), matrices);
}

TEST(columns_have_their_shapes_and_values_across_row_groups)
{
    write_tables();
    write_matrices("want.npy");
    write_spec("val: {x: {files: table.parquet, key: matrix}, y: want.npy}", "identity", "loss: mse");

    const char *listing = single_spaced(run("inspect table.parquet").out);
    const char *read_at_random = run("eval spec.yaml --json --ranks 2").out;
    const char *streamed = run("eval spec.yaml --json data.sharding=by_file").out;

    assert_contains(listing, "(3000, 2, 3) float64 from -2999 to 2999");
    assert_contains(listing, "(3000, 2) int16 from 0 to 3000");
    assert_contains(listing, "from 2.14748e+09 to 2.14825e+09");
    assert_contains(listing, "(3000) bool from 0 to 1");
    assert_contains(listing, "(3000) text 1 different");
    assert_contains(read_at_random, "\"loss\": 0.0, \"samples\": 3000}");
    ck_assert_str_eq(streamed, read_at_random);
}

/* Cataloguing streams the file, but groups that take turns are read from the cache. */
TEST(a_copy_that_cataloguing_did_not_need_is_checked_when_it_is_used)
{
    write_tables();
    write_spec("val: {files: turns.parquet, x: x, group: group}, sharding: by_file", "identity",
               "loss: {type: mse, target: 0}");
    const char *clean = run("eval spec.yaml --json").out;

    decay_the_cache();

    ck_assert_str_eq(run("eval spec.yaml --json").out, clean);
}

static const struct {
    const char *key, *message;
} bad_columns[] = {
    {.key = "ragged", .message = "row 2500 of column 'ragged' is a list of another length"},
    {.key = "short", .message = "row 2999 of column 'short' is a list of another length"},
    {.key = "hole", .message = "row 1234 of column 'hole' is null"},
    {.key = "inner_hole", .message = "row 7 of column 'inner_hole' has a null"},
    {.key = "money", .message = "the column 'money' holds Decimal"},
    {.key = "gone", .message = "it has: matrix, fixed"},
};

TEST(what_is_not_a_full_array_of_numbers_is_refused_by_column_and_row)
{
    write_tables();

    for (int k = 0; k < CV_COUNT(bad_columns); k++)
        assert_contains(refusal("inspect table.parquet key=%s", bad_columns[k].key), bad_columns[k].message);
    assert_contains(refusal("convert table.parquet a.npy key=text"), "holds texts");

    ck_assert_int_eq(truncate("table.parquet", 5000), 0);
    assert_contains(refusal("inspect table.parquet key=flag"), "table.parquet: ");
}

static const struct {
    const char *options, *want;
} nested_columns[] = {
    {.options = "key: iq.im", .want = "(2, 2) 3 4 7 8"},
    {.options = "key: iq", .want = "(2, 2) 1+3i 2+4i 5+7i 6+8i"},
    {.options = "real: iq.im, imag: iq.re", .want = "(2, 2) 3+1i 4+2i 7+5i 8+6i"},
    {.options = "key: taps.Q", .want = "(2, 1) 2 4"},
    {.options = "key: [taps, taps.I]", .want = "(2, 1, 2) 1+2i 1+0i 3+4i 3+0i"},
    {.options = "key: meta.site.name", .want = "(2) north south"},
    {.options = "key: tensor", .want = "(2, 2, 3) 1 2 3 4 5 6 7 8 9 10 11 12"},
    {.options = "key: boxed", .want = "(2, 3, 2) 1 2 3 4 5 6 7 8 9 10 11 12"},
    {.options = "key: label", .want = "(2) small drone small drone"},
    {.options = "key: [snr, meta.site.height]", .want = "(2, 2) -5 9 -5 11"},
};

static const struct {
    const char *options, *message;
} bad_nested_columns[] = {
    {.options = "key: meta", .message = "name one of its fields, such as 'meta.site."},
    {.options = "key: turned", .message = "permutation"},
    {.options = "key: tags", .message = "holds maps"},
    {.options = "key: [byte, label]", .message = "'label' holds texts"},
    {.options = "key: [byte, tensor]", .message = "'byte' has the shape (2) and 'tensor' has (2, 2, 3)"},
    {.options = "key: lable", .message = "byte; its folders give: snr, label"},
    {.options = "", .message = "say which"},
};

static void assert_encoding(const char *options, cv_encoding encoding, int bits)
{
    cv_array *array = open_array(PARTITION "nested.parquet", options, CV_READ_AT_RANDOM);
    ck_assert_int_eq(array->traits.encoding, encoding);
    ck_assert_int_eq(array->traits.bits, bits);
    cv_array_close(array);
}

static void check_nested_columns(void)
{
    const char *path = PARTITION "nested.parquet";

    for (int k = 0; k < CV_COUNT(nested_columns); k++)
        ck_assert_str_eq(array_text(path, nested_columns[k].options), nested_columns[k].want);
    for (int k = 0; k < CV_COUNT(bad_nested_columns); k++)
        assert_contains(array_refusal(path, bad_nested_columns[k].options), bad_nested_columns[k].message);

    ck_assert_str_eq(array_keys(PARTITION "iq.parquet"), "iq.im iq.re snr label ");
    ck_assert_str_eq(array_text(PARTITION "iq.parquet", ""), "(2, 2) 1+3i 2+4i 5+7i 6+8i");
    ck_assert_str_eq(array_text(PARTITION "empty.parquet", "key: tensor"), "(0, 2, 3)");
    ck_assert_str_eq(array_text(PARTITION "empty.parquet", "key: label"), "(0)");
    assert_encoding("key: tensor", CV_ENCODING_SIGNED, 8);
    assert_encoding("real: byte, imag: byte", CV_ENCODING_UNSIGNED, 8);
    assert_encoding("key: iq", CV_ENCODING_FLOAT, 64);
    assert_encoding("key: [byte, meta.site.height]", CV_ENCODING_NONE, 0);
}

/* Whether streamed or cached. */
static void check_long_columns(void)
{
    enum { LONG = 70000 };

    cv_array *streamed = open_array("long.parquet", "key: [down, up]", CV_READ_IN_ORDER);
    ck_assert_int_eq(count_cached_copies(), 0);
    cv_array *cached = open_array("long.parquet", "real: up, imag: down", CV_READ_AT_RANDOM);
    ck_assert_int_eq(count_cached_copies(), 1);

    for (int row = 0; row < LONG; row += 11) {
        assert_near(array_element(streamed, 2 * row), -row, 0);
        assert_near(array_element(streamed, 2 * row + 1), row, 0);
        assert_near(array_element(cached, row), row - row * I, 0);
    }

    cv_error err = {0};
    flip_bit("long.parquet", 10);
    ck_assert(!cv_array_check(streamed, &err));
    assert_contains(err.message, "has changed");
    cv_array_close(streamed);
    cv_array_close(cached);
}

TEST(structs_tensors_and_folders_are_columns_that_can_be_put_together)
{
    run_python("tests/formats/write_parquet_nested.py", "");

    check_nested_columns();
    check_long_columns();
}

TEST(the_uneven_shards_config_counts_each_sample_once_and_resumes)
{
    const char *fit = "fit '" SOURCE_FOLDER "/configs/uneven_shards.yaml' data.shuffle_buffer=4";
    run_python("tools/make_shards.py", "--folder .");
    setenv("SHARDS", current_folder(), 1);

    run("%s --out whole", fit);
    run("%s --out cut --ranks 3 trainer.max_steps=7", fit);
    run("%s --out cut --ranks 1 --resume", fit);

    assert_near(logged("whole", 1, "step"), 4, 0);
    assert_near(logged("whole", 1, "val_samples"), 30, 0);
    ck_assert_double_gt(logged("whole", 10, "val_auroc"), 0.9);
    assert_same_run("whole", "cut");
}

/* A copy of the program has no modules beside it. */
TEST(without_the_module_the_message_says_how_to_add_it)
{
    write_file("a.parquet", "PAR1....PAR1");

    outcome done = try_shell("cp \"$CVTRAIN\" bare && ./bare inspect a.parquet");

    assert_status(done, 2);
    assert_contains(done.err, "tools/build --with parquet");
}
