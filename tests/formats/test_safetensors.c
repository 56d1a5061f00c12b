/* The format of checkpoints and weights. */
#include "base/memory.h"
#include "formats/formats.h"
#include "support/lab.h"

static const struct {
    const char *name;
    const void *data; /* 0 and -2.5 */
} widths[] = {
    {.name = "F16", .data = (uint16_t[]){0, 0xc100}},
    {.name = "BF16", .data = (uint16_t[]){0, 0xc020}},
    {.name = "F64", .data = (double[]){0, -2.5}},
};

TEST_NAMED_CASES(stored_floats_of_any_width_have_their_values, widths)
{
    cv_stored_tensor tensor = {.dtype = given.name, .data = given.data};

    assert_near(cv_stored_number(&tensor, 1), -2.5, 0);
}

static char *small_checkpoint(size_t *size)
{
    cv_stored_tensor tensors[] = {
        {.name = "a", .dtype = "C64", .shape = {1, {1}}, .data = (float[]){1, 2}, .bytes = 8},
        {.name = "b", .dtype = "F32", .shape = {0}, .data = (float[]){3}, .bytes = 4},
    };
    cv_safetensors file = {
        .tensors = tensors,
        .tensor_count = CV_COUNT(tensors),
        .metadata = &(cv_metadata){.key = "cvtrain_format", .value = "1"},
        .metadata_count = 1,
    };

    cv_error err;
    assert_ok(cv_safetensors_write("a.safetensors", &file, &err), err);
    return (char *)read_file("a.safetensors", size);
}

static bool passes_for_a_checkpoint(const char *bytes, size_t size)
{
    cv_error err;
    char *copy = cv_alloc(size, 1, &err); /* which the parser takes over */
    memcpy(copy, bytes, size);

    cv_safetensors *file = cv_safetensors_parse("a", copy, size, &err);
    bool passes = file && cv_safetensors_metadata(file, "cvtrain_format");
    cv_safetensors_free(file);
    return passes;
}

TEST(no_flipped_bit_passes_for_a_checkpoint)
{
    size_t size;
    char *bytes = small_checkpoint(&size);
    ck_assert(passes_for_a_checkpoint(bytes, size));

    for (size_t byte = 0; byte < size; byte++) {
        char whole = bytes[byte];
        for (int bit = 0; bit < 8; bit++) {
            bytes[byte] = (char)(whole ^ (1 << bit));
            if (passes_for_a_checkpoint(bytes, size))
                ck_abort_msg("it passes with bit %d of byte %zu flipped", bit, byte);
        }
        bytes[byte] = whole;
    }
}

TEST(no_cut_file_passes_for_a_checkpoint)
{
    size_t size;
    const char *bytes = small_checkpoint(&size);

    for (size_t length = 0; length < size; length++)
        if (passes_for_a_checkpoint(bytes, length))
            ck_abort_msg("it passes with %zu bytes of %zu", length, size);
}
