/* The wheel that tools/wheel has made, and its notices. */
#include "formats/hdf5_files.h"
#include "support/lab.h"
#include "support/specs.h"

#define WHEEL "'" BUILD_FOLDER "'/cvtrain-*.whl"

/* From then on, the program is the environment's. */
static void install_wheel(void)
{
    if (try_shell("ls " WHEEL).status != 0)
        skip_test("tools/wheel has not been run");

    shell("python3 -m venv --without-pip env");
    shell("python3 -m pip --python env/bin/python install --no-index --no-deps " WHEEL);
    setenv("CVTRAIN", "env/bin/cvtrain", 1);
}

static void assert_trains_as_the_build_does(const char *source, const char *name)
{
    write_spec(text_of("train: {x: %s}", source), "{type: linear, out_features: 1}", "loss: {type: mse, target: 1}");

    const char *installed = run("fit spec.yaml --json --ranks 2 --out %s", name).out;
    const char *built = try_shell("'" BUILD_FOLDER "/cvtrain' fit spec.yaml --json").out;

    ck_assert_str_eq(field(installed, "digest"), field(built, "digest"));
}

/* What every manylinux system has. */
static bool is_system_library(const char *name)
{
    static const char *const names[] = {"libc.",  "libdl.", "libgcc_s.",  "libm.",      "libpthread.",
                                        "librt.", "libz.",  "libresolv.", "libstdc++.", "libmvec."};
    for (int k = 0; k < CV_COUNT(names); k++)
        if (has_prefix(name, names[k]))
            return true;
    return false;
}

static void assert_needs_only_its_own_libraries(void)
{
    outcome listed = try_shell("ldd env/bin/cvtrain env/lib/cvtrain/*cvtrain*.so | grep -F '=>' | tr -d '\t'");
    assert_contains(listed.out, "libhdf5");

    text_list libraries = split_lines(listed.out);
    for (int k = 0; k < libraries.count; k++)
        if (!is_system_library(libraries.items[k]))
            assert_contains(libraries.items[k], "/env/");
}

static void assert_has_notices(void)
{
    const char *notices = matching_paths("env/lib/python*/site-packages/cvtrain-*/licenses/notices").items[0];
    const char *index = read_file(text_of("%s/README.txt", notices), NULL);

    text_list libraries = matching_paths("env/lib/cvtrain/lib*.so.*");
    for (int k = 0; k < libraries.count; k++)
        assert_contains(index, cv_path_name(libraries.items[k]));
    assert_contains(read_file(text_of("%s/libcsv3.txt", notices), NULL), "Lesser General Public");
    assert_contains(read_file(text_of("%s/common-licenses/LGPL-2.1", notices), NULL), "Version 2.1");
}

/* Installing takes seconds, so this test makes all the checks. */
TEST(in_a_new_environment_it_trains_and_predicts_with_what_it_carries)
{
    shell("PYTHONPATH='" ARROW_FOLDER "/..' python3 -B '" SOURCE_FOLDER "/tests/formats/write_parquet.py'");
    add_dataset("a.h5",
                (dataset){.name = "x", .type = H5T_NATIVE_FLOAT, .ndim = 2, .sizes = {8, 3}, .data = draw_normals(24)});
    write_file("use.py", "import cvtrain\n"
                         "run = cvtrain.fit('spec.yaml', seed=1)\n"
                         "print(cvtrain.load(run['folder'] + '/last.safetensors')([[1, 2, 3]] * 5).shape)\n");

    install_wheel();

    ck_assert(has_prefix(read_file("env/bin/cvtrain", NULL), "\177ELF"));
    assert_needs_only_its_own_libraries();
    assert_has_notices();

    assert_trains_as_the_build_does("{files: table.parquet, key: fixed}", "parquet");
    assert_trains_as_the_build_does("a.h5", "hdf5");

    outcome used = try_shell("PYTHONPATH='" SOURCE_FOLDER "/build/deps/numpy' env/bin/python use.py");
    assert_status(used, 0);
    ck_assert_str_eq(used.out, "(5, 1)\n");
}

static const struct {
    const char *name, *library, *message;
} unfit_libraries[] = {
    {.name = "under the GPL", .library = "libfftw3f-0123abcd.so.3", .message = "GPL-2.0-or-later alone"},
    {.name = "of an unknown licence", .library = "libnovel-0123abcd.so.1", .message = "its licence is not known"},
    {.name = "from no package", .library = "libcsv-0123abcd.so.99", .message = "it has no notice"},
    {.name = "Arrow without its notice", .library = "libarrow.so.1", .message = "it has no notice"},
};

TEST_NAMED_CASES(a_library_that_may_not_be_bundled_stops_the_build, unfit_libraries)
{
    shell("mkdir -p a.dist-info a.data/data/lib/cvtrain a.data/data/share/doc/cvtrain/notices");
    write_file(text_of("a.data/data/lib/cvtrain/%s", given.library), "\177ELF");

    outcome done = try_shell("python3 '" SOURCE_FOLDER "/tools/add_notices.py' .");

    assert_status(done, 1);
    assert_contains(done.err, given.library);
    assert_contains(done.err, given.message);
}
