/* The program as it is installed. */
#include "base/version.h"
#include "support/lab.h"

static void install_and_move(void)
{
    shell("cmake --install '" BUILD_FOLDER "' --prefix \"$PWD/first\" && mv first prefix");
}

/* The version lists the modules. */
TEST(an_installed_copy_can_move_and_has_its_modules_and_examples)
{
    const char *version_as_built = run("--version").out;

    install_and_move();
    setenv("CVTRAIN", "prefix/bin/cvtrain", 1);

    ck_assert_str_eq(run("--version").out, version_as_built);
    run("fit prefix/share/cvtrain/configs/real_linear.yaml --out a --ranks 2");
}

TEST(cmake_finds_the_library_of_an_installed_copy_by_its_version)
{
    install_and_move();
    write_file("main.cc", "#include <cvtrain.h>\n#include <cstdio>\nint main() { std::puts(cvtrain_version()); }\n");
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\n"
                                 "project(user CXX)\n"
                                 "find_package(cvtrain " CV_VERSION " REQUIRED)\n"
                                 "add_executable(user main.cc)\n"
                                 "target_link_libraries(user cvtrain::cvtrain)\n");

    shell("cmake -B made -G Ninja -DCMAKE_PREFIX_PATH=\"$PWD/prefix\" && cmake --build made");

    ck_assert_str_eq(try_shell("made/user").out, CV_VERSION "\n");
}

TEST(an_installed_copy_has_its_licence_and_the_notices_of_what_it_holds)
{
    install_and_move();

    assert_contains(read_file("prefix/share/doc/cvtrain/LICENSE", NULL), "the cvtrain authors");
    const char *random123 = read_file("prefix/share/doc/cvtrain/notices/random123.txt", NULL);
    assert_contains(random123, "D. E. Shaw Research");
    assert_contains(random123, "SUCH DAMAGE.");
    if (cv_file_exists("prefix/lib/cvtrain/cvtrain-parquet.so"))
        assert_contains(read_file("prefix/share/doc/cvtrain/notices/arrow/NOTICE.txt", NULL), "Apache Arrow");
}

TEST(an_installed_copy_has_its_manual_page_and_completion)
{
    install_and_move();

    outcome completed = try_shell(". prefix/share/bash-completion/completions/cvtrain\n"
                                  "COMP_WORDS=(cvtrain fit --resume-)\n"
                                  "COMP_CWORD=2\n"
                                  "_cvtrain cvtrain --resume- fit\n"
                                  "echo \"${COMPREPLY[@]}\"");

    ck_assert_str_eq(completed.out, "--resume-from\n");
    assert_contains(read_file("prefix/share/man/man1/cvtrain.1", NULL), "cvtrain predict CHECKPOINT");
}
