/* Tables of text, as spreadsheets and scripts save them. */
#include "support/arrays.h"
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
    {.text = "a,b\n1,2.5\n3,(4.5)\n", .options = "key=b", .message = "line 3, column 2 has '(4.5)'"},
};

TEST_CASES(a_sheet_that_could_be_misread_is_refused, unclear_sheets)
{
    write_file("a.csv", given.text);

    const char *message = refusal("convert a.csv b.npy %s", given.options);

    assert_contains(message, "a.csv");
    assert_contains(message, given.message);
}

static const struct {
    const char *name, *text, *options, *want;
} written_sheets[] = {
    {.name = "a column called i, under a title", .text = "My run\ni\n1.5\n", .want = "(1) 1.5"},
    {.name = "a complex column called i", .text = "i\n(1+2j)\n", .want = "(1) 1+2i"},
    {
        .name = "frequencies for names",
        .text = "t,2.1,2.2,2.3,2.4,2.5\n0,1,2,3,4,5\n",
        .want = "(1, 6) 0 1 2 3 4 5",
    },
    {.name = "pandas's column numbers", .text = "0,1,2\n0.5,1.0,2.5\n3.0,4.0,5.0\n", .want = "(2, 3) 0.5 1 2.5 3 4 5"},
    {.name = "pandas's column numbers and index", .text = ",0,1\n0,7,8\n1,9,10\n", .want = "(2, 2) 7 8 9 10"},
    {.name = "pandas's series", .text = ",0\n0,cat\n1,dog\n", .want = "(2) cat dog"},
    {.name = "labels that start with 0", .text = "0\n1\n0\n2\n", .want = "(4) 0 1 0 2"},
    {
        .name = "one-hot labels that start with 0,1",
        .text = "0,1\n1,0\n0,1\n",
        .options = "header: false",
        .want = "(3, 2) 0 1 1 0 0 1",
    },
    {.name = "a count from 0", .text = "0,1,2\n3,4,5\n", .want = "(2, 3) 0 1 2 3 4 5"},
    {.name = "a cosine from time 0", .text = "0,1\n0.5,0.88\n1,0.54\n", .want = "(3, 2) 0 1 0.5 0.88 1 0.54"},
    {
        .name = "pandas's complex numbers",
        .text = "0,1,2\n(1+2j),2j,-0j\n(1-0j),(1e-05-1e+20j),0j\n",
        .want = "(2, 3) 1+2i 0+2i 0-0i 1-0i 1e-05-1e+20i 0+0i",
    },
    {
        .name = "savetxt's complex numbers",
        .text = " (1.0e+00+2.0e+00j)  (3.0e+00+-4.0e+00j)\n",
        .want = "(1, 2) 1+2i 3-4i",
    },
    {
        .name = "savetxt's padded complex numbers",
        .text = " (  1.00+  2.00j)  ( -3.00+ -4.00j)\n",
        .want = "(1, 2) 1+2i -3-4i",
    },
    {.name = "MATLAB's complex numbers", .text = "1 + 2i,3 - 4i\n", .want = "(1, 2) 1+2i 3-4i"},
    {
        .name = "imaginary units first",
        .text = "i,-i,1-j,1+i\n2+3i,4,5,6\n",
        .want = "(2, 4) 0+1i 0-1i 1-1i 1+1i 2+3i 4+0i 5+0i 6+0i",
    },
    {.name = "columns called i and q", .text = "i,q\n1,2\n", .want = "(1, 2) 1 2"},
    {.name = "columns called i and j", .text = "i,j\n1,2\n", .want = "(1, 2) 1 2"},
    {.name = "classes called i and j", .text = "label\ni\nj\nk\n", .want = "(3) i j k"},
    {.name = "a comment of numbers", .text = "# 2.4e9 2.5e9\n1 2\n3 4\n", .want = "(2, 2) 1 2 3 4"},
    {
        .name = "comments above and below",
        .text = "# run 7\n#\n# I Q P\n1 2 3\n4 5 6\n# end, at last\n",
        .options = "key: Q",
        .want = "(2) 2 5",
    },
    {
        .name = "names in a comment, with another delimiter",
        .text = "# I,Q\n1 2\n3 4\n",
        .options = "real: I, imag: Q",
        .want = "(2) 1+2i 3+4i",
    },
    {.name = "names in a comment, above texts", .text = "# label\ncat\ndog\n", .want = "(2) cat dog"},
    {.name = "a comment above a header", .text = "# from Monday\na b\n1 2\n", .options = "key: b", .want = "(1) 2"},
    {
        .name = "a semicolon in the last text",
        .text = "label,note\n0,ok\n1,weak; redo\n",
        .options = "key: label",
        .want = "(2) 0 1",
    },
    {
        .name = "a tab in the last text",
        .text = "name,note\ncat,ok\ndog,weak\tredo\n",
        .options = "key: name",
        .want = "(2) cat dog",
    },
    {
        .name = "a semicolon in every text",
        .text = "label,note\n0,a;b\n1,c;d\n",
        .options = "key: note",
        .want = "(2) a;b c;d",
    },
    {.name = "a semicolon in a single column", .text = "label\ncat\ncat\ndog; big\n", .want = "(3) cat cat dog; big"},
    {
        .name = "commas in quotes",
        .text = "label;note\n0;\"a, b, c\"\n1;\"d, e\"\n",
        .options = "key: note",
        .want = "(2) a, b, c d, e",
    },
    {
        .name = "stray quotes",
        .text = "a,b\n5\" disk,1\n\"big\" dog,2\n\"c\",3\n",
        .options = "key: a",
        .want = "(3) 5\" disk big dog c",
    },
    {
        .name = "decimal commas under a title with a comma",
        .text = "Run 7, 2024\n1,5;2,5\n3,5;4,5\n",
        .want = "(2, 2) 1.5 2.5 3.5 4.5",
    },
    {.name = "units", .text = "t,I,Q\ns,V,mV\n1,2,3\n", .want = "(1, 3) 1 2 3"},
    {
        .name = "units in brackets, and a key",
        .text = "t,v,label\n(s),(V),\n1,2,cat\n",
        .options = "key: label",
        .want = "(1) cat",
    },
    {.name = "notes above a wider table", .text = "Model,DSO\nGain,20\nt,I,Q\n1,2,3\n", .want = "(1, 3) 1 2 3"},
    {.name = "skipped lines", .text = "1;\"2\n\n3;4\nt,v\ns,V\n5,6\n", .options = "skip: 3", .want = "(1, 2) 5 6"},
    {.name = "classes with numbers among their names", .text = "label\n0\n1\nA\nB\n", .want = "(4) 0 1 A B"},
    {.name = "a typeset minus", .text = "v\n−1.5\n2\n", .want = "(2) -1.5 2"},
    {
        .name = "a list of names and numbers",
        .text = "t,Q,I\n1,2,3+i\n4,5,6\n",
        .options = "key: [I, 0]",
        .want = "(2, 2) 3+1i 1+0i 6+0i 4+0i",
    },
    {.name = "a list of one", .text = "a,b\n1,2\n", .options = "key: [b]", .want = "(1, 1) 2"},
    {
        .name = "lists of real and imaginary parts",
        .text = "a,b,c,d\n1,2,3,4\n",
        .options = "real: [a, c], imag: [b, d]",
        .want = "(1, 2) 1+2i 3+4i",
    },
    {.name = "empty rows around the data", .text = "a,b\n\n1,2\n3,4\n,\n\n", .want = "(2, 2) 1 2 3 4"},
};

