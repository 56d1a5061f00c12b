/* The inputs that fuzzing starts from, and those on which it has found a fault. Each file in tests/fuzz/inputs is named
 * PARSER-good... if it must be accepted, and PARSER-... if it must be refused. */
#include "fuzz/parsers.h"
#include "support/lab.h"

static void assert_verdict_as_named(const char *path)
{
    const char *name = cv_path_name(path);
    const char *parser = split_text(name, '-').items[0];
    size_t size;
    const char *bytes = read_file(path, &size);

    cv_error err = {0};
    bool is_accepted = feed_parser(parser, bytes, size, &err);

    if (strstr(name, "good"))
        ck_assert_msg(is_accepted, "%s is refused: %s", name, err.message);
    else
        ck_assert_msg(!is_accepted && err.status == CV_BAD_INPUT, "%s is not refused: %s", name, err.message);
}

TEST(saved_inputs_are_accepted_or_refused_and_do_no_harm)
{
    text_list paths = matching_paths(SOURCE_FOLDER "/tests/fuzz/inputs/*");

    for (int k = 0; k < paths.count; k++)
        assert_verdict_as_named(paths.items[k]);
}
