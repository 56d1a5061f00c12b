/* The cache of decoded copies, which serves files that cannot be read at random. */
#include "formats/formats.h"
#include "support/lab.h"

#include <unistd.h>

/* A 2 x 2 IDX file of the bytes 1, 2, 3 and `last`. */
static void write_gzipped_digits(char last)
{
    const char file[] = {0, 0, 8, 2, 0, 0, 0, 2, 0, 0, 0, 2, 1, 2, 3, last};
    write_bytes("digits", file, sizeof file);
    shell("gzip -f digits");
}

static void assert_digits_are_read(char last)
{
    float got[4] = {0};
    const float want[] = {1, 2, 3, last};
    ck_assert_str_eq(try_read_array("digits.gz", got), "");

    for (int k = 0; k < CV_COUNT(want); k++)
        assert_near(got[k], want[k], 0);
}

static const char *error_of_digits(void)
{
    float numbers[4];
    return try_read_array("digits.gz", numbers);
}

static const char *inodes_of_copies(void)
{
    return try_shell("ls -i cache/*/").out;
}

TEST(a_gzip_file_is_decoded_once)
{
    write_gzipped_digits(4);
    assert_digits_are_read(4);
    const char *first = inodes_of_copies();

    assert_digits_are_read(4);

    ck_assert_str_eq(inodes_of_copies(), first);
}

TEST(the_copy_of_a_file_that_has_changed_is_replaced)
{
    write_gzipped_digits(4);
    assert_digits_are_read(4);
    usleep(20000); /* past the clock's tick */

    write_gzipped_digits(9);

    assert_digits_are_read(9);
    ck_assert_int_eq(count_cached_copies(), 1);
}

TEST(a_cut_gzip_file_leaves_nothing_in_the_cache)
{
    write_gzipped_digits(4);

    cut_file("digits.gz", 5);

    assert_contains(error_of_digits(), "digits.gz: the gzip data is cut short");
    ck_assert_int_eq(count_cached_copies(), 0);
}

#define OVERWRITE "printf xx | dd of=$copy bs=1 seek=14 conv=notrunc"

static const struct {
    const char *name, *command;
} damages[] = {
    {.name = "cut", .command = "truncate -s -2 $copy"},
    {.name = "overwritten", .command = OVERWRITE},
    {.name = "with its time put back", .command = "touch -r $copy times; " OVERWRITE "; touch -r times $copy"},
};

TEST_NAMED_CASES(a_damaged_copy_is_decoded_again, damages)
{
    write_gzipped_digits(4);
    assert_digits_are_read(4);

    shell(text_of("copy=$(find cache/*/ -type f); %s", given.command));

    assert_digits_are_read(4);
    ck_assert_int_eq(count_cached_copies(), 1);
}

/* No folder can be made under either of these, since they are files. */
static void leave_no_home(void)
{
    unsetenv("CVTRAIN_CACHE");
    setenv("XDG_CACHE_HOME", "/proc/self/exe/cache", 1);
    setenv("HOME", "/dev/null", 1);
    setenv("TMPDIR", ".", 1);
}

TEST(without_a_writable_home_the_cache_is_a_private_temporary_folder)
{
    write_gzipped_digits(4);
    leave_no_home();

    assert_digits_are_read(4);

    ck_assert_str_eq(try_shell("stat -c %a cvtrain-cache-*").out, "700\n");
}

TEST(a_temporary_cache_that_others_can_write_is_not_used)
{
    write_gzipped_digits(4);
    leave_no_home();

    shell("mkdir -m 777 cvtrain-cache-$(id -u)");

    assert_contains(error_of_digits(), "is not this user's own folder; CVTRAIN_CACHE chooses another");
}

static cv_array *open_table(cv_request request)
{
    cv_error err = {0};
    request.access = CV_READ_AT_RANDOM;
    cv_array *array = cv_array_open("a.csv", &request, &err);
    assert_ok(array, err);
    return array;
}

/* The second reader holds the table in memory, and so makes no new copy. */
TEST(a_copy_that_has_failed_its_checksum_is_not_left_for_a_reader_that_trusts_the_cache)
{
    shell("seq 40000 > a.csv");
    cv_array_close(open_table((cv_request){.spares_memory = true}));
    decay_the_cache();

    cv_array_close(open_table((cv_request){0}));

    ck_assert_int_eq(count_cached_copies(), 0);
}

TEST(a_reader_that_is_short_of_memory_reads_small_files_through_the_cache)
{
    write_file("a.csv", "1,2\n3,4\n");

    cv_array *array = open_table((cv_request){.spares_memory = true});

    cv_error err = {0};
    float got[2] = {0};
    assert_ok(cv_array_read(array, 2, 2, got, &err), err);
    ck_assert(!array->is_held);
    assert_near(got[0], 3, 0);
    assert_near(got[1], 4, 0);
    cv_array_close(array);
}
