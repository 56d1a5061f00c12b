/* The pages that repeat what the program prints, or what its source says. */
#include "support/lab.h"

static const char *reference_page(void)
{
    return read_file(SOURCE_FOLDER "/docs/reference.md", NULL);
}

TEST(the_reference_page_is_current)
{
    const char *printed = run("help --all").out;

    ck_assert_msg(cv_equal(printed, reference_page()), "run: build/cvtrain help --all > docs/reference.md");
}

TEST(help_on_a_name_gives_its_entry_of_the_reference)
{
    const char *printed = run("help modReLU").out;

    assert_contains(printed, "### modrelu");
    assert_contains(reference_page(), strstr(printed, "### modrelu"));
}

TEST(help_on_a_misspelt_name_suggests_the_right_one)
{
    assert_contains(refusal("help cardiod"), "did you mean 'cardioid'?");
}

TEST(the_page_on_adding_a_layer_shows_the_real_file)
{
    const char *page = read_file(SOURCE_FOLDER "/docs/adding-a-layer.md", NULL);
    const char *source = read_file(SOURCE_FOLDER "/lib/layers/log1p_amplitude.c", NULL);

    assert_contains(page, source);
}
