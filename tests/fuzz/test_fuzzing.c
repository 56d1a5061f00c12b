/* The inputs that fuzzing starts from, and those on which it has found a fault. */
#include "fuzz/parsers.h"
#include "support/lab.h"

#include <glob.h>

/* In tests/fuzz/inputs, a name starts with the parser. Those with `good` in it must be accepted, and the others
 * refused. */
TEST(kept_inputs_are_accepted_or_refused_and_do_no_harm)
{
    glob_t found;
    ck_assert_int_eq(glob(SOURCE_FOLDER "/tests/fuzz/inputs/*", 0, NULL, &found), 0);
    for (size_t k = 0; k < found.gl_pathc; k++) {
        size_t size;
        cv_error err = {0};
        const char *bytes = read_file(found.gl_pathv[k], &size), *name = cv_path_name(found.gl_pathv[k]);
        bool is_accepted = feed_parser(text_of("%.*s", (int)strcspn(name, "-"), name), bytes, size, &err);
        ck_assert_msg(strstr(name, "good") ? is_accepted : !is_accepted && err.status == CV_BAD_INPUT, "%s: %s", name,
                      err.message);
    }
    globfree(&found);
}
