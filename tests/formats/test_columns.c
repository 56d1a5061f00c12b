/* Arrays that are made of several, or of a folder's name. */
#include "formats/columns/stack.h"
#include "support/arrays.h"
#include "support/lab.h"

/* A .npy file whose header has this type, order and shape. */
static void write_described(const char *path, const char *header, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    size_t length = strlen(header) + 1;
    fprintf(file, "\x93NUMPY%c%c%c%c%s\n", 1, 0, (int)(length % 256), (int)(length / 256), header);
    ck_assert_int_eq(fwrite(data, 1, bytes, file), bytes);
    ck_assert_int_eq(fclose(file), 0);
}

/* Two records, with the real fields a and b and the complex field z. */
static void write_records(const char *path)
{
    const float numbers[] = {1, 2, 3, 4, 5, 6, 7, 8};
    write_described(path,
                    "{'descr': [('a', '<f4'), ('b', '<f4'), ('z', '<c8')], 'fortran_order': False, 'shape': (2,)}",
                    numbers, sizeof numbers);
}

static const struct {
    const char *options, *want;
} selections[] = {
    {.options = "key: [b, a]", .want = "(2, 2) 2 1 6 5"},
    {.options = "key: [a]", .want = "(2, 1) 1 5"},
    {.options = "key: [a, z]", .want = "(2, 2) 1+0i 3+4i 5+0i 7+8i"},
    {.options = "real: b, imag: a", .want = "(2) 2+1i 6+5i"},
    {.options = "real: [a, b], imag: [b, b]", .want = "(2, 2) 1+2i 2+2i 5+6i 6+6i"},
};

TEST_CASES(several_keys_make_one_array, selections)
{
    write_records("a.npy");

    ck_assert_str_eq(array_text("a.npy", given.options), given.want);
}

static const struct {
    const char *options, *message;
} bad_selections[] = {
    {.options = "key: []", .message = "`key` is an empty list"},
    {.options = "key: [[a, b]]", .message = "`key` takes names"},
    {.options = "key: [a, c]", .message = "'c'; it has: a, b, z"},
    {.options = "real: a", .message = "give both"},
    {.options = "key: z, real: a, imag: b", .message = "take the place of `key`"},
    {.options = "real: [a, b], imag: a", .message = "they have 2 and 1"},
    {.options = "real: a, imag: z", .message = "'z' is complex already"},
};

TEST_CASES(keys_that_make_no_array_are_refused, bad_selections)
{
    write_records("a.npy");

    assert_contains(array_refusal("a.npy", given.options), given.message);
}

enum { HEIGHT = 90, WIDTH = 70, ELEMENTS = HEIGHT * WIDTH };

/* Element i, in row-major order, is `first` + i. */
static cv_array *open_matrix(const char *path, bool is_fortran, int first)
{
    float *numbers = scratch(ELEMENTS * sizeof(float));
    for (int i = 0; i < ELEMENTS; i++)
        numbers[is_fortran ? i % WIDTH * HEIGHT + i / WIDTH : i] = (float)(first + i);

    const char *header = text_of("{'descr': '<f4', 'fortran_order': %s, 'shape': (%d, %d)}",
                                 is_fortran ? "True" : "False", HEIGHT, WIDTH);
    write_described(path, header, numbers, ELEMENTS * sizeof(float));
    return open_array(path, "", CV_READ_AT_RANDOM);
}

static cv_array *stack_of(cv_array *first, cv_array *second)
{
    cv_error err = {0};
    cv_array *stack = cv_stack_create("both", (cv_selection){.width = 2, .count = 2, .adds_axis = true}, &err);
    assert_ok(stack, err);
    assert_ok(cv_stack_add(stack, first, "first", &err), err);
    assert_ok(cv_stack_add(stack, second, "second", &err), err);
    return stack;
}

static const struct {
    const char *name;
    bool is_first_fortran, is_second_fortran;
} orders[] = {
    {.name = "C"},
    {.name = "Fortran", .is_first_fortran = true, .is_second_fortran = true},
    {.name = "C, then Fortran", .is_second_fortran = true},
    {.name = "Fortran, then C", .is_first_fortran = true},
};

