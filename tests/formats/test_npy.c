/* NumPy's arrays. */
#include "support/arrays.h"
#include "support/lab.h"

static const struct {
    const char *name; /* the type */
    const char *shape, *bytes;
    float want[2];
} types[] = {
    {.name = "|b1", .shape = "(2,)", .bytes = "\1\0", .want = {1, 0}},
    {.name = "|u1", .shape = "(2,)", .bytes = "\xff\2", .want = {255, 2}},
    {.name = "|i1", .shape = "(2,)", .bytes = "\xff\2", .want = {-1, 2}},
    {.name = ">i2", .shape = "(2,)", .bytes = "\xff\xfe\1\0", .want = {-2, 256}},
    {.name = "<u4", .shape = "(2,)", .bytes = "\0\0\0\x80\5\0\0\0", .want = {0x1p31f, 5}},
    {.name = "<i8", .shape = "(2,)", .bytes = (const char *)(int64_t[]){-3, INT64_C(1) << 32}, .want = {-3, 0x1p32f}},
    {.name = "<f2", .shape = "(2,)", .bytes = "\0\xc1\1\0", .want = {-2.5f, 0x1p-24f}},
    {.name = ">f4", .shape = "(2,)", .bytes = "\x3f\xc0\0\0\xc0\0\0\0", .want = {1.5f, -2}},
    {.name = "<f8", .shape = "(2,)", .bytes = "\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\0\xc0", .want = {1.5f, -2}},
    {.name = ">c16", .shape = "(1,)", .bytes = "\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0", .want = {1.5f, -2}},
};

TEST_NAMED_CASES(numbers_of_any_type_have_their_values, types)
{
    write_array("a.npy", given.name, given.shape, given.bytes);

    float got[2] = {0};
    const char *error = try_read_array("a.npy", got);

    ck_assert_str_eq(error, "");
    ck_assert_mem_eq(got, given.want, sizeof got);
}

TEST(fortran_order_is_read_in_row_order)
{
    write_reals("a.npy", "(2, 3, 2)", 0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11);

    replace_in_file("a.npy", "'fortran_order': False", "'fortran_order': True ");

    ck_assert_str_eq(converted("a.npy"), "(2, 3, 2) 0 1 2 3 4 5 6 7 8 9 10 11");
}

static const char *error_of(const char *path)
{
    float numbers[8];
    return try_read_array(path, numbers);
}

static const struct {
    const char *name, *type, *shape, *message;
} wrong_headers[] = {
    {.name = "cut", .type = "<f4", .shape = "(3,)", .message = "a.npy is cut short"},
    {.name = "overflowing", .type = "<f4", .shape = "(4611686018427387904, 4)", .message = "a.npy is cut short"},
    {.name = "too long", .type = "<f4", .shape = "(1,)", .message = "4 bytes more"},
    {.name = "objects", .type = "|O", .shape = "(1,)", .message = "is not a number"},
};

TEST_NAMED_CASES(a_header_that_does_not_suit_the_data_is_refused, wrong_headers)
{
    const float data[] = {1, 2};
    write_npy("a.npy", given.type, given.shape, data, sizeof data);

    assert_contains(error_of("a.npy"), given.message);
}

TEST(a_number_too_large_for_a_float_is_refused_by_row)
{
    write_array("large.npy", "<f8", "(2,)", (double[]){1, 1e300});

    assert_contains(refusal("convert large.npy out.npy"), "large.npy: row 1 holds");
}

TEST(a_file_of_another_kind_or_none_is_refused_by_name)
{
    write_file("text.npy", "1,2,3");

    assert_contains(error_of("text.npy"), "text.npy: not a format");
    assert_contains(error_of("gone.npy"), "cannot read gone.npy");
}

static void write_records(const char *type, const char *shape, const void *data, size_t size)
{
    const char *stand_in = text_of("%0*d", (int)strlen(type) - 2, 0);
    write_npy("a.npy", stand_in, shape, data, size);
    replace_in_file("a.npy", text_of("'%s'", stand_in), type);
}

static const struct {
    const char *name; /* the type */
    const char *want;
} pairs[] = {
    {.name = "[('re', '<i2'), ('im', '<i2')]", .want = "(2) 1-2i 3+4i"},
    {.name = "[('Q', '<i2'), ('I', '<i2')]", .want = "(2) -2+1i 4+3i"},
    {.name = "[('i', '|i1'), ('', '|V1'), ('r', '|i1'), ('', '|V1')]", .want = "(2) -2+1i 4+3i"},
};

TEST_NAMED_CASES(a_record_of_two_parts_is_complex, pairs)
{
    write_records(given.name, "(2,)", (int16_t[]){1, -2, 3, 4}, 4 * sizeof(int16_t));

    ck_assert_str_eq(array_text("a.npy", NULL), given.want);
}

TEST(the_fields_of_other_records_are_read_by_key)
{
    write_records("[('shape', '|u1'), ('iq', [('re', '|i1'), ('im', '|i1')], (2,)), ('mode', '|S2')]", "(2,)",
                  "\1\2\3\4\5am\6\7\10\11\12fm", 14);

    ck_assert_str_eq(array_text("a.npy", "key: shape"), "(2) 1 6");
    ck_assert_str_eq(array_text("a.npy", "key: iq"), "(2, 2) 2+3i 4+5i 7+8i 9+10i");
    ck_assert_str_eq(array_text("a.npy", "key: mode"), "(2) am fm");
    assert_contains(array_refusal("a.npy", NULL), "it has: shape, iq, mode");
}

TEST(wide_texts_become_utf8)
{
    write_npy("a.npy", ">U2", "(2,)", "\0\0\0\xe9\0\0\0\0\0\1\xd1\x1e\0\0\0a", 16);

    ck_assert_str_eq(array_text("a.npy", NULL), "(2) \u00e9 \U0001d11ea");
}

TEST(the_options_of_other_formats_are_refused)
{
    write_reals("a.npy", "(1,)", 1);

    assert_contains(array_refusal("a.npy", "skip: 1"), "skip is for CSV files");
    assert_contains(array_refusal("a.npy", "attribute: max"), "attribute is for HDF5 files");
}
