/* Array formats, the decode cache and safetensors. */
#include "formats/formats.h"
#include "support/lab.h"

#include <unistd.h>

static const char *read_all(const char *path, float *values)
{
    cv_error err = {0};
    cv_array *array = cv_array_open(path, &(cv_request){.access = CV_READ_AT_RANDOM}, &err);
    if (array)
        cv_array_read(array, 0, cv_shape_count(array->shape), values, &err);
    cv_array_close(array);
    return text_of("%s", err.message);
}

static const struct {
    const char *type, *bytes;
    size_t size;
    float want[2];
} elements[] = {
    {"|b1", "\1\0", 2, {1, 0}},
    {"|u1", "\xff\2", 2, {255, 2}},
    {"|i1", "\xff\2", 2, {-1, 2}},
    {">i2", "\xff\xfe\1\0", 4, {-2, 256}},
    {"<u4", "\0\0\0\x80\5\0\0\0", 8, {2147483648.0f, 5}},
    {"<i8", "\xfd\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\1\0\0\0", 16, {-3, 4294967296.0f}},
    {"<f2", "\0\xc1\1\0", 4, {-2.5f, 0x1p-24f}},
    {">f4", "\x3f\xc0\0\0\xc0\0\0\0", 8, {1.5f, -2}},
    {"<f8", "\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\0\xc0", 16, {1.5f, -2}},
    {">c16", "\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0", 16, {1.5f, -2}},
};

TEST_EACH(npy_numbers_keep_their_values, CV_COUNT(elements))
{
    float got[2] = {0};
    write_npy("a.npy", elements[i].type, elements[i].type[1] == 'c' ? "(1,)" : "(2,)", elements[i].bytes,
              elements[i].size);
    ck_assert_str_eq(read_all("a.npy", got), "");
    ck_assert_mem_eq(got, elements[i].want, sizeof got);
}

TEST(fortran_order_is_read_in_row_order)
{
    size_t size;
    write_reals("a.npy", "(2, 3, 2)", 0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11);
    char *bytes = (char *)read_file("a.npy", &size), *order = strstr(bytes + 10, "False");
    for (int k = 0; k < 5; k++)
        order[k] = "True "[k];
    write_bytes("a.npy", bytes, size);
    ck_assert_str_eq(converted("a.npy"), "(2, 3, 2) 0 1 2 3 4 5 6 7 8 9 10 11");
}

TEST(bad_arrays_are_refused_by_name)
{
    float got[8];
    write_reals("cut.npy", "(3,)", 1, 2);
    assert_contains(read_all("cut.npy", got), "cut.npy is cut short");
    write_reals("vast.npy", "(4611686018427387904, 4)", 1, 2);
    assert_contains(read_all("vast.npy", got), "vast.npy is cut short");
    write_reals("long.npy", "(1,)", 1, 2);
    assert_contains(read_all("long.npy", got), "4 bytes more");
    write_npy("objects.npy", "|O", "(1,)", "12345678", 8);
    assert_contains(read_all("objects.npy", got), "is not a number");
    write_npy("large.npy", "<f8", "(2,)", (double[]){1, 1e300}, 16);
    assert_contains(refusal("convert large.npy out.npy"), "large.npy: row 1 holds");
    write_file("text.npy", "1,2,3");
    assert_contains(read_all("text.npy", got), "text.npy: not a format");
    assert_contains(read_all("gone.npy", got), "cannot read gone.npy");
}

static void write_gzipped_idx(char last)
{
    write_bytes("digits", (char[]){0, 0, 8, 2, 0, 0, 0, 2, 0, 0, 0, 2, 1, 2, 3, last}, 16);
    shell("gzip -f digits");
}

TEST(a_gzip_file_is_decoded_once_and_again_when_it_changes)
{
    float got[4] = {0};
    write_gzipped_idx(4);
    ck_assert_str_eq(read_all("digits.gz", got), "");
    const char *first = finish(start("ls -i cache/*/")).out;
    ck_assert_str_eq(read_all("digits.gz", got), "");
    ck_assert_str_eq(finish(start("ls -i cache/*/")).out, first);
    assert_near(got[3], 4, 0);
    usleep(20000); /* past the clock's tick */
    write_gzipped_idx(9);
    ck_assert_str_eq(read_all("digits.gz", got), "");
    assert_near(got[3], 9, 0);
    ck_assert_str_eq(finish(start("find cache/*/ -type f | wc -l")).out, "1\n");
}

