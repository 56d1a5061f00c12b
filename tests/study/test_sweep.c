/* Sweeps: their runs, their tables, and how they stop and go on. */
#include "launch/gpus.h"
#include "support/lab.h"
#include "support/specs.h"

#include <signal.h>
#include <sys/stat.h>

static void write_small_spec(void)
{
    write_drawn("x.npy", "<f4", "(20, 3)");
    write_spec("train: {x: x.npy, y: input}, val: {from: train, fraction: 0.25}, batch_size: 5",
               "{type: linear, out_features: 3}",
               "loss: mse\noptimizer: {type: sgd, lr: 0.1}\ntrainer: {max_epochs: 2}");
}

/* A cell of sweep.csv, with rows counted from 0. No cell before it may hold a comma. */
static const char *cell(const char *folder, int row, const char *column)
{
    text_list lines = split_lines(read_file(text_of("%s/sweep.csv", folder), NULL));
    text_list heading = split_text(lines.items[0], ',');
    ck_assert_int_lt(row + 1, lines.count);

    for (int k = 0; k < heading.count; k++)
        if (cv_equal(heading.items[k], column))
            return split_text(lines.items[row + 1], ',').items[k];
    ck_abort_msg("there is no column %s", column);
}

static const char *run_folder(const char *folder, int row)
{
    return text_of("%s/%s", folder, cell(folder, row, "run"));
}

static long long inode_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return (long long)status.st_ino;
}

TEST(each_combination_is_the_run_of_its_fit_alone)
{
    write_small_spec();

    run("sweep spec.yaml seed=0,1 optimizer.lr=0.01,0.1 optimizer.momentum=0.5 --out s --jobs 2");

    ck_assert_str_eq(cell("s", 1, "run"), "seed=0_optimizer.lr=0.1");
    for (int row = 0; row < 4; row++) {
        const char *alone = text_of("alone%d", row);
        run("fit spec.yaml --out %s seed=%d optimizer.lr=%s optimizer.momentum=0.5", alone, row / 2,
            row % 2 ? "0.1" : "0.01");

        assert_same_run(run_folder("s", row), alone);
        ck_assert_str_eq(cell("s", row, "status"), "completed");
        double best = fmin(logged(alone, 1, "val_loss"), logged(alone, 2, "val_loss"));
        assert_near(number_of(cell("s", row, "val_loss")), best, 0);
    }
}

TEST(the_table_has_the_mean_and_sample_deviation_over_seeds_and_folds_best_first)
{
    write_small_spec();

    outcome done = run("sweep spec.yaml optimizer.lr=1e-4,0.2 seed=0,1 'data.val={from: train, folds: 2}' "
                       "data.val.fold=0,1 --out s --jobs 2");

    double sum = 0;
    double squares = 0;
    for (int row = 4; row < 8; row++) {
        sum += number_of(cell("s", row, "val_loss"));
        squares += pow(number_of(cell("s", row, "val_loss")), 2);
    }
    text_list best = split_text(single_spaced(split_lines(done.out).items[1]), ' ');
    ck_assert_str_eq(best.items[0], "0.2");
    ck_assert_str_eq(best.items[1], "4");
    assert_near(number_of(best.items[2]), sum / 4, 5e-4 * sum / 4);
    assert_near(number_of(best.items[4]), sqrt((squares - sum * sum / 4) / 3), 5e-4 * sum / 4);
}

TEST(the_test_split_is_scored_as_eval_does_even_if_it_is_added_or_changed_later)
{
    write_small_spec();
    const char *with_test = "sweep spec.yaml seed=0,1 'data.test={x: t.npy, y: input}' --out s --resume";
    run("sweep spec.yaml seed=0,1 --out s");

    for (int version = 0; version < 2; version++) {
        write_drawn("t.npy", "<f4", "(7, 3)");
        run("%s", with_test);

        outcome alone = run("eval s/seed=1/best.safetensors --split test 'data.test={x: t.npy, y: input}' --json");
        assert_near(number_of(cell("s", 1, "test_loss")), number_field(alone.out, "loss"), 0);
    }
}

