/* The manual's commands and links, and the installed program. */
#include "support/lab.h"

#include <glob.h>

static float *random_numbers(size_t count)
{
    float *numbers = scratch(count * sizeof(float));
    for (size_t k = 0; k < count; k++)
        numbers[k] = (float)draw_normal();
    return numbers;
}

/* Small stand-ins for what the pages take a reader to have. */
static void write_readers_files(void)
{
    static const char *const rasters[] = {"11", "12_real", "12_imag", "13_real", "13_imag",
                                          "22", "23_real", "23_imag", "33"};
    unsigned char labels[400];
    for (int k = 0; k < CV_COUNT(labels); k++)
        labels[k] = (unsigned char)(k % 4);
    shell("cp -R '" SOURCE_FOLDER "/configs' . && mkdir -p data/flevoland/T3 data/mri");
    write_npy("iq.npy", "<c8", "(40, 1, 128)", random_numbers((size_t)40 * 256), (size_t)40 * 128 * 8);
    write_npy("labels.npy", "|u1", "(40,)", labels, 40);
    write_npy("data/mri/se_t1_sag_data.mat", "<c8", "(256, 256)", random_numbers((size_t)256 * 512),
              (size_t)256 * 256 * 8);
    write_npy("data/flevoland/Flevoland_gt.mat", "|u1", "(20, 20)", labels, sizeof labels);
    write_file("data/flevoland/T3/config.txt", "Nrow\n20\n---------\nNcol\n20\n");
    for (int k = 0; k < CV_COUNT(rasters); k++)
        write_bytes(text_of("data/flevoland/T3/T%s.bin", rasters[k]), random_numbers(400), 400 * sizeof(float));
    unsetenv("FLEVOLAND");
    unsetenv("HEAD_SLICE");
}

static bool starts(const char *text, const char *part)
{
    return strncmp(text, part, strlen(part)) == 0;
}

static const char *const pages[] = {"README.md", "docs/commands.md", "docs/examples.md", "docs/install.md",
                                    "docs/pytorch.md"};

/* A block of YAML that begins with a file's name is saved as that file. */
TEST_EACH(the_commands_of_a_page_work_in_order, CV_COUNT(pages))
{
    const char *shortened = "cvtrain() { [ $1 != fit ] || set -- \"$@\" trainer.max_steps=1 "
                            "trainer.limit_val_batches=1; \"$CVTRAIN\" \"$@\"; }";
    char *rest = (char *)read_file(text_of(SOURCE_FOLDER "/%s", pages[i]), NULL);
    const char *fence = "";
    int commands = 0;
    write_readers_files();
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (cv_equal(fence, "```yaml") && starts(line, "# ") && cv_ends_with(line, ".yaml"))
            write_bytes(line + 2, rest, strstr(rest, "```") - rest);
        if (starts(line, "```"))
            fence = line;
        if (!cv_equal(fence, "```sh") || !(starts(line, "cvtrain ") || starts(line, "cmp ")))
            continue;
        shell(text_of("%s; %s", shortened, line));
        commands++;
    }
    ck_assert_int_ge(commands, 2);
}

static bool has_heading(const char *page, const char *anchor)
{
    for (const char *at = page; (at = strstr(at, "# ")); at++) {
        char slug[200] = "", *end = slug;
        for (const char *c = at + 2; *c && *c != '\n' && end < slug + sizeof slug - 1; c++)
            if (*c != ',' && *c != '`')
                *end++ = (char)(*c == ' ' ? '-' : *c >= 'A' && *c <= 'Z' ? *c + 'a' - 'A' : *c);
        if (cv_equal(slug, anchor))
            return true;
    }
    return false;
}

TEST(every_link_leads_somewhere)
{
    glob_t found;
    ck_assert_int_eq(glob(SOURCE_FOLDER "/{,docs/,data/}*.md", GLOB_BRACE, NULL, &found), 0);
    for (size_t k = 0; k < found.gl_pathc; k++) {
        const char *page = found.gl_pathv[k];
        for (const char *at = read_file(page, NULL); (at = strstr(at, "](")); at++) {
            char *anchor = (char *)text_of("%.*s", (int)strcspn(at + 2, ")"), at + 2), *file = strsep(&anchor, "#");
            const char *target = *file ? text_of("%.*s%s", (int)(cv_path_name(page) - page), page, file) : page;
            ck_assert_msg(cv_file_exists(target) && (!anchor || has_heading(read_file(target, NULL), anchor)),
                          "%s: %.60s", page, at);
        }
    }
    globfree(&found);
}

TEST(an_installed_copy_can_move_and_has_its_modules_examples_and_completion)
{
    shell("cmake --install '" BUILD_FOLDER "' --prefix \"$PWD/first\" && mv first prefix");
    const char *built = run("--version").out;
    setenv("CVTRAIN", "prefix/bin/cvtrain", 1);
    ck_assert_str_eq(run("--version").out, built);
    run("fit prefix/share/cvtrain/configs/real_linear.yaml --out a --ranks 2");
    assert_contains(read_file("prefix/share/man/man1/cvtrain.1", NULL), "cvtrain predict CHECKPOINT");
    outcome done =
        finish(start(". prefix/share/bash-completion/completions/cvtrain; COMP_WORDS=(cvtrain fit --resume-); "
                     "COMP_CWORD=2; _cvtrain cvtrain --resume- fit; echo \"${COMPREPLY[@]}\""));
    ck_assert_str_eq(done.out, "--resume-from\n");
}