TEST(a_cut_gzip_file_leaves_nothing_in_the_cache)
{
    float got[4] = {0};
    size_t size;
    write_gzipped_idx(4);
    const char *bytes = read_file("digits.gz", &size);
    write_bytes("digits.gz", bytes, size - 5);
    assert_contains(read_all("digits.gz", got), "digits.gz: the gzip data is cut short");
    ck_assert_str_eq(finish(start("find cache/*/ -type f")).out, "");
}

/* The last leaves the copy's size and time of modification as they were, as decay does. */
static const char *const damages[] = {
    "truncate -s -2 $f",
    "printf xx | dd of=$f bs=1 seek=14 conv=notrunc",
    "touch -r $f times; printf xx | dd of=$f bs=1 seek=14 conv=notrunc; touch -r times $f",
};

TEST_EACH(a_damaged_or_cut_copy_is_decoded_again, CV_COUNT(damages))
{
    float got[4] = {0};
    write_gzipped_idx(4);
    ck_assert_str_eq(read_all("digits.gz", got), "");
    shell(text_of("f=$(find cache/*/ -type f); %s", damages[i]));

    ck_assert_str_eq(read_all("digits.gz", got), "");

    for (int k = 0; k < 4; k++)
        assert_near(got[k], k + 1, 0);
    ck_assert_str_eq(finish(start("find cache/*/ -type f | wc -l")).out, "1\n");
}

static void leave_no_home(void)
{
    write_gzipped_idx(4);
    unsetenv("CVTRAIN_CACHE");
    setenv("XDG_CACHE_HOME", "/proc/self/exe/cache", 1);
    setenv("HOME", "/dev/null", 1);
    setenv("TMPDIR", ".", 1);
}

TEST(without_a_writable_home_the_cache_is_a_private_temporary_folder)
{
    float got[4] = {0};
    leave_no_home();

    ck_assert_str_eq(read_all("digits.gz", got), "");

    assert_near(got[3], 4, 0);
    ck_assert_str_eq(finish(start("stat -c %a cvtrain-cache-*")).out, "700\n");
}

TEST(a_temporary_cache_that_others_can_write_is_not_used)
{
    float got[4] = {0};
    leave_no_home();
    shell("mkdir -m 777 cvtrain-cache-$(id -u)");

    assert_contains(read_all("digits.gz", got), "is not this user's own folder; CVTRAIN_CACHE chooses another");
}

TEST(a_writer_removes_what_a_killed_one_left_but_not_a_living_ones_file)
{
    cv_error err = {0};
    cv_output living;
    ck_assert(cv_output_open(&living, "out", &err) && cv_output_write(&living, "second", 6, &err));
    write_file("out.0123456789abcdef.tmp", "half");
    write_file("out.tmp", "a user's");

    ck_assert(cv_file_replace("out", &(cv_bytes){"first", 5}, 1, &err));
    ck_assert_msg(cv_output_close(&living, true, &err), "%s", err.message);

    ck_assert_str_eq(finish(start("ls out out.*; cat out")).out, "out\nout.tmp\nsecond");
}

TEST(stored_floats_of_any_width_keep_their_values)
{
    assert_near(cv_stored_number(&(cv_stored_tensor){.dtype = "F16", .data = (uint16_t[]){0, 0xc100}}, 1), -2.5, 0);
    assert_near(cv_stored_number(&(cv_stored_tensor){.dtype = "BF16", .data = (uint16_t[]){0, 0xc020}}, 1), -2.5, 0);
    assert_near(cv_stored_number(&(cv_stored_tensor){.dtype = "F64", .data = (double[]){0, -2.5}}, 1), -2.5, 0);
}

TEST(no_flipped_bit_or_cut_passes_for_a_checkpoint)
{
    cv_error err;
    size_t size;
    cv_stored_tensor tensors[] = {{"a", "C64", {1, {1}}, (float[]){1, 2}, 8}, {"b", "F32", {0}, (float[]){3}, 4}};
    cv_metadata metadata = {"cvtrain_format", "1"};
    ck_assert(cv_safetensors_write("a.safetensors", &(cv_safetensors){NULL, tensors, &metadata, 2, 1}, &err));
    const char *good = read_file("a.safetensors", &size);
    for (size_t damage = 0; damage <= 9 * size; damage++) {
        char *bytes = memcpy(cv_alloc(size, 1, &err), good, size);
        if (damage < 8 * size)
            bytes[damage / 8] = (char)(bytes[damage / 8] ^ 1 << damage % 8);
        cv_safetensors *file = cv_safetensors_parse("a", bytes, damage < 8 * size ? size : damage - 8 * size, &err);
        bool passes = file && cv_safetensors_metadata(file, "cvtrain_format");
        if (passes != (damage == 9 * size))
            ck_abort_msg("damage %zu of %zu", damage, 9 * size);
        cv_safetensors_free(file);
    }
}