TEST_NAMED_CASES(a_sheet_is_read_as_its_writer_meant_it, written_sheets)
{
    write_file("a.csv", given.text);

    ck_assert_str_eq(array_text("a.csv", given.options), given.want);
    ck_assert_str_eq(array_warning("a.csv", given.options), "");
}

static const struct {
    const char *name, *text, *options, *want, *warning;
} doubtful_sheets[] = {
    {.name = "a comma before an exponent", .text = "1,5e-1\n", .want = "(1, 2) 1 0.5", .warning = "sep=;"},
    {
        .name = "a few numbers for names",
        .text = "t,1,2\n0.5,7,8\n",
        .want = "(1, 3) 0.5 7 8",
        .warning = "line 1 is taken for a header",
    },
    {
        .name = "dashes for units",
        .text = "a,b\n-,-\n7,8\n",
        .want = "(1, 2) 7 8",
        .warning = "line 2 has no numbers",
    },
    {.name = "an empty row", .text = "a\n1\n\n2\n", .want = "(2) 1 2", .warning = "line 3 is an empty row"},
    {
        .name = "several empty rows",
        .text = "a,b\n\n1,2\n,\n3,4\n\n5,6\n\n",
        .options = "key: b",
        .want = "(3) 2 4 6",
        .warning = "2 empty rows among the data are left out, the first on line 4",
    },
    {.name = "a comma that could be decimal", .text = "0,5\n1,25\n", .want = "(2, 2) 0 5 1 25", .warning = "sep=;"},
    {
        .name = "a 0 above pandas's floats",
        .text = "0\n1.0\n2.5\n",
        .want = "(2) 1 2.5",
        .warning = "line 1 is taken for a header",
    },
    {
        .name = "units that are not known",
        .text = "X,CH1\nSequence,Volt\n0,1.5\n",
        .want = "(1, 2) 0 1.5",
        .warning = "line 2 has no numbers",
    },
};

