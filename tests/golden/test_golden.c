/* Small runs whose results are on record, so that a change which should move no bit can be shown not to.
 *
 * Beside each spec in runs/ is a record: a digest of each checkpoint, and the log. The digests are known to hold on the
 * kinds of machine and build in machines.txt. On any other, oneDNN, FFTW and vectorised loops may round differently, so
 * a digest that differs there is a skip and no failure. With CVTRAIN_RECORD=1 in the environment, all of this is
 * written anew. */
#include "base/hash.h"
#include "formats/formats.h"
#include "support/lab.h"

#include <gnu/libc-version.h>
#include <unistd.h>

enum { SPEC_COUNT = 32, FIRST_LOG_LINE = 1 };

static const char machines_path[] = SOURCE_FOLDER "/tests/golden/machines.txt";

/* Copies the spec into the test's folder, with the files that some specs read, and returns its record's path. */
static const char *set_up(int index)
{
    text_list specs = matching_paths(SOURCE_FOLDER "/tests/golden/runs/*.yaml");
    ck_assert_int_eq(specs.count, SPEC_COUNT);
    const char *spec = specs.items[index];

    write_file("spec.yaml", read_file(spec, NULL));
    seed_draws(0);
    write_shards((int[]){23, 4, 17, 9}, 4);

    int stem_length = (int)(strlen(spec) - strlen(".yaml"));
    return text_of("%.*s.txt", stem_length, spec);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const cv_stored_tensor *)a)->name, ((const cv_stored_tensor *)b)->name);
}

/* Of the model's tensors and the optimiser's, which are the same in every format of checkpoint. */
static const char *digest_of(const char *path)
{
    cv_error err;
    cv_safetensors *file = cv_safetensors_read(path, &err);
    assert_ok(file, err);
    qsort(file->tensors, file->tensor_count, sizeof *file->tensors, compare_names);

    cv_hash hash = {0};
    for (int t = 0; t < file->tensor_count; t++) {
        const cv_stored_tensor *tensor = &file->tensors[t];
        if (!cv_equal(tensor->dtype, "F32") && !cv_equal(tensor->dtype, "C64"))
            continue;
        hash = cv_hash_add_text(hash, tensor->name);
        hash = cv_hash_add(hash, tensor->data, tensor->bytes);
    }

    cv_safetensors_free(file);
    return text_of("%s", cv_hash_text(hash).text);
}

/* All that may bear on rounding. oneDNN sizes its blocks by the caches. */
static const char *machine_of(const char *folder)
{
    const char *processor = summary_field(folder, "workers.0.processor");
    const char *instruction_set = summary_field(folder, "workers.0.instruction_set");
    const char *libraries = summary_field(folder, "workers.0.libraries");
    long caches[] = {sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE)};

    return text_of("%s, %s, caches %ld %ld %ld, %s, glibc %s, %s", processor, instruction_set, caches[0], caches[1],
                   caches[2], BUILD_KIND, gnu_get_libc_version(), libraries);
}

static const char *record_of(const char *folder)
{
    const char *last = digest_of(text_of("%s/last.safetensors", folder));
    const char *best = digest_of(text_of("%s/best.safetensors", folder));
    const char *record = text_of("%s %s\n", last, best);

    char *log = (char *)read_file(text_of("%s/metrics.csv", folder), NULL);
    while (*log) {
        char *line = strsep(&log, "\n");
        char *seconds = strrchr(line, ',');
        record = text_of("%s%.*s\n", record, (int)(seconds - line), line);
    }
    return record;
}

static char *from_line(const char *text, int line)
{
    for (int skipped = 0; skipped < line; skipped++)
        text = strchr(text, '\n') + 1;
    return (char *)text_of("%s", text);
}

static const char *line_of(const char *text, int line)
{
    char *rest = from_line(text, line);
    return strsep(&rest, "\n");
}

/* Other rounding may tip a sample over a threshold, so only the counters, the rates and the losses are compared. */
static void assert_logs_agree(const char *got, const char *want)
{
    const double tolerance = 2e-3;
    const char *header = line_of(want, FIRST_LOG_LINE);
    ck_assert_str_eq(line_of(got, FIRST_LOG_LINE), header);

    char *got_rows = from_line(got, FIRST_LOG_LINE + 1);
    char *want_rows = from_line(want, FIRST_LOG_LINE + 1);
    while (*want_rows && *got_rows) {
        char *names = (char *)text_of("%s", header);
        char *got_cells = strsep(&got_rows, "\n");
        char *want_cells = strsep(&want_rows, "\n");

        while (names) {
            const char *name = strsep(&names, ",");
            const char *got_cell = strsep(&got_cells, ",");
            const char *want_cell = strsep(&want_cells, ",");
            bool is_exact = !strchr(name, '_') || strstr(name, "_samples") || !*want_cell;
            if (is_exact)
                ck_assert_str_eq(got_cell, want_cell);
            else if (strstr(name, "_loss"))
                assert_near(number_of(got_cell), number_of(want_cell), tolerance * number_of(want_cell));
        }
    }
    ck_assert_str_eq(got_rows, want_rows);
}

TEST_EACH(a_run_logs_what_is_on_record, SPEC_COUNT)
{
    const char *path = set_up(i);
    run("fit spec.yaml --out run --ranks 1");

    if (getenv("CVTRAIN_RECORD")) {
        write_file(path, record_of("run"));
        write_file(machines_path, text_of("%s\n", machine_of("run")));
    }
    assert_logs_agree(record_of("run"), read_file(path, NULL));
}

TEST_EACH(a_run_resumed_on_other_ranks_has_the_recorded_bits, SPEC_COUNT)
{
    const char *path = set_up(i);
    run("fit spec.yaml --out run --ranks 1 trainer.max_steps=4");
    run("fit spec.yaml --out run --resume --ranks 2");

    const char *got = record_of("run");
    bool is_as_recorded = cv_equal(got, read_file(path, NULL));
    if (!is_as_recorded && !strstr(read_file(machines_path, NULL), machine_of("run")))
        skip_test("the digests are from other kinds of machine or build");
    ck_assert_msg(is_as_recorded, "%s is now:\n%.1500s", cv_path_name(path), got);
}
