/* Training on data in several files: bad rows, uneven files, and more files than can be open. */
#include "support/lab.h"
#include "support/specs.h"

#include <sys/inotify.h>
#include <unistd.h>

/* Each replaces a file of the second shard, which has two samples. */
static const struct {
    const char *name;
    const char *file, *type, *shape;
    const void *data;
    const char *message;
} bad_files[] = {
    {
        .name = "label beyond the classes",
        .file = "y1.npy",
        .type = "<f4",
        .shape = "(2,)",
        .data = (float[]){0, 3},
        .message = "y1.npy: row 1 has the label 3, but the model scores 3 classes",
    },
    {
        .name = "label that is no whole number",
        .file = "y1.npy",
        .type = "<f4",
        .shape = "(2,)",
        .data = (float[]){0.5f, 1},
        .message = "y1.npy: row 0 has the label 0.5",
    },
    {
        .name = "one label too many",
        .file = "y1.npy",
        .type = "<f4",
        .shape = "(3,)",
        .data = (float[]){0, 1, 2},
        .message = "x has 7 rows but y has 8",
    },
    {
        .name = "NaN",
        .file = "x1.npy",
        .type = "<c8",
        .shape = "(2, 4)",
        .data = (float complex[]){0, 0, 0, 0, 0, NAN, 0, 0},
        .message = "x1.npy: row 1 holds a NaN",
    },
    {
        .name = "samples of another shape",
        .file = "x1.npy",
        .type = "<c8",
        .shape = "(1, 2)",
        .data = (float complex[]){0, 0},
        .message = "x1.npy has complex samples of shape (2), but",
    },
};

TEST_NAMED_CASES(bad_data_is_refused_by_file_and_row, bad_files)
{
    write_shard_classifier();
    write_shards((int[]){5, 2}, 2);

    write_array(given.file, given.type, given.shape, given.data);

    assert_contains(refusal("fit spec.yaml"), given.message);
}

TEST(a_pattern_that_matches_no_file_is_refused)
{
    write_shard_classifier();
    write_shards((int[]){5}, 1);

    assert_contains(refusal("fit spec.yaml data.train.x=z*.npy"), "no file matches");
}

TEST(a_bad_row_deep_in_a_large_file_is_reported_once_and_the_folder_can_be_reused)
{
    enum { ROWS = 1100, ROW_LENGTH = 4096 };
    float(*x)[ROW_LENGTH] = scratch(ROWS * sizeof *x);
    x[1050][7] = INFINITY;
    write_array("x.npy", "<f4", "(1100, 4096)", x);
    write_array("y.npy", "|u1", "(1100,)", scratch(ROWS));
    write_shard_classifier();

    const char *message = refusal("fit spec.yaml --out a --ranks 3 --quiet data.batch_size=256");

    assert_contains(message, "x.npy: row 1050 holds");
    assert_one_line(message);
    run("fit spec.yaml --out a data.shuffle=false trainer.max_steps=1");
}

TEST(uneven_files_are_pointed_out_only_when_each_slice_has_its_own)
{
    write_shard_classifier();
    write_shards((int[]){2, 2, 40}, 3);

    outcome by_file = run("fit spec.yaml --out a data.sharding=by_file");
    outcome global = run("fit spec.yaml --out b");

    assert_contains(by_file.err, "the lanes are uneven");
    assert_contains(read_file("a/config.yaml", NULL), "slices: 3\n");
    assert_lacks(global.err, "uneven");
}

#define FIT_WHOLE_BATCHES "fit spec.yaml --out a data.sharding=by_file data.drop_last=true trainer.slices=2"

TEST(drop_last_says_how_many_samples_it_leaves_out)
{
    write_shard_classifier();
    write_shards((int[]){40, 40, 40}, 3);

    assert_contains(run(FIT_WHOLE_BATCHES).err, "leaves 40 of 120 samples out");
}

/* In some epochs a slice is dealt the empty file alone. */
TEST(a_run_survives_an_epoch_that_drop_last_leaves_empty)
{
    write_shard_classifier();
    write_shards((int[]){40, 40, 0}, 3);

    outcome done = run(FIT_WHOLE_BATCHES " trainer.max_epochs=12 seed=0");

    assert_contains(done.err, "with no batch");
    ck_assert_int_eq(logged_rows("a"), 12);
}

static const struct {
    const char *name;
    int most_open_files;
} shardings[] = {
    {.name = "global", .most_open_files = 150},
    {.name = "by_file", .most_open_files = 32},
};

TEST_NAMED_CASES(many_shards_need_few_open_files, shardings)
{
    int sizes[1000];
    for (int shard = 0; shard < CV_COUNT(sizes); shard++)
        sizes[shard] = shard % 3;
    write_shards(sizes, CV_COUNT(sizes));
    write_shard_classifier();

    const char *limit = text_of("ulimit -n %d", given.most_open_files);
    shell(text_of("%s; \"$CVTRAIN\" fit spec.yaml --out a data.sharding=%s", limit, given.name));

    assert_near(logged("a", 1, "train_samples"), 999, 0);
}

enum { MANY_FILES = 150 };

static void write_linear_spec(const char *data)
{
    write_spec(data, "{type: linear, out_features: 3}", "loss: {type: mse, target: 1}");
}

TEST(more_files_than_descriptors_give_the_same_run)
{
    int sizes[MANY_FILES];
    for (int shard = 0; shard < MANY_FILES; shard++)
        sizes[shard] = 3;
    write_shards(sizes, MANY_FILES);
    write_linear_spec("train: &all {x: 'x*.npy'}, val: *all");

    run("fit spec.yaml --out free");
    shell("ulimit -n 40 && \"$CVTRAIN\" fit spec.yaml --out tight");

    assert_same_run("free", "tight");
}

/* Equal events in a row count as one, so closing is watched too. */
static int watch_openings(const char *path)
{
    int watch = inotify_init1(IN_NONBLOCK);
    ck_assert_int_ge(inotify_add_watch(watch, path, IN_OPEN | IN_CLOSE), 0);
    return watch;
}

static int count_openings(int watch)
{
    int count = 0;
    struct inotify_event event;
    while (read(watch, &event, sizeof event) > 0)
        if (event.mask & IN_OPEN)
            count++;

    close(watch);
    return count;
}

/* Opening a table is what costs, since it is parsed then. */
TEST(shuffled_files_are_opened_once_to_catalogue_and_once_to_read)
{
    for (int file = 0; file < MANY_FILES; file++)
        write_file(text_of("%d.csv", file), text_of("%d,1\n2,3\n4,5\n6,7\n", file));
    write_linear_spec("train: {x: '*.csv'}");
    int watch = watch_openings("7.csv");

    run("fit spec.yaml trainer.max_epochs=3");

    ck_assert_int_eq(count_openings(watch), 2);
}