TEST_NAMED_CASES(a_guess_that_could_be_wrong_is_told, doubtful_sheets)
{
    write_file("a.csv", given.text);

    ck_assert_str_eq(array_text("a.csv", given.options), given.want);
    assert_contains(array_warning("a.csv", given.options), given.warning);
}

static const struct {
    const char *name, *text, *options, *message;
} faulty_sheets[] = {
    {.name = "an i among real numbers", .text = "1.5\ni\n2.5\n", .message = "line 2, column 1 has 'i'"},
    {.name = "a word under a name, with no key",
     .text = "snr\noops\n1.5\n2.5\n",
     .message = "line 2, column 1 has 'oops'"},
    {.name = "a word in the first row", .text = "2.5,oops,-3.5\n1.5,2.5,3.5\n", .message = "whether 'oops' on line 1"},
    {.name = "a gap in the first row",
     .text = ",2.5,-3.5\n1.5,2.5,3.5\n",
     .message = "cannot tell whether '' on line 1"},
    {
        .name = "None among measurements",
        .text = "snr\n100.5\nNone\n200.5\n",
        .options = "key: snr",
        .message = "line 3, column 1 has 'None'",
    },
    {.name = "a word among labels", .text = "0\n1\noops\n1\n", .message = "line 3, column 1 has 'oops'"},
    {
        .name = "a word first among numbers",
        .text = "snr\noops\n1.5\n2.5\n",
        .options = "key: snr",
        .message = "line 2, column 1 has 'oops'",
    },
    {
        .name = "several words among measurements",
        .text = "v\n1.5\nlow\n2.5\nhigh\n3.5\n",
        .message = "line 3, column 1 has 'low'",
    },
    {.name = "missing values for units", .text = "a,b\nNone,None\n1,2\n", .message = "line 2, column 1 has 'None'"},
    {.name = "pandas's missing value", .text = "v\n\"\"\n1.5\n", .message = "line 2, column 1 is empty"},
    {.name = "0,1,2 above whole numbers", .text = "0,1,2\n-70,12,5\n9,-4,31\n", .message = "`header: true`"},
    {.name = "0 above fractions", .text = "0\n0.25\n0.75\n", .message = "`header: true`"},
    {.name = "a header that comes again", .text = "label\ncat\nlabel\ndog\n", .message = "is a value on line 3"},
    {.name = "notes as wide as the table", .text = "Model,DSO\nGain,20\nt,v\n1,2\n", .message = "`skip`"},
    {.name = "too much skipped", .text = "1\n2\n", .options = "skip: 2", .message = "no rows after the 2 lines"},
    {
        .name = "texts in a list",
        .text = "a,b\n1,cat\n",
        .options = "key: [a, b]",
        .message = "line 2, column 2 has 'cat'",
    },
    {.name = "a complex part", .text = "a,b\n1,2j\n", .options = "real: a, imag: b", .message = "complex already"},
    {
        .name = "a line after a quoted line break",
        .text = "a,b\n\"x\ny\",1\nz,no\n",
        .options = "key: [b]",
        .message = "line 4, column 2",
    },
};

