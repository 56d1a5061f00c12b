#include "math/random.h"
#include "support/test.h"

#include <ftw.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BLOCKS = 1 << 16 };
/* CTest shows a suite that exits with this as skipped. */
enum { EXIT_SKIPPED = 77 };

static TCase *tests;
static char root[4096];
static void *blocks[MOST_BLOCKS];
static int block_count;
static uint64_t draws;

void *scratch(size_t bytes)
{
    void *block = memalign(256, cv_max(bytes, 1));
    if (!block || block_count == MOST_BLOCKS)
        abort();
    blocks[block_count++] = block;
    return memset(block, 0, bytes);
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
    draws = (uint64_t)seed << 40;
}

double draw_normal(void)
{
    double pair[2];
    cv_random_normals(&(cv_random){0}, draws++, pair);
    return pair[0];
}

int draw_between(int least, int most)
{
    return least + (int)cv_random_below(&(cv_random){0}, draws++, most - least + 1);
}

void use_emulator(const char *devices)
{
    setenv("CVTRAIN", BUILD_FOLDER "/tests/emulated/cvtrain", 1);
    setenv("CUDA_VISIBLE_DEVICES", devices, 1);
}

/* A test runs in a process of its own, so it leaves word of a skip in a file. */
static void locate_skips(char *path, size_t size)
{
    snprintf(path, size, "%s/skipped", root);
}

void skip_test(const char *reason)
{
    char path[sizeof root + 16];
    locate_skips(path, sizeof path);

    FILE *skips = fopen(path, "a");
    ck_assert_ptr_nonnull(skips);
    fprintf(skips, "%s: skipped, because %s\n", tcase_name(), reason);
    fclose(skips);
    _exit(EXIT_SUCCESS);
}

static bool print_skips(void)
{
    char path[sizeof root + 16];
    locate_skips(path, sizeof path);

    cv_error err;
    char *skips = cv_file_read(path, INT32_MAX, NULL, &err);
    if (!skips)
        return false;
    fputs(skips, stdout);
    free(skips);
    return true;
}

static void enter_own_folder(void)
{
    char *folder = (char *)text_of("%s/XXXXXX", root);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    setenv("CVTRAIN_CACHE", text_of("%s/cache", folder), 1);
}

static void free_scratch(void)
{
    while (block_count)
        free(blocks[--block_count]);
}

void register_test(const TTest *test, int cases)
{
    if (!tests)
        tests = tcase_create("all");
    tcase_add_loop_test(tests, test, 0, cases);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

int main(int argc, char **argv)
{
    snprintf(root, sizeof root, "%s/cvtrain-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(root))
        return EXIT_FAILURE;
    setenv("CVTRAIN", BUILD_FOLDER "/cvtrain", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1); /* the tests never use a real GPU */
    if (argc > 1 && cv_equal(argv[1], "--emulated"))
        use_emulator("0,1,2,3");
    Suite *suite = suite_create(cv_path_name(argv[0]));
    tcase_add_checked_fixture(tests, enter_own_folder, free_scratch);
    tcase_set_timeout(tests, 150);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    bool has_skips = print_skips();
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

    if (failed)
        return EXIT_FAILURE;
    return has_skips ? EXIT_SKIPPED : EXIT_SUCCESS;
}
