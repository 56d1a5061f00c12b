/* What a build from source says on a system that lacks libraries. */
#include "support/lab.h"

/* Configures it with every library hidden, and returns the error. */
static const char *configure_on_a_bare_system(const char *options)
{
    const char *hidden = "-DCMAKE_FIND_ROOT_PATH=\"$PWD\" -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY "
                         "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY";
    setenv("PKG_CONFIG_LIBDIR", current_folder(), 1);
    unsetenv("PKG_CONFIG_PATH");

    outcome done = try_shell(text_of("cmake -S '" SOURCE_FOLDER "' -B build -G Ninja %s %s", hidden, options));

    assert_status(done, 1);
    return done.err;
}

#define NEEDED                                                                                    \
    "libyaml-dev libjansson-dev libxxhash-dev libpng-dev zlib1g-dev libcsv-dev librandom123-dev " \
    "libprotobuf-c-dev libonnx-dev"

TEST(all_that_the_program_needs_is_listed_at_once)
{
    assert_contains(configure_on_a_bare_system(""), "apt install " NEEDED "\n");
}

TEST(a_missing_compiler_is_listed_with_the_libraries)
{
    setenv("CC", "false", 1);

    assert_contains(configure_on_a_bare_system(""), "apt install gcc libc6-dev " NEEDED "\n");
}

/* scikit-build-core sets SKBUILD. */
TEST(under_pip_the_readers_are_needed_unless_they_are_left_out)
{
    const char *message = configure_on_a_bare_system("-DSKBUILD=2 -DCVTRAIN_WITHOUT=wav,parquet");

    assert_contains(message, NEEDED " libhdf5-dev liblzf-dev libmatio-dev libarchive-dev\n");
    assert_contains(message, "CVTRAIN_WITHOUT=wav,parquet,hdf5,mat,zip\n");
}