TEST_NAMED_CASES(a_fault_is_refused_with_its_line_or_its_cure, faulty_sheets)
{
    write_file("a.csv", given.text);

    assert_contains(array_refusal("a.csv", given.options), given.message);
}

TEST(columns_that_are_only_numbered_are_not_listed)
{
    write_file("numbered.csv", "0,1,2\n0.5,1.5,2.5\n");
    write_file("named.csv", "# I,Q\n0.5,1.5\n");

    ck_assert_str_eq(array_keys("numbered.csv"), "");
    ck_assert_str_eq(array_keys("named.csv"), "I Q ");
}

/* Row r is r, -r and a text, in lines of varying length. */
static void write_long_sheet(const char *path, int rows)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs("up,down,note\r\n", file);
    for (int row = 0; row < rows; row++)
        fprintf(file, "%d,%d,\"caf\xc3\xa9\r\n%d\"\r\n", row, -row, row % 2);
    ck_assert_int_eq(fclose(file), 0);
}

static const char *const encodings[] = {"UTF-8", "UTF-16", "UTF-16BE", "CP1252"};

TEST_CASES(a_sheet_of_many_blocks_keeps_its_rows_and_lines_in_any_encoding, encodings)
{
    enum { ROWS = 40000 };
    write_long_sheet("utf8.csv", ROWS);
    shell(text_of("iconv -f UTF-8 -t %s utf8.csv > a.csv", given));
    shell(text_of("echo 1,None,x | cat utf8.csv - | iconv -f UTF-8 -t %s > b.csv", given));

    cv_array *numbers = open_array("a.csv", "key: [down, up]", CV_READ_IN_ORDER);
    cv_array *notes = open_array("a.csv", "key: note", CV_READ_IN_ORDER);

    ck_assert_str_eq(cv_shape_text(numbers->shape).text, "(40000, 2)");
    for (int row = 0; row < ROWS; row += 7) {
        assert_near(array_element(numbers, 2 * row), -row, 0);
        assert_near(array_element(numbers, 2 * row + 1), row, 0);
    }
    ck_assert_int_eq(count_cached_copies(), 1);
    ck_assert_int_eq(notes->texts.count, 2);
    ck_assert_str_eq(notes->texts.items[1], "caf\xc3\xa9\n1");
    assert_contains(array_refusal("b.csv", "key: down"), text_of("line %d, column 2", 2 * ROWS + 2));
    cv_array_close(numbers);
    cv_array_close(notes);
}

TEST(each_choice_of_columns_has_a_copy_of_its_own_in_the_cache)
{
    write_long_sheet("a.csv", 70000);

    cv_array *list = open_array("a.csv", "key: [up, down]", CV_READ_AT_RANDOM);
    cv_array *reversed = open_array("a.csv", "key: [down, up]", CV_READ_AT_RANDOM);
    cv_array *pair = open_array("a.csv", "real: up, imag: down", CV_READ_AT_RANDOM);

    assert_near(array_element(list, 10), 5, 0);
    assert_near(array_element(reversed, 10), -5, 0);
    assert_near(array_element(pair, 10), 10 - 10 * I, 0);
    cv_array_close(list);
    cv_array_close(reversed);
    cv_array_close(pair);
}

TEST(a_preview_can_go_back_to_an_earlier_row)
{
    write_long_sheet("a.csv", 40000);

    cv_array *array = open_array("a.csv", "key: up", CV_READ_PREVIEW);

    assert_near(array_element(array, 39999), 39999, 0);
    assert_near(array_element(array, 20000), 20000, 0);
    cv_array_close(array);
}

TEST(a_sheet_may_be_over_64_mib)
{
    shell("(echo v,note; yes 7,$(printf %01000d 0) | head -n 68000; echo 8,end) > a.csv");

    cv_array *array = open_array("a.csv", "key: v", CV_READ_AT_RANDOM);

    ck_assert_int_eq(array->shape.dim[0], 68001);
    assert_near(array_element(array, 68000), 8, 0);
    cv_array_close(array);
}

TEST(a_line_may_not_be_over_64_mib)
{
    shell("head -c 68000000 /dev/zero | tr '\\0' 1 > a.csv");

    assert_contains(array_refusal("a.csv", ""), "line 1 is over the limit of 64 MiB");
}
