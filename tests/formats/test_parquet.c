/* Parquet files as PyArrow writes them. */
#include "formats/formats.h"
#include "support/lab.h"

#include <unistd.h>

static void run_python(const char *script, const char *arguments)
{
    outcome done = finish(
        start(text_of("PYTHONPATH='" ARROW_FOLDER "/..' python3 -B '" SOURCE_FOLDER "/%s' %s", script, arguments)));
    ck_assert_msg(done.status == 0, "%s", done.err);
}

TEST(columns_keep_their_shapes_and_values_across_row_groups)
{
    run_python("tests/formats/write_parquet.py", "");
    const char *listing = run("inspect table.parquet").out;
    assert_contains(listing, "(3000, 2, 3)         float64          from -2999 to 2999");
    assert_contains(listing, "(3000, 2)            int32            from 0 to 3000");
    assert_contains(listing, "from 2.14748e+09 to 2.14825e+09");
    assert_contains(listing, "(3000)               bool             from 0 to 1");
    assert_contains(listing, "(3000)               text             1 different");
    float *want = scratch(sizeof(float) * 3000 * 6);
    for (size_t row = 0; row < 3000; row++)
        memcpy(want + 6 * row, (float[]){(float)row, 1, 2, 3, 4, -(float)row}, 6 * sizeof(float));
    write_npy("want.npy", "<f4", "(3000, 2, 3)", want, sizeof(float) * 3000 * 6);
    write_file(
        "spec.yaml",
        "{data: {val: {x: {files: table.parquet, key: matrix}, y: want.npy}}, model: {layers: [identity]}, loss: mse}");
    ck_assert_str_eq(run("eval spec.yaml --json --ranks 2").out, "{\"loss\": 0.0, \"samples\": 3000}\n");
    ck_assert_str_eq(run("eval spec.yaml --json data.sharding=by_file").out, "{\"loss\": 0.0, \"samples\": 3000}\n");
}

/* The survey streams the file, but groups that take turns are read from the cache. */
TEST(a_copy_that_the_survey_did_not_need_is_checked_when_it_is_used)
{
    run_python("tests/formats/write_parquet.py", "");
    write_file("spec.yaml", "{data: {val: {files: turns.parquet, x: x, group: group}, sharding: by_file},"
                            " model: {layers: [identity]}, loss: {type: mse, target: 0}}");
    const char *clean = run("eval spec.yaml --json").out;

    decay_the_cache();

    ck_assert_str_eq(run("eval spec.yaml --json").out, clean);
}

TEST(what_is_not_a_full_array_of_numbers_is_refused_by_column_and_row)
{
    run_python("tests/formats/write_parquet.py", "");
    assert_contains(refusal("inspect table.parquet key=ragged"),
                    "row 2500 of column 'ragged' is a list of another length");
    assert_contains(refusal("inspect table.parquet key=short"),
                    "row 2999 of column 'short' is a list of another length");
    assert_contains(refusal("inspect table.parquet key=hole"), "row 1234 of column 'hole' is null");
    assert_contains(refusal("inspect table.parquet key=inner_hole"), "row 7 of column 'inner_hole' has a null");
    assert_contains(refusal("convert table.parquet a.npy key=text"), "holds texts");
    assert_contains(refusal("inspect table.parquet key=money"), "the column 'money' holds Decimal");
    assert_contains(refusal("inspect table.parquet key=gone"), "it has: matrix, fixed");
    ck_assert_int_eq(truncate("table.parquet", 5000), 0);
    assert_contains(refusal("inspect table.parquet key=flag"), "table.parquet: ");
}

TEST(the_uneven_shards_config_counts_each_sample_once_and_resumes)
{
    const char *fit = "fit '" SOURCE_FOLDER "/configs/uneven_shards.yaml' data.shuffle_buffer=4";
    run_python("tools/make_shards.py", "--folder .");
    const char *here = getcwd(scratch(4096), 4096);
    ck_assert_ptr_nonnull(here);
    setenv("SHARDS", here, 1);
    run("%s --out whole", fit);
    assert_near(logged("whole", 1, "step"), 4, 0);
    assert_near(logged("whole", 1, "val_samples"), 30, 0);
    ck_assert_double_gt(logged("whole", 10, "val_auroc"), 0.9);
    run("%s --out cut --ranks 3 trainer.max_steps=7", fit);
    run("%s --out cut --ranks 1 --resume", fit);
    assert_same_run("whole", "cut");
}

TEST(without_the_module_the_message_says_how_to_add_it)
{
    write_file("a.parquet", "PAR1....PAR1");
    outcome done = finish(start("cp \"$CVTRAIN\" bare && ./bare inspect a.parquet"));
    ck_assert_int_eq(done.status, 2);
    assert_contains(done.err, "tools/build --with parquet");
}
