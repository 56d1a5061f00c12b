/* Tables of text, as spreadsheets and scripts save them. */
#include "support/lab.h"

static const struct {
    const char *name, *text, *options, *want;
} sheets[] = {
    {.name = "plain", .text = "1,2\n3,4", .options = "", .want = "(2, 2) 1 2 3 4"},
    {
        .name = "byte order mark, CRLF and blank rows",
        .text = "\xef\xbb\xbf"
                "a,b\r\n1,2\r\n\r\n,\r\n3,4\r\n",
        .options = "key=b",
        .want = "(2) 2 4",
    },
    {
        .name = "German, under a title",
        .text = "Messung vom Montag;\n\na;b\n1,5;2\n3;-4,25\n",
        .options = "",
        .want = "(2, 2) 1.5 2 3 -4.25",
    },
    {.name = "one column under a title", .text = "My labels\nlabel\n0\n1\n", .options = "", .want = "(2) 0 1"},
    {
        .name = "quotes",
        .text = "Title, with a comma\nname,\"the \"\"x\"\"\"\n\"a,\nb\", 7 \n",
        .options = "'key=the \"x\"'",
        .want = "(1) 7",
    },
    {.name = "unnamed index column", .text = ",label\n0,5\n1,6\n", .options = "", .want = "(2) 5 6"},
    {.name = "Excel's line for the delimiter", .text = "sep=;\nv\n1,5\n2,5\n", .options = "", .want = "(2) 1.5 2.5"},
    {.name = "tabs and bare CR", .text = "x\ty\r1\t2\r3\t4\r", .options = "key=0", .want = "(2) 1 3"},
    {.name = "spaces, after a comment", .text = "# a b\n1e0 2\n 3  4\n", .options = "", .want = "(2, 2) 1 2 3 4"},
    {.name = "complex numbers", .text = "(1+2j),3-4i\n", .options = "", .want = "(1, 2) 1+2i 3-4i"},
    {.name = "Latin-1", .text = "caf\xe9\n1\n", .options = "key=caf\xc3\xa9", .want = "(1) 1"},
    {.name = "a number for a header", .text = "0\n1\n2\n", .options = "header=true", .want = "(2) 1 2"},
};

TEST_NAMED_CASES(a_sheet_gives_its_numbers_however_it_was_saved, sheets)
{
    write_file("a.csv", given.text);

    ck_assert_str_eq(converted(text_of("a.csv %s", given.options)), given.want);
}

TEST(a_sheet_may_be_utf16)
{
    const uint16_t text[] = {0xfeff, 'v', '\r', '\n', '7', '\r', '\n'};
    write_bytes("a.txt", text, sizeof text);

    ck_assert_str_eq(converted("a.txt"), "(1) 7");
}

static const struct {
    const char *text, *options, *message;
} unclear_sheets[] = {
    {.text = "v\n1,5\n2,5\n", .options = "", .message = "one with a decimal comma"},
    {.text = "v\n1,5\n2,5\n", .options = "key=v", .message = "is a decimal comma taken for a delimiter?"},
    {.text = "a;b\n1.5;2,5\n", .options = "", .message = "could group thousands"},
    {.text = "a,b\n\"1,234\",2\n", .options = "", .message = "could group thousands"},
    {.text = "a;b\n1.234,5;2\n", .options = "key=a", .message = "without grouping"},
    {.text = "a,b\n1,2\n3,\n", .options = "key=b", .message = "line 3, column 2 is empty"},
    {.text = "a\n1\nNA\n", .options = "", .message = "line 3, column 1 has 'NA'"},
    {.text = "emu\nbat\nbat\nowl\n", .options = "", .message = "cannot tell whether 'emu' on line 1 names a column"},
    {.text = "a,b\n1,2\n", .options = "key=c", .message = "no column 'c'; it has: a, b"},
    {.text = "a,a\n1,2\n", .options = "key=a", .message = "two columns are called 'a'"},
    {.text = "a\n\"1\n", .options = "", .message = "never closed"},
    {.text = "a\n1e39\n", .options = "", .message = "too large for float32"},
    {.text = "a,b\n1,2.5\n3,(4.5)\n", .options = "", .message = "line 3, column 2 has '(4.5)'"},
    {.text = "a,b\n1,2.5\n3,(4.5)\n", .options = "key=b", .message = "texts, such as '(4.5)'"},
};

TEST_CASES(a_sheet_that_could_be_misread_is_refused, unclear_sheets)
{
    write_file("a.csv", given.text);

    const char *message = refusal("convert a.csv b.npy %s", given.options);

    assert_contains(message, "a.csv");
    assert_contains(message, given.message);
}
