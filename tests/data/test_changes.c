/* Files that change under a run, and runs over many files. */
#include "formats/formats.h"
#include "support/lab.h"

#include <sys/inotify.h>
#include <unistd.h>

static void write_spec(const char *data)
{
    write_file("spec.yaml", text_of("{data: {%s}, model: {layers: [{type: linear, out_features: 3}]},"
                                    " loss: {type: mse, target: 1}}",
                                    data));
}

#define OVERWRITE "dd if=x1.npy of=x0.npy conv=notrunc"

static const struct {
    const char *data, *change, *name;
} changes[] = {
    {"train: {x: x0.npy}", OVERWRITE, "x0.npy"},
    {"train: {x: x0.npy}", "truncate -s 200 x0.npy", "x0.npy"},
    {"train: {x: x0.npy}", "touch -r x0.npy times && " OVERWRITE " && touch -r times x0.npy", "x0.npy"},
    {"train: {x: x0.npy}", "chmod g+w x0.npy && touch -r x0.npy x1.npy && cp -p x1.npy x0.npy", "x0.npy"},
    {"train: {x: [x0.npy, x1.npy]}, sharding: by_file", OVERWRITE, "x0.npy"},
    {"train: {x: {files: x0.npy, sample_axis: 1}}", "truncate -s 0 x0.npy", "x0.npy"},
    {"train: {x: {files: 'x*.npy', sample_axis: none}}", "cp x1.npy new && mv new x0.npy", "x0.npy"},
    {"train: {x: {files: a.sigmf-meta, window: 4}}", "dd if=x1.npy of=a.sigmf-data conv=notrunc", "a.sigmf-data"},
};

/* Whatever the run has saved must be what an untouched one saves at that step. */
TEST_EACH(a_run_stops_before_it_saves_anything_from_a_changed_file, CV_COUNT(changes))
{
    write_shards((int[]){600, 600}, 2);
    write_file("a.sigmf-meta", "{\"global\": {\"core:datatype\": \"ru8\"}}");
    shell("cp x0.npy a.sigmf-data && mkdir kept && cp x*.npy a.sigmf-* kept");
    write_spec(changes[i].data);

    pid_t pid = start("exec \"$CVTRAIN\" fit spec.yaml --out cut --ranks 2 trainer.max_epochs=1e9");
    wait_for_file("cut/last.safetensors");
    shell(changes[i].change);
    outcome done = finish(pid);

    ck_assert_msg(done.status == 2, "exit %d: %.1500s", done.status, done.err);
    assert_contains(done.err, changes[i].name);

    shell("cp kept/* .");
    int epochs = logged_rows("cut") + 2;
    run("fit spec.yaml --out cut --resume trainer.max_epochs=%d", epochs);
    run("fit spec.yaml --out whole trainer.max_epochs=%d", epochs);
    assert_same_run("whole", "cut");
}

static const char *const harmless[] = {
    "chmod 400 x0.npy",    "chmod u+r x0.npy",
    "ln x0.npy backup",    "ln x0.npy backup && rm backup",
    "mv x0.npy elsewhere", "mv x0.npy elsewhere && mv elsewhere x0.npy",
    "rm x0.npy",
};

TEST_EACH(what_leaves_the_bytes_of_an_open_file_alone_stops_nothing, CV_COUNT(harmless))
{
    cv_error err = {0};
    float got = 0;
    write_reals("x0.npy", "(2,)", 5, 6);
    cv_array *array = cv_array_open("x0.npy", &(cv_request){.access = CV_READ_AT_RANDOM}, &err);

    shell(harmless[i]);

    ck_assert_msg(cv_array_read(array, 1, 1, &got, &err) && cv_array_check(array, &err), "%s", err.message);
    assert_near(got, 6, 0);
    cv_array_close(array);
}

