/* Parquet files as PyArrow writes them. Loading PyArrow is slow, so a test here makes several checks of its files. */
#include "support/lab.h"
#include "support/specs.h"

#include <unistd.h>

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
    assert_contains(listing, "(3000, 2) int32 from 0 to 3000");
    assert_contains(listing, "from 2.14748e+09 to 2.14825e+09");
    assert_contains(listing, "(3000) bool from 0 to 1");
    assert_contains(listing, "(3000) text 1 different");
    ck_assert_str_eq(read_at_random, "{\"loss\": 0.0, \"samples\": 3000}\n");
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