TEST(commas_within_brackets_or_quotes_separate_nothing_and_no_cell_is_a_formula)
{
    write_small_spec();

    run("sweep spec.yaml optimizer=adam 'optimizer.betas=[0.5, 0.6],[0.7, 0.8]' \"name==1+1,'../a,b'\" --out s");

    text_list lines = split_lines(read_file("s/sweep.csv", NULL));
    ck_assert_int_eq(lines.count, 1 + 4);
    assert_contains(lines.items[1], ",completed,\"[0.5, 0.6]\",'=1+1,");
    assert_contains(lines.items[4], ",completed,\"[0.7, 0.8]\",\"'../a,b'\",");
    ck_assert_int_eq(matching_paths("s/*/last.safetensors").count, 4);
}

TEST(several_specs_are_swept_as_a_key_is)
{
    write_small_spec();
    write_file("other.yaml", "extends: spec.yaml\noptimizer: {lr: 1e-5}\n");

    outcome done = run("sweep other.yaml spec.yaml seed=0,1 --out s");

    ck_assert(has_prefix(single_spaced(split_lines(done.out).items[1]), "spec.yaml 2 "));
    ck_assert_str_eq(cell("s", 0, "spec"), "other.yaml");
}

TEST(a_failed_run_gives_its_cause_and_stops_no_other)
{
    write_small_spec();

    outcome done = expect(1, "sweep spec.yaml optimizer.lr=1e30,0.1 --out s");

    assert_contains(done.err, "a run did not finish: optimizer.lr=1e30: step 2");
    assert_contains(single_spaced(done.out), "\n1e30 0 of 1\n");
    assert_contains(read_file("s/sweep.csv", NULL), "is not finite");
    ck_assert_str_eq(cell("s", 0, "status"), "failed");
    ck_assert_str_eq(cell("s", 1, "status"), "completed");
}

static const struct {
    const char *name, *message;
} mistakes[] = {
    {"seed=0,1 optimizer.lr=0.1,fast", "with seed=0 optimizer.lr=fast: "},
    {"model.layers.0.out_features=3,2", "with model.layers.0.out_features=2: "},
    {"data.train.x=x.npy,gone.npy --jobs 2", "gone.npy"},
    {"seed=0,1 'data.test={x: gone.npy, y: input}'", "unless it has data.test=null"},
    {"seed=0,1,0", "has the value 0 twice"},
    {"seed=0,1,", "has an empty value"},
    {"seed=0,1 seed=2", "seed is swept, but seed= sets it too"},
    {"optimizer.lr=1,2 optimizer=adam", "but optimizer= sets it too"},
    {"seed=0,1 --index 2", "from 0 to 1"},
    {"seed=$(seq -s, 101) data.batch_size=$(seq -s, 100)", "over the limit of 10000 runs"},
};

TEST_NAMED_CASES(a_mistake_in_any_combination_is_refused_before_anything_is_written, mistakes)
{
    write_small_spec();

    assert_contains(refusal("sweep spec.yaml %s --out s", given.name), given.message);

    ck_assert(!cv_file_exists("s"));
}

TEST(a_dry_run_lists_the_runs_and_warns_once)
{
    write_small_spec();
    write_file("child.yaml", "extends: spec.yaml\nvars: {rate: 1, rates: 2}\noptimizer: {lr: $rate}\n");

    outcome done = run("sweep child.yaml vars.rate=1,2 --out s --dry-run");

    ck_assert_str_eq(done.out, "0 s/vars.rate=1\n1 s/vars.rate=2\n");
    ck_assert_int_eq(count_occurrences(done.err, "nothing in the spec uses $rates"), 1);
    ck_assert(!cv_file_exists("s"));
}

