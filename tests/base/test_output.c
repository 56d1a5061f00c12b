/* Files that appear whole or not at all. */
#include "base/os/output.h"
#include "support/lab.h"

TEST(a_writer_removes_what_a_killed_one_left_but_not_a_living_ones_file)
{
    cv_error err = {0};
    cv_output living;
    assert_ok(cv_output_open(&living, "out", &err), err);
    assert_ok(cv_output_write(&living, "second", strlen("second"), &err), err);
    write_file("out.0123456789abcdef.tmp", "a killed writer's");
    write_file("out.tmp", "a user's");

    cv_bytes first = {.data = "first", .size = strlen("first")};
    assert_ok(cv_file_replace("out", &first, 1, &err), err);
    assert_ok(cv_output_close(&living, true, &err), err);

    ck_assert_str_eq(try_shell("ls out out.*").out, "out\nout.tmp\n");
    ck_assert_str_eq(read_file("out", NULL), "second");
}
