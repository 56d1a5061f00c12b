/* The commands and the programs that the manual shows. */
#include "support/lab.h"

static void write_iq_table(const char *path)
{
    const char *text = "I,Q\n";
    for (int row = 0; row < 300; row++)
        text = text_of("%s%.3f,%.3f\n", text, draw_normal(), draw_normal());
    write_file(path, text);
}

/* Small stand-ins for what the pages take a reader to have. A format is known by its contents, not by its name. */
static void write_readers_files(void)
{
    /* The scene is wide enough for patches that lie apart. */
    enum { HEIGHT = 4, WIDTH = 150, PIXELS = HEIGHT * WIDTH, RASTERS = 9 };
    uint8_t labels[PIXELS];
    for (int k = 0; k < PIXELS; k++)
        labels[k] = k % 4;
    shell("cp -R '" SOURCE_FOLDER "/configs' .");

    write_array("iq.npy", "<c8", "(40, 1, 128)", draw_normals((size_t)40 * 128 * 2));
    write_array("labels.npy", "|u1", "(40,)", labels);

    write_bytes("capture.cf32", draw_normals((size_t)10000 * 2), (size_t)10000 * 2 * sizeof(float));

    make_folder("data/mri");
    write_array("data/mri/se_t1_sag_data.mat", "<c8", "(256, 256)", draw_normals((size_t)256 * 256 * 2));
    unsetenv("HEAD_SLICE");
    write_array("data/mri/cartesian_ksp.npy", "<c8", "(2, 30, 28)", draw_normals((size_t)2 * 30 * 28 * 2));
    unsetenv("COIL_SLICE");

    write_polsarpro("data/flevoland/T3", 'T', HEIGHT, WIDTH, draw_normals((size_t)RASTERS * PIXELS));
    write_array("data/flevoland/Flevoland_gt.mat", "|u1", "(4, 150)", labels);
    unsetenv("FLEVOLAND");

    make_folder("data/mnist");
    write_array("data/mnist/train-images-idx3-ubyte.gz", "<f4", "(8, 28, 28)", draw_normals((size_t)8 * 28 * 28));
    unsetenv("MNIST");

    make_folder("data/speech/train/3");
    make_folder("data/speech/test/3");
    for (int take = 0; take < 15; take++) {
        const char *path = text_of("data/speech/%s/3/3_george_%d.wav", take < 5 ? "test" : "train", take);
        write_array(path, "<f4", "(3000,)", draw_normals(3000));
    }

    make_folder("data/amplifier");
    const char *splits[] = {"train", "val", "test"};
    for (int k = 0; k < 3; k++) {
        write_iq_table(text_of("data/amplifier/%s_input.csv", splits[k]));
        write_iq_table(text_of("data/amplifier/%s_output.csv", splits[k]));
    }
}

static const char *text_from(text_list lines)
{
    const char *text = "";
    for (int k = 0; k < lines.count; k++)
        text = text_of("%s%s\n", text, lines.items[k]);
    return text;
}

/* A block of YAML whose first line is a comment with a file's name is saved as that file. */
static void save_if_named(text_list lines)
{
    const char *first = lines.items[0];
    if (has_prefix(first, "# ") && cv_ends_with(first, ".yaml"))
        write_file(first + strlen("# "), text_from(lines));
}

/* Its opening comment starts with its name and a colon. It is built against an installed library. */
static void save_program(text_list lines)
{
    const char *name = lines.items[0] + strlen("/* ");
    write_file(split_text(name, ':').items[0], text_from(lines));

    shell("cmake --install '" BUILD_FOLDER "' --prefix prefix");
    setenv("PKG_CONFIG_PATH", "prefix/lib/pkgconfig", 1);
    setenv("LD_LIBRARY_PATH", "prefix/lib", 1);
}

/* Each training is cut to one step. */
static const char short_trainings[] =
    "set -o pipefail\n"
    "cvtrain() {\n"
    "    case $1 in fit | sweep) set -- \"$@\" trainer.max_steps=1 trainer.limit_val_batches=1 ;; esac\n"
    "    \"$CVTRAIN\" \"$@\"\n"
    "}\n";

static bool sets_a_variable(const char *line)
{
    size_t name_length = strspn(line, "abcdefghijklmnopqrstuvwxyz");
    return name_length > 0 && line[name_length] == '=';
}

static bool is_a_command(const char *line)
{
    static const char *const starts[] = {"cvtrain ", "cmp ", "cat ", "cc ", "./"};
    for (int k = 0; k < CV_COUNT(starts); k++)
        if (has_prefix(line, starts[k]))
            return true;
    return false;
}

/* Each command runs after the `prelude`, which gains the variables that the page sets. Returns how many commands there
 * were. */
static int run_commands(text_list lines, const char **prelude)
{
    int count = 0;
    for (int k = 0; k < lines.count; k++) {
        const char *line = lines.items[k];
        if (sets_a_variable(line))
            *prelude = text_of("%s%s\n", *prelude, line);
        if (is_a_command(line)) {
            shell(text_of("%s%s", *prelude, line));
            count++;
        }
    }
    return count;
}

/* The lines between the fence at `opening` and the next one. */
static text_list block_after(text_list page, int opening)
{
    int closing = opening + 1;
    while (closing < page.count && !has_prefix(page.items[closing], "```"))
        closing++;
    return (text_list){.count = closing - opening - 1, .items = page.items + opening + 1};
}

/* The Python of the page on PyTorch needs PyTorch. */
static const struct {
    const char *name;
    bool runs_python;
} pages[] = {
    {.name = "README.md"},
    {.name = "docs/architecture.md"},
    {.name = "docs/commands.md"},
    {.name = "docs/deployment.md", .runs_python = true},
    {.name = "docs/examples.md"},
    {.name = "docs/install.md"},
    {.name = "docs/language.md"},
    {.name = "docs/onnx.md", .runs_python = true},
    {.name = "docs/papers.md"},
    {.name = "docs/python.md", .runs_python = true},
    {.name = "docs/studies.md"},
    {.name = "docs/pytorch.md"},
    {.name = "docs/tutorial.md", .runs_python = true},
};

/* A page's blocks of Python are one script, which runs after its commands. */
TEST_NAMED_CASES(the_commands_of_a_page_work_in_order, pages)
{
    write_readers_files();
    text_list page = split_lines(read_file(text_of(SOURCE_FOLDER "/%s", given.name), NULL));

    const char *prelude = short_trainings;
    const char *script = "";
    int examples = 0;
    for (int line = 0; line < page.count; line++) {
        if (cv_equal(page.items[line], "```yaml"))
            save_if_named(block_after(page, line));
        if (cv_equal(page.items[line], "```c"))
            save_program(block_after(page, line));
        if (cv_equal(page.items[line], "```sh"))
            examples += run_commands(block_after(page, line), &prelude);

        if (given.runs_python && cv_equal(page.items[line], "```python")) {
            script = text_of("%s%s", script, text_from(block_after(page, line)));
            examples++;
        }
    }

    if (given.runs_python) {
        write_file("page.py", script);
        shell("PYTHONPATH='" SOURCE_FOLDER "/python:" SOURCE_FOLDER "/build/deps/onnx' python3 -B page.py");
    }
    ck_assert_int_ge(examples, 2);
}
