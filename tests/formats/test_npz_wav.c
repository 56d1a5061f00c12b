/* The two small formats that need a module: NumPy's archives, and sound files. */
#include "support/lab.h"

#include <zip.h>

/* With the one member m, which is not compressed. */
static void write_npz(void)
{
    write_reals("m.npy", "(2,)", 5, 6);
    zip_t *archive = zip_open("a.npz", ZIP_CREATE, NULL);
    ck_assert_ptr_nonnull(archive);
    zip_source_t *source = zip_source_file(archive, "m.npy", 0, 0);
    ck_assert_ptr_nonnull(source);

    zip_int64_t member = zip_file_add(archive, "m.npy", source, 0);
    zip_set_file_compression(archive, member, ZIP_CM_STORE, 0);
    ck_assert_int_eq(zip_close(archive), 0);
}

TEST(the_only_member_of_an_npz_needs_no_key)
{
    write_npz();

    ck_assert_str_eq(converted("a.npz"), "(2) 5 6");
}

TEST(a_wrong_key_is_answered_with_the_members_of_an_npz)
{
    write_npz();

    assert_contains(refusal("convert a.npz b.npy key=n"), "it has: m");
}

TEST(an_npz_member_is_checked_against_its_crc)
{
    write_npz();
    size_t size;
    const char *bytes = read_file("a.npz", &size);
    const char *end_of_header = memmem(bytes, size, "}\n", 2);
    const char *numbers = end_of_header + 2;

    flip_bit("a.npz", numbers - bytes + 1);

    assert_contains(refusal("convert a.npz b.npy"), "a.npz: m.npy is damaged");
}

static void write_stereo_wav(void)
{
    static const char file[] = "RIFF\x2c\0\0\0WAVE"
                               "fmt \x10\0\0\0"
                               "\1\0\2\0"     /* whole numbers, in two channels */
                               "\x40\x1f\0\0" /* 8,000 frames a second */
                               "\0\x7d\0\0"   /* 32,000 bytes a second */
                               "\4\0\x10\0"   /* 4 bytes to a frame, and 16 bits to a number */
                               "data\x08\0\0\0"
                               "\1\0\xfe\xff" /* 1 and -2 */
                               "\0\1\4\0";    /* 256 and 4 */
    write_bytes("a.wav", file, sizeof file - 1);
}

TEST(stereo_wav_is_iq_unscaled)
{
    write_stereo_wav();

    ck_assert_str_eq(converted("a.wav"), "(2) 1-2i 256+4i");
}

TEST(a_cut_wav_file_is_refused)
{
    write_stereo_wav();

    cut_file("a.wav", 4);

    assert_contains(refusal("convert a.wav b.npy"), "a.wav: the WAV file is cut short");
}