static uint64_t version_of(const char *path)
{
    cv_error err = {0};
    cv_array *array = cv_array_open(path, &(cv_request){0}, &err);
    ck_assert_msg(array, "%s", err.message);

    uint64_t version = array->version;
    cv_array_close(array);
    return version;
}

TEST(a_file_that_is_opened_again_is_known_by_its_bytes_where_its_times_say_nothing)
{
    write_shards((int[]){9000, 9000}, 2);
    uint64_t first = version_of("x0.npy");

    shell("chmod u+r x0.npy");
    ck_assert(version_of("x0.npy") == first);

    shell("touch -r x0.npy x1.npy && cp -p x1.npy x0.npy");
    ck_assert(version_of("x0.npy") != first);
}

TEST(a_mapped_file_that_is_cut_is_named_and_does_not_kill_the_reader)
{
    cv_error err = {0};
    float got[2];
    write_shards((int[]){600}, 1);
    cv_array *array = cv_array_open("x0.npy", &(cv_request){.access = CV_READ_SCATTERED}, &err);

    ck_assert_int_eq(truncate("x0.npy", 200), 0);

    ck_assert(!cv_array_read(array, 2000, 1, got, &err));
    assert_contains(err.message, "x0.npy");
    cv_array_close(array);
}

enum { FILES = 150 };

static void write_many_tables(void)
{
    for (int file = 0; file < FILES; file++)
        write_file(text_of("%d.csv", file), text_of("%d,1\n2,3\n4,5\n6,7\n", file));
    write_spec("train: {x: '*.csv'}");
}

/* Opening is what costs. Equal events in a row count as one, so closing is watched too. */
static int openings_of_a_table(const char *arguments)
{
    int events = inotify_init1(IN_NONBLOCK), count = 0;
    ck_assert_int_ge(inotify_add_watch(events, "7.csv", IN_OPEN | IN_CLOSE), 0);
    run("%s", arguments);

    for (struct inotify_event event; read(events, &event, sizeof event) > 0;)
        count += (event.mask & IN_OPEN) != 0;
    close(events);
    return count;
}

TEST(shuffled_files_are_opened_once_to_catalogue_and_once_to_read)
{
    write_many_tables();

    ck_assert_int_eq(openings_of_a_table("fit spec.yaml trainer.max_epochs=3"), 2);
}

TEST(more_files_than_descriptors_give_the_same_run)
{
    int sizes[FILES];
    for (int file = 0; file < FILES; file++)
        sizes[file] = 3;
    write_shards(sizes, FILES);
    write_spec("train: &all {x: 'x*.npy'}, val: *all");

    run("fit spec.yaml --out free");
    shell("ulimit -n 40 && \"$CVTRAIN\" fit spec.yaml --out tight");

    assert_same_run("free", "tight");
}

static cv_array *open_table(cv_request request)
{
    cv_error err = {0};
    request.access = CV_READ_AT_RANDOM;
    cv_array *array = cv_array_open("a.csv", &request, &err);
    ck_assert_msg(array, "%s", err.message);
    return array;
}

/* A survey holds the table in memory, and so makes no new copy. */
TEST(a_copy_that_has_failed_its_checksum_is_not_left_for_a_reader_that_trusts_the_cache)
{
    shell("seq 40000 > a.csv");
    cv_array_close(open_table((cv_request){.spares_memory = true}));
    decay_the_cache();

    cv_array_close(open_table((cv_request){0}));

    ck_assert_str_eq(finish(start("find cache/*/ -type f")).out, "");
}

TEST(a_reader_that_is_short_of_memory_reads_small_files_through_the_cache)
{
    cv_error err = {0};
    float got[2] = {0};
    write_file("a.csv", "1,2\n3,4\n");

    cv_array *array = open_table((cv_request){.spares_memory = true});

    ck_assert_msg(cv_array_read(array, 2, 2, got, &err), "%s", err.message);
    ck_assert(!array->is_held);
    assert_near(got[0], 3, 0);
    assert_near(got[1], 4, 0);
    cv_array_close(array);
}
