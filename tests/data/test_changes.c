/* Files that change while they are being read. */
#include "formats/formats.h"
#include "support/lab.h"
#include "support/specs.h"

#include <unistd.h>

#define OVERWRITE "dd if=x1.npy of=x0.npy conv=notrunc"

static const struct {
    const char *name, *data, *command, *changed_file;
} changes[] = {
    {
        .name = "overwritten",
        .data = "train: {x: x0.npy}",
        .command = OVERWRITE,
        .changed_file = "x0.npy",
    },
    {
        .name = "cut",
        .data = "train: {x: x0.npy}",
        .command = "truncate -s 200 x0.npy",
        .changed_file = "x0.npy",
    },
    {
        .name = "overwritten, with its time put back",
        .data = "train: {x: x0.npy}",
        .command = "touch -r x0.npy times && " OVERWRITE " && touch -r times x0.npy",
        .changed_file = "x0.npy",
    },
    {
        .name = "copied over, after a change of mode",
        .data = "train: {x: x0.npy}",
        .command = "chmod g+w x0.npy && touch -r x0.npy x1.npy && cp -p x1.npy x0.npy",
        .changed_file = "x0.npy",
    },
    {
        .name = "overwritten while it is streamed",
        .data = "train: {x: [x0.npy, x1.npy]}, sharding: by_file",
        .command = OVERWRITE,
        .changed_file = "x0.npy",
    },
    {
        .name = "emptied while it is mapped",
        .data = "train: {x: {files: x0.npy, sample_axis: 1}}",
        .command = "truncate -s 0 x0.npy",
        .changed_file = "x0.npy",
    },
    {
        .name = "replaced, with a sample to a file",
        .data = "train: {x: {files: 'x*.npy', sample_axis: none}}",
        .command = "cp x1.npy new && mv new x0.npy",
        .changed_file = "x0.npy",
    },
    {
        .name = "the data beside a header",
        .data = "train: {x: {files: a.sigmf-meta, window: 4}}",
        .command = "dd if=x1.npy of=a.sigmf-data conv=notrunc",
        .changed_file = "a.sigmf-data",
    },
};

TEST_NAMED_CASES(a_run_stops_before_it_saves_anything_from_a_changed_file, changes)
{
    write_shards((int[]){600, 600}, 2);
    write_file("a.sigmf-meta", "{\"global\": {\"core:datatype\": \"ru8\"}}");
    shell("cp x0.npy a.sigmf-data && mkdir originals && cp x*.npy a.sigmf-* originals");
    write_spec(given.data, "{type: linear, out_features: 3}", "loss: {type: mse, target: 1}");
    pid_t pid = start("exec \"$CVTRAIN\" fit spec.yaml --out cut --ranks 2 trainer.max_epochs=1e9");
    wait_for_file("cut/last.safetensors");

    shell(given.command);
    outcome done = finish(pid);

    assert_status(done, 2);
    assert_contains(done.err, given.changed_file);

    /* Whatever the run has saved must be what an untouched one saves at that step. */
    shell("cp originals/* .");
    assert_cut_run_resumes("fit spec.yaml", 1);
}

static cv_array *open_x0(cv_request request)
{
    cv_error err = {0};
    cv_array *array = cv_array_open("x0.npy", &request, &err);
    assert_ok(array, err);
    return array;
}

static const struct {
    const char *name, *command;
} harmless_changes[] = {
    {.name = "another mode", .command = "chmod 400 x0.npy"},
    {.name = "the same mode", .command = "chmod u+r x0.npy"},
    {.name = "a link", .command = "ln x0.npy backup"},
    {.name = "a link that goes again", .command = "ln x0.npy backup && rm backup"},
    {.name = "moved", .command = "mv x0.npy elsewhere"},
    {.name = "moved back", .command = "mv x0.npy elsewhere && mv elsewhere x0.npy"},
    {.name = "removed", .command = "rm x0.npy"},
};

TEST_NAMED_CASES(what_leaves_the_bytes_of_an_open_file_alone_stops_nothing, harmless_changes)
{
    write_reals("x0.npy", "(2,)", 5, 6);
    cv_array *array = open_x0((cv_request){.access = CV_READ_AT_RANDOM});

    shell(given.command);

    cv_error err = {0};
    float second = 0;
    assert_ok(cv_array_read(array, 1, 1, &second, &err), err);
    assert_ok(cv_array_check(array, &err), err);
    assert_near(second, 6, 0);
    cv_array_close(array);
}

static uint64_t version_of_x0(void)
{
    cv_array *array = open_x0((cv_request){0});
    uint64_t version = array->version;
    cv_array_close(array);
    return version;
}

TEST(a_file_that_is_opened_again_is_known_by_its_bytes_where_its_times_say_nothing)
{
    write_shards((int[]){9000, 9000}, 2);
    uint64_t first = version_of_x0();

    shell("chmod u+r x0.npy");
    ck_assert_uint_eq(version_of_x0(), first);

    shell("touch -r x0.npy x1.npy && cp -p x1.npy x0.npy");
    ck_assert_uint_ne(version_of_x0(), first);
}

TEST(a_mapped_file_that_is_cut_is_named_and_does_not_kill_the_reader)
{
    write_shards((int[]){600}, 1);
    cv_array *array = open_x0((cv_request){.access = CV_READ_SCATTERED});

    ck_assert_int_eq(truncate("x0.npy", 200), 0);

    cv_error err = {0};
    float number[2];
    ck_assert(!cv_array_read(array, 2000, 1, number, &err));
    assert_contains(err.message, "x0.npy");
    cv_array_close(array);
}