TEST_NAMED_CASES(a_stack_pairs_elements_by_index_in_any_order_of_storage, orders)
{
    cv_array *first = open_matrix("a.npy", given.is_first_fortran, 0);
    cv_array *second = open_matrix("b.npy", given.is_second_fortran, ELEMENTS);
    cv_array *stack = stack_of(first, second);

    /* From the middle of one pair, across a block, to the middle of another. */
    cv_error err = {0};
    float *stored = scratch(2 * ELEMENTS * sizeof(float));
    assert_ok(cv_array_read(stack, 1, 2 * ELEMENTS - 2, stored + 1, &err), err);

    ck_assert_str_eq(cv_shape_text(stack->shape).text, "(90, 70, 2)");
    for (int i = 1; i < ELEMENTS - 1; i++) {
        const float *pair = stored + i / WIDTH * stack->strides[0] + i % WIDTH * stack->strides[1];
        assert_near(pair[0], i, 0);
        assert_near(pair[stack->strides[2]], ELEMENTS + i, 0);
    }
    cv_array_close(stack);
}

TEST(a_stack_has_the_warnings_of_its_parts_and_sees_them_change)
{
    cv_array *second = open_matrix("b.npy", false, 0);
    cv_array_warn(second, "it is packed");
    cv_array *stack = stack_of(open_matrix("a.npy", false, 0), second);

    flip_bit("b.npy", -1);
    array_element(stack, 1);

    cv_error err = {0};
    ck_assert_str_eq(stack->traits.warning, "'second': it is packed");
    ck_assert(!cv_array_check(stack, &err));
    assert_contains(err.message, "b.npy has changed");
    cv_array_close(stack);
}

static const struct {
    const char *name, *folder, *options, *want;
} folders[] = {
    {.name = "a text", .folder = "mod=QAM%2F16", .options = "key: mod", .want = "(2) QAM/16 QAM/16"},
    {.name = "a number", .folder = "snr=-2.5/day=1", .options = "key: snr", .want = "(2) -2.5 -2.5"},
    {.name = "a date", .folder = "day=2024-01-02", .options = "key: day", .want = "(2) 2024-01-02 2024-01-02"},
    {.name = "the nearer of two", .folder = "n=1/n=2", .options = "key: n", .want = "(2) 2 2"},
    {.name = "in a list", .folder = "snr=9", .options = "key: [snr, b]", .want = "(2, 2) 9 2 9 4"},
    {.name = "the file's own column first", .folder = "a=9", .options = "key: a", .want = "(2) 1 3"},
    {.name = "not without a key", .folder = "snr=9", .options = "", .want = "(2, 2) 1 2 3 4"},
};

TEST_NAMED_CASES(a_folder_fills_a_column_of_a_table, folders)
{
    make_folder(given.folder);
    const char *path = text_of("%s/a.csv", given.folder);
    write_file(path, "a,b\n1,2\n3,4\n");

    ck_assert_str_eq(array_text(path, given.options), given.want);
}

TEST(a_folder_gives_one_row_for_a_file_that_is_no_table)
{
    make_folder("a=9/label=bird");
    write_records("a=9/label=bird/records.npy");
    write_reals("a=9/label=bird/plain.npy", "(3,)", 1, 2, 3);
    write_file("a=9/label=bird/bare.bin", "12345678");

    ck_assert_str_eq(array_text("a=9/label=bird/records.npy", "key: a"), "(2) 1 5");
    ck_assert_str_eq(array_text("a=9/label=bird/records.npy", "key: label"), "(1) bird");
    ck_assert_str_eq(array_text("a=9/label=bird/plain.npy", "key: a"), "(1) 9");
    ck_assert_str_eq(array_text("a=9/label=bird/bare.bin", "key: label"), "(1) bird");
    assert_contains(array_refusal("a=9/label=bird/plain.npy", "key: lable"), "its folders give: a, label");
}

TEST(the_folder_of_nulls_is_refused)
{
    make_folder("label=__HIVE_DEFAULT_PARTITION__");
    write_file("label=__HIVE_DEFAULT_PARTITION__/a.csv", "a\n1\n");

    assert_contains(array_refusal("label=__HIVE_DEFAULT_PARTITION__/a.csv", "key: label"), "'label' is null");
}

TEST(a_file_named_like_a_folder_gives_no_column)
{
    write_file("snr=9.csv", "a\n1\n");

    assert_contains(array_refusal("snr=9.csv", "key: snr"), "no column 'snr'");
}
