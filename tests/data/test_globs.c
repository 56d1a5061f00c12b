/* Which files a source has, and in what order. */
#include "support/lab.h"

#include <sys/stat.h>
#include <unistd.h>

/* Each file holds its own number. */
static void write_tree(void)
{
    static const char *const paths[] = {
        "set/a2.npy", "set/a10.npy", "set/b1.npy", "set/day/c.npy", "set/day/site/d.npy", "set/.hidden/e.npy",
    };
    for (int k = 0; k < CV_COUNT(paths); k++)
        write_counting(paths[k], "(1,)", k);
    write_file("set/_SUCCESS", "");
    write_file("set/._a2.npy", "what macOS leaves");
}

static const struct {
    const char *name, *files, *want;
} globs[] = {
    {.name = "a star", .files = "set/*.npy", .want = "(3) 0 1 2"},
    {.name = "two stars", .files = "set/**/*.npy", .want = "(5) 0 1 2 3 4"},
    {.name = "braces", .files = "set/{a2,day/c}.npy", .want = "(2) 0 3"},
    {.name = "braces that overlap", .files = "set/{a*,*2}.npy", .want = "(2) 0 1"},
    {.name = "two ways to one file", .files = "set/{b1,day/../b1}.npy", .want = "(1) 2"},
    {.name = "a folder", .files = "set", .want = "(5) 0 1 2 3 4"},
};

TEST_NAMED_CASES(each_file_comes_once_in_natural_order, globs)
{
    write_tree();

    ck_assert_str_eq(converted(text_of("'%s'", given.files)), given.want);
}

TEST(two_stars_do_not_go_round_a_link)
{
    write_tree();
    ck_assert_int_eq(symlink("..", "set/day/up"), 0);

    ck_assert_str_eq(converted("'set/**/*.npy'"), "(5) 0 1 2 3 4");
}

TEST(both_files_of_a_pair_are_one_recording)
{
    write_bytes("r.sigmf-data", "\1\2", 2);
    write_file("r.sigmf-meta", "{\"global\": {\"core:datatype\": \"ci8\"}}");

    ck_assert_str_eq(converted("'r.*'"), "(1) 1+2i");
}

/* Root can read any folder, so it gives up that right for this command. */
TEST(a_folder_that_cannot_be_read_is_an_error)
{
    const char *as_a_user = geteuid() == 0 ? "setpriv --bounding-set=-dac_override,-dac_read_search" : "";
    if (try_shell(text_of("%s true", as_a_user)).status != 0)
        skip_test("root cannot give up its rights here");
    write_tree();
    ck_assert_int_eq(chmod("set/day", 0), 0);

    outcome done = try_shell(text_of("%s \"$CVTRAIN\" convert 'set/*/*.npy' out.npy", as_a_user));

    ck_assert_int_eq(chmod("set/day", S_IRWXU), 0);
    assert_status(done, 2);
    assert_contains(done.err, "cannot read the folder");
}

TEST(a_folder_with_no_files_is_refused)
{
    make_folder("set");
    write_file("set/_SUCCESS", "");

    assert_contains(refusal("convert set out.npy"), "has no files");
}
