/* The main function of every suite, and what a test has besides Check: scratch memory, draws and skipping. */
#include "support/test.h"
#include "base/os/file.h"
#include "math/random.h"

#include <assert.h>
#include <errno.h>
#include <ftw.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77, /* CTest shows a suite that exits with this as skipped */
    TIMEOUT_SECONDS = 150,
    MOST_SCRATCH_BLOCKS = 1 << 16,
    SCRATCH_ALIGNMENT = 256,
    MOST_NAMED_CASES = 1024,
    DRAWS_PER_SEED_LOG2 = 40,
    MOST_OPEN_FOLDERS = 16,
};

static Suite *suite;
static const char *current_test;
static char suite_folder[4096]; /* holds the folder of each test */

static void *scratch_blocks[MOST_SCRATCH_BLOCKS];
static int scratch_block_count;

static uint64_t next_draw;

void *scratch(size_t bytes)
{
    void *block = memalign(SCRATCH_ALIGNMENT, cv_max(bytes, 1));
    if (!block || scratch_block_count == MOST_SCRATCH_BLOCKS)
        abort();

    scratch_blocks[scratch_block_count++] = block;
    return memset(block, 0, bytes);
}

static void free_scratch(void)
{
    while (scratch_block_count > 0)
        free(scratch_blocks[--scratch_block_count]);
}

const char *text_of(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);

    char *text = scratch(size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void seed_draws(int seed)
{
    next_draw = (uint64_t)seed << DRAWS_PER_SEED_LOG2;
}

void begin_case(const char *test, int index)
{
    current_test = test;
    seed_draws(index);
}

double draw_normal(void)
{
    double pair[2];
    cv_random_normals(&(cv_random){0}, next_draw++, pair);
    return pair[0];
}

float *draw_normals(size_t count)
{
    float *numbers = scratch(count * sizeof(float));
    for (size_t k = 0; k < count; k++)
        numbers[k] = (float)draw_normal();
    return numbers;
}

int draw_between(int least, int most)
{
    return least + (int)cv_random_below(&(cv_random){0}, next_draw++, most - least + 1);
}

static const char emulated_program[] = BUILD_FOLDER "/tests/emulated/cvtrain";

void use_emulator(const char *devices)
{
    setenv("CVTRAIN", emulated_program, 1);
    setenv("CUDA_VISIBLE_DEVICES", devices, 1);
}

bool uses_emulator(void)
{
    return cv_equal(getenv("CVTRAIN"), emulated_program);
}

/* A test runs in a process of its own, so it leaves word of a skip in a file. */
static const char *skips_path(void)
{
    static char path[sizeof suite_folder + sizeof "/skipped"];
    snprintf(path, sizeof path, "%s/skipped", suite_folder);
    return path;
}

void skip_test(const char *reason)
{
    FILE *skips = fopen(skips_path(), "a");
    ck_assert_ptr_nonnull(skips);
    fprintf(skips, "%s: skipped, because %s\n", current_test, reason);
    fclose(skips);
    _exit(EXIT_SUCCESS);
}

/* Returns whether there were any. */
static bool print_skips(void)
{
    cv_error err;
    char *skips = cv_file_read(skips_path(), INT32_MAX, NULL, &err);
    if (!skips)
        return false;

    fputs(skips, stdout);
    free(skips);
    return true;
}

static void enter_own_folder(void)
{
    char *folder = (char *)text_of("%s/XXXXXX", suite_folder);
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(chdir(folder), 0);
    setenv("CVTRAIN_CACHE", text_of("%s/cache", folder), 1);
}

/* Each test is a "test case" in Check's words, so that CK_RUN_CASE=name runs it alone. */
static TCase *add_to_suite(const char *name)
{
    if (!suite)
        suite = suite_create(program_invocation_short_name);

    TCase *group = tcase_create(name);
    tcase_add_checked_fixture(group, enter_own_folder, free_scratch);
    tcase_set_timeout(group, TIMEOUT_SECONDS);
    suite_add_tcase(suite, group);
    return group;
}

void register_test(const TTest *test, int cases)
{
    tcase_add_loop_test(add_to_suite(test->name), test, 0, cases);
}

/* Check prints only the name of a function, so each case gets a copy of the test under a name of its own. */
void register_named_cases(const TTest *test, const char *const *first_name, size_t stride, int cases)
{
    static TTest copies[MOST_NAMED_CASES];
    static int used;

    TCase *group = add_to_suite(test->name);
    for (int index = 0; index < cases; index++) {
        assert(used < MOST_NAMED_CASES);
        const char *const *case_name = (const void *)((const char *)first_name + index * stride);

        copies[used] = *test;
        copies[used].name = *case_name;
        tcase_add_loop_test(group, &copies[used], index, index + 1);
        used++;
    }
}

static bool make_suite_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(suite_folder, sizeof suite_folder, "%s/cvtrain-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(suite_folder) != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

/* Returns how many failed. */
static int run_tests(void)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed;
}

int main(int argc, char **argv)
{
    if (!make_suite_folder())
        return EXIT_FAILURE;

    setenv("CVTRAIN", BUILD_FOLDER "/cvtrain", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1); /* the tests never use a real GPU */
    if (argc > 1 && cv_equal(argv[1], "--emulated"))
        use_emulator("0,1,2,3");

    int failed = run_tests();
    bool has_skips = print_skips();
    nftw(suite_folder, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);

    if (failed)
        return EXIT_FAILURE;
    return has_skips ? EXIT_SKIPPED : EXIT_SUCCESS;
}
