/* WAV files in each of their containers, with sizes that are right or wrong. */
#include "support/arrays.h"
#include "support/lab.h"

typedef enum { RIFF, RIFX, RF64, WAVE64 } container;

typedef struct {
    container kind;
    uint64_t size; /* that the header claims for the samples */
    int bits;      /* 16 if it is 0 */
} header;

#define GUID_END "\xf3\xac\xd3\x11\x8c\xd1\x00\xc0\x4f\x8e\xdb\x8a"

static void put_number(FILE *file, container kind, uint64_t number, int bytes)
{
    for (int i = 0; i < bytes; i++)
        fputc((int)(number >> (8 * (kind == RIFX ? bytes - 1 - i : i))) & 0xff, file);
}

static void put_chunk(FILE *file, container kind, const char *name, uint64_t size)
{
    fputs(name, file);
    if (kind != WAVE64) {
        put_number(file, kind, size, 4);
        return;
    }
    fwrite(GUID_END, 1, sizeof GUID_END - 1, file);
    put_number(file, kind, size + 24, 8);
}

static void put_start(FILE *file, header h)
{
    if (h.kind == WAVE64) {
        fwrite("riff\x2e\x91\xcf\x11\xa5\xd6\x28\xdb\x04\xc1\x00\x00", 1, 16, file);
        put_number(file, h.kind, 104 + h.size, 8);
        fwrite("wave" GUID_END, 1, 16, file);
        return;
    }

    const char *names[] = {[RIFF] = "RIFF", [RIFX] = "RIFX", [RF64] = "RF64"};
    put_chunk(file, h.kind, names[h.kind], h.kind == RF64 ? UINT32_MAX : 36 + h.size);
    fputs("WAVE", file);
    if (h.kind == RF64) {
        put_chunk(file, h.kind, "ds64", 28);
        put_number(file, h.kind, 72 + h.size, 8);
        put_number(file, h.kind, h.size, 8);
        put_number(file, h.kind, h.size / 4, 8);
        put_number(file, h.kind, 0, 4);
    }
}

/* a.wav, in stereo at 8,000 frames a second. After `gap` bytes of zeros come the frames 1-2i and 256+4i. */
static void write_wav(header h, int64_t gap)
{
    int bytes = h.bits ? h.bits / 8 : 2;
    FILE *file = fopen("a.wav", "wb");
    ck_assert_ptr_nonnull(file);
    put_start(file, h);

    put_chunk(file, h.kind, "fmt ", 16);
    put_number(file, h.kind, 1, 2); /* whole numbers */
    put_number(file, h.kind, 2, 2); /* channels */
    put_number(file, h.kind, 8000, 4);
    put_number(file, h.kind, 8000 * 2 * bytes, 4);
    put_number(file, h.kind, 2 * bytes, 2);
    put_number(file, h.kind, 8 * bytes, 2);

    put_chunk(file, h.kind, "data", h.kind == RF64 ? UINT32_MAX : h.size);
    fseek(file, gap, SEEK_CUR);
    const int64_t numbers[] = {1, -2, 256, 4};
    for (int i = 0; i < CV_COUNT(numbers); i++)
        put_number(file, h.kind, numbers[i], bytes);
    ck_assert_int_eq(fclose(file), 0);
}

#define FRAMES "(2) 1-2i 256+4i"

static const struct {
    const char *name;
    container kind;
} containers[] = {{"RIFF", RIFF}, {"RIFX", RIFX}, {"RF64", RF64}, {"Wave64", WAVE64}};

TEST_NAMED_CASES(stereo_is_iq_as_stored, containers)
{
    write_wav((header){given.kind, .size = 8}, 0);

    ck_assert_str_eq(array_text("a.wav", NULL), FRAMES);
    ck_assert_str_eq(array_warning("a.wav", NULL), "");
}

TEST_NAMED_CASES(a_cut_file_is_refused, containers)
{
    write_wav((header){given.kind, .size = 8}, 0);

    cut_file("a.wav", 4);

    assert_contains(array_refusal("a.wav", NULL), "a.wav: the WAV file is cut short");
}

static const struct {
    const char *name;
    header written;
} unset_sizes[] = {
    {"zero", {RIFF, 0}},
    {"largest", {RIFF, UINT32_MAX}},
    {"largest signed", {RIFF, INT32_MAX}},
    {"sox", {RIFF, 0x7ffff000}},
    {"RIFX", {RIFX, 0}},
    {"RF64", {RF64, 0}},
    {"Wave64", {WAVE64, 0}},
};

TEST_NAMED_CASES(a_size_that_was_never_filled_in_means_the_whole_file, unset_sizes)
{
    write_wav(given.written, 0);

    ck_assert_str_eq(array_text("a.wav", NULL), FRAMES);
    assert_contains(array_warning("a.wav", NULL), "never filled in");
}

TEST(chunks_after_the_samples_are_not_samples)
{
    write_wav((header){RIFF, .size = 8}, 0);

    shell("printf 'LIST\\4\\0\\0\\0INFO' >> a.wav");

    ck_assert_str_eq(array_text("a.wav", NULL), FRAMES);
    ck_assert_str_eq(array_warning("a.wav", NULL), "");
}

TEST(samples_that_the_header_does_not_count_draw_a_warning)
{
    write_wav((header){RIFF, .size = 4}, 0);

    ck_assert_str_eq(array_text("a.wav", NULL), "(1) 1-2i");
    assert_contains(array_warning("a.wav", NULL), "4 bytes follow");
}

TEST(a_size_that_wrapped_at_4_gib_is_corrected)
{
    write_wav((header){RIFF, .size = 8}, INT64_C(1) << 32);

    cv_array *array = open_array("a.wav", NULL, CV_READ_IN_ORDER);

    cv_error err = {0};
    float last[2];
    ck_assert_int_eq(array->shape.dim[0], (1 << 30) + 2);
    assert_ok(cv_array_read(array, (1 << 30) + 1, 1, last, &err), err);
    assert_near(last[0] + last[1] * I, 256 + 4 * I, 0);
    cv_array_close(array);
}

TEST(a_file_over_4_gib_that_does_not_match_its_wrapped_size_is_refused)
{
    write_wav((header){RIFF, .size = 400}, INT64_C(1) << 32);

    assert_contains(array_refusal("a.wav", NULL), "over 4 GiB");
}

TEST(the_header_gives_the_rate_and_the_bits)
{
    write_wav((header){RIFF, .size = 12, .bits = 24}, 0);

    cv_array *array = open_array("a.wav", NULL, CV_READ_IN_ORDER);
    cv_traits traits = array->traits;
    cv_array_close(array);

    ck_assert_str_eq(array_text("a.wav", NULL), FRAMES);
    ck_assert(traits.is_recording);
    ck_assert_int_eq(traits.encoding, CV_ENCODING_SIGNED);
    ck_assert_int_eq(traits.bits, 24);
    assert_near(traits.rate, 8000, 0);
}