TEST(a_sweep_overwrites_nothing_but_can_gain_values)
{
    write_small_spec();
    make_folder("theirs");
    write_file("theirs/sweep.csv", "mine\n");
    run("sweep spec.yaml seed=1,2 --out s");
    long long checkpoint = inode_of("s/seed=2/last.safetensors");

    assert_contains(refusal("sweep spec.yaml seed=1,2 --out theirs"), "did not write");
    assert_contains(refusal("sweep spec.yaml seed=1,2 --out s"), "add --resume");
    assert_contains(refusal("sweep spec.yaml seed=3,4 --out s"), "already holds a sweep");
    assert_contains(refusal("sweep spec.yaml optimizer.lr=1,2 --out s --resume"), "other keys (seed)");
    assert_contains(refusal("sweep spec.yaml seed=0,1,2 optimizer.lr=1 --out s --resume"), "optimizer.lr is");
    assert_contains(refusal("predict s/seed=1/last.safetensors --split val --output s/sweep.csv"), "file of a sweep");
    ck_assert(!cv_file_exists("s/seed=0"));
    run("sweep spec.yaml seed=0,1,2 --out s --resume");

    ck_assert_str_eq(cell("s", 0, "status"), "completed");
    ck_assert_int_eq(inode_of("s/seed=2/last.safetensors"), checkpoint);
}

static const struct {
    const char *name;
    int signal;
    bool reaches_group;
} stops[] = {
    {.name = "Ctrl-C", .signal = SIGINT, .reaches_group = true},
    {.name = "SIGTERM to the sweep alone", .signal = SIGTERM},
};

TEST_NAMED_CASES(a_signal_saves_every_run_and_resuming_ends_with_unbroken_ones, stops)
{
    write_small_spec();
    pid_t sweep = start("exec $CVTRAIN sweep spec.yaml seed=0,1,2 trainer.max_epochs=1000000 --out s --jobs 2");
    wait_for_file("s/seed=0/best.safetensors");
    wait_for_file("s/seed=1/best.safetensors");

    kill(given.reaches_group ? -sweep : sweep, given.signal);
    outcome stopped = finish(sweep);

    assert_status(stopped, 128 + given.signal);
    assert_contains(stopped.err, "--resume");
    ck_assert_str_eq(cell("s", 0, "status"), "interrupted");
    ck_assert_str_eq(cell("s", 1, "status"), "interrupted");
    ck_assert_str_eq(cell("s", 2, "status"), "pending");
    ck_assert_str_eq(cell("s", 1, "error"), ""); /* as it is after a gentle stop */

    int epochs = 2 + (int)fmax(summary_number("s/seed=0", "epochs"), summary_number("s/seed=1", "epochs"));
    run("sweep spec.yaml seed=0,1,2 trainer.max_epochs=%d --out s --jobs 2 --resume", epochs);
    run("fit spec.yaml seed=1 trainer.max_epochs=%d --out alone", epochs);
    assert_same_run("s/seed=1", "alone");
}

TEST(the_tasks_of_the_manuals_array_may_all_finish_at_once)
{
    write_small_spec();
    run("sweep spec.yaml seed=0,1,2,3,4,5 --out together");

    shell("for i in 0 1 2 3 4 5; do\n"
          "    SLURM_ARRAY_TASK_ID=$i bash '" SOURCE_FOLDER "/docs/array.sbatch' spec.yaml seed=0,1,2,3,4,5 --out s &\n"
          "done\n"
          "wait");

    ck_assert_str_eq(read_file("s/sweep.csv", NULL), read_file("together/sweep.csv", NULL));
}

TEST(a_sweep_outlives_the_reader_of_its_progress)
{
    write_small_spec();

    shell("$CVTRAIN sweep spec.yaml seed=0,1,2 --out s 2>&1 >table | true");

    ck_assert_str_eq(cell("s", 2, "status"), "completed");
}

TEST(a_sweep_refuses_to_be_several_ranks)
{
    write_small_spec();
    setenv("OMPI_COMM_WORLD_SIZE", "2", 1);

    assert_contains(refusal("sweep spec.yaml seed=0,1 --out s"), "its own --index");
}

TEST(a_job_sees_only_its_own_gpus)
{
    cv_error err = {0};
    unsetenv("CUDA_VISIBLE_DEVICES");

    assert_ok(cv_gpus_keep(2, 3, &err), err);
    ck_assert_str_eq(getenv("CUDA_VISIBLE_DEVICES"), "2,3,4");
    assert_ok(cv_gpus_keep(1, 2, &err), err);
    ck_assert_str_eq(getenv("CUDA_VISIBLE_DEVICES"), "3,4");
}
