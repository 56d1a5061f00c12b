/* tools/check-includes, on small trees that break each of its rules. */
#include "support/lab.h"

static const char check_the_tree[] = "'" SOURCE_FOLDER "/tools/check-includes' .";

static void write_sound_tree(void)
{
    shell("mkdir -p cmd lib/base lib/layers lib/run && touch lib/base/text.h lib/run/fit.h lib/run/log.h");
    write_file("lib/run/fit.c", "#include \"run/fit.h\"\n#include \"run/log.h\"\n#include \"base/text.h\"\n");
}

TEST(a_sound_tree_passes_however_many_layers_it_has)
{
    write_sound_tree();
    shell("seq -f lib/layers/%g.c 40 | xargs touch");

    assert_status(try_shell(check_the_tree), 0);
}

static const struct {
    const char *name, *change, *complaint;
} faults[] = {
    {.name = "upwards",
     .change = "echo '#include \"run/log.h\"' >lib/base/text.c",
     .complaint = "lib/base/text.c:1: base may not include run"},
    {.name = "cycle",
     .change = "echo '#include \"run/fit.h\"' >lib/run/log.c",
     .complaint = "cycle:\n    lib/run/fit\n    lib/run/log\n"},
    {.name = "crowded", .change = "seq -f lib/run/%g.c 23 | xargs touch", .complaint = "lib/run has 26 source files"},
    {.name = "unknown_module",
     .change = "mkdir lib/misc && echo '#include \"base/text.h\"' >lib/misc/a.c",
     .complaint = "the module misc has no place"},
};

TEST_NAMED_CASES(a_fault_in_the_tree_is_named, faults)
{
    write_sound_tree();
    shell(given.change);

    outcome done = try_shell(check_the_tree);

    assert_status(done, 1);
    assert_contains(done.err, given.complaint);
}
