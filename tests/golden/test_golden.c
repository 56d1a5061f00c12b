/* Small runs whose results are on record, so that a change which should move no bit can be shown not to.
 *
 * Beside each spec in runs/ is a record: a digest of each checkpoint, and the log. They hold on any processor and with
 * any compiler. With CVTRAIN_RECORD=1 in the environment, they are written anew. */
#include "base/hash.h"
#include "formats/formats.h"
#include "support/lab.h"

enum { SPEC_COUNT = 32 };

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

static void assert_as_recorded(const char *path)
{
    const char *got = record_of("run");
    ck_assert_msg(cv_equal(got, read_file(path, NULL)), "%s is now:\n%.1500s", cv_path_name(path), got);
}

TEST_EACH(a_run_has_the_recorded_bits, SPEC_COUNT)
{
    const char *path = set_up(i);
    run("fit spec.yaml --out run --ranks 1");

    if (getenv("CVTRAIN_RECORD"))
        write_file(path, record_of("run"));
    assert_as_recorded(path);
}

TEST_EACH(so_has_one_that_is_resumed_on_other_ranks, SPEC_COUNT)
{
    const char *path = set_up(i);
    run("fit spec.yaml --out run --ranks 1 trainer.max_steps=4");
    run("fit spec.yaml --out run --resume --ranks 2");

    assert_as_recorded(path);
}
