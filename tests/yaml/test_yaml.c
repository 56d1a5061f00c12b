/* Reading YAML, overriding its values, and writing it again. */
#include "base/memory.h"
#include "support/test.h"
#include "yaml/yaml.h"

/* The document as it is written out after an override, if `key` is given; or else the error's message. */
static const char *overridden(const char *text, const char *key, const char *value)
{
    const cv_origin origin = {.name = "a.yaml", .folder = "/", .has_lines = true};
    cv_arena arena = {0};
    cv_error err = {0};
    char *written = NULL;

    cv_yaml *root = cv_yaml_parse(&arena, text, strlen(text), &origin, &err);
    if (!root)
        goto done;
    if (key && !cv_yaml_override(&arena, root, key, value, &err))
        goto done;
    written = cv_yaml_write(root, CV_PATHS_AS_WRITTEN, &err);

done:
    text = text_of("%s", written ? written : err.message);
    free(written);
    cv_arena_free(&arena);
    return text;
}

static const char *rewritten(const char *text)
{
    return overridden(text, NULL, NULL);
}

TEST(numbers_have_one_spelling_and_text_stays_text)
{
    const char *written = rewritten("[3e-4, 1.0e-3, 1e-8, +7, '7', y, no, 1-2, ~]");

    ck_assert_str_eq(written, "[0.0003, 0.001, 1.0e-08, 7, '7', y, 'no', 1-2, null]\n");
}

TEST(json_is_valid_input)
{
    const char *written = rewritten("{\"a\":[1,2.5,true],\"b\":\"c\"}");

    ck_assert_str_eq(written, "a: [1, 2.5, true]\n"
                              "b: c\n");
}

TEST(own_keys_win_over_merged_ones)
{
    const char *written = rewritten("[&p {a: 1, b: 2}, &q {b: 3, c: 4}, {a: 5, <<: [*p, *q]}]");

    ck_assert_str_eq(written, "- {a: 1, b: 2}\n"
                              "- {b: 3, c: 4}\n"
                              "- {a: 5, b: 2, c: 4}\n");
}

TEST(an_override_changes_one_use_of_an_anchor)
{
    const char *written = overridden("k: [&p {a: 1}, *p]", "k.0.a", "[2, 3]");

    ck_assert_str_eq(written, "k:\n"
                              "- {a: [2, 3]}\n"
                              "- {a: 1}\n");
}

TEST(an_override_beyond_the_end_of_a_list_is_refused)
{
    assert_contains(overridden("k: [1]", "k.5", "2"), "k.5=2: '5' is not an index");
}

/* Each line has six uses of the one before, so the last stands for billions of values. */
TEST(aliases_that_multiply_are_refused)
{
    const char *document = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
    for (int line = 1; line < 12; line++) {
        const char *alias = text_of("*a%d", line - 1);
        const char *three = text_of("%s, %s, %s", alias, alias, alias);
        document = text_of("%sa%d: &a%d [%s, %s]\n", document, line, line, three, three);
    }

    assert_contains(rewritten(document), "limit of 200000 values");
}

TEST(deep_nesting_is_refused)
{
    enum { DEPTH = 100000 };
    const char *brackets = memset(scratch(DEPTH + 1), '[', DEPTH);

    assert_contains(rewritten(brackets), "limit of 64 levels");
}

TEST(an_anchor_cannot_hold_itself)
{
    assert_contains(rewritten("a: &a [*a]"), "no anchor &a");
}
