/* Archives and compressed files, which need the zip module. */
#include "support/arrays.h"
#include "support/lab.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <unistd.h>

typedef int archive_setting(struct archive *);

typedef struct {
    const char *name, *file; /* in the archive, and on the disk */
} member;

static void add_member(struct archive *archive, member added)
{
    size_t size;
    const char *bytes = read_file(added.file, &size);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, added.name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)size);

    ck_assert_int_eq(archive_write_header(archive, entry), ARCHIVE_OK);
    ck_assert_int_eq(archive_write_data(archive, bytes, size), size);
    archive_entry_free(entry);
}

/* The members finish with one of zeros. `filter` may be NULL. */
static void write_archive(const char *path, archive_setting *format, archive_setting *filter, const member *members)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct archive *archive = archive_write_new();
    ck_assert_int_eq(format(archive), ARCHIVE_OK);
    if (filter)
        ck_assert_int_eq(filter(archive), ARCHIVE_OK);
    ck_assert_int_eq(archive_write_open_filename(archive, path), ARCHIVE_OK);

    for (const member *next = members; next->name; next++)
        add_member(archive, *next);
    ck_assert_int_eq(archive_write_free(archive), ARCHIVE_OK);
    setlocale(LC_CTYPE, "C");
}

static int set_stored_zip(struct archive *archive)
{
    archive_write_set_format_zip(archive);
    return archive_write_zip_set_compression_store(archive);
}

static void write_npz(const char *name)
{
    write_reals("m.npy", "(2,)", 5, 6);
    write_archive("a.npz", set_stored_zip, NULL, (member[]){{name, "m.npy"}, {0}});
}

TEST(the_only_member_of_an_npz_needs_no_key)
{
    write_npz("m.npy");

    ck_assert_str_eq(converted("a.npz"), "(2) 5 6");
}

TEST(a_wrong_key_is_answered_with_the_members_of_an_npz)
{
    write_npz("größe.npy");

    assert_contains(array_refusal("a.npz", "key: n"), "it has: größe");
    ck_assert_str_eq(array_text("a.npz", "key: größe"), "(2) 5 6");
}

TEST(an_npz_member_is_checked_against_its_crc)
{
    write_npz("m.npy");
    size_t size;
    const char *bytes = read_file("a.npz", &size);
    const char *end_of_header = memmem(bytes, size, "}\n", 2);
    const char *numbers = end_of_header + 2;

    flip_bit("a.npz", numbers - bytes + 1);

    assert_contains(array_refusal("a.npz", NULL), "a.npz: m.npy is damaged");
}

TEST(a_field_of_an_npz_member_is_named_after_it)
{
    write_npy("t.npy", "RECORD_WITH_TWO_FIELDS________", "(2,)", "\1\2\3\4", 4);
    replace_in_file("t.npy", "'RECORD_WITH_TWO_FIELDS________'", "[('a', '|u1'), ('b', '|u1')]    ");
    write_archive("a.npz", set_stored_zip, NULL, (member[]){{"t.npy", "t.npy"}, {0}});

    ck_assert_str_eq(array_text("a.npz", "key: t.b"), "(2) 2 4");
    assert_contains(array_refusal("a.npz", "key: t"), "`key: t.FIELD`; it has: a, b");
}

static void write_recording(void)
{
    write_file("data", "\1\2\3\4");
    write_file("meta", "{\"global\": {\"core:datatype\": \"ci8\"}}");
}

static const struct {
    const char *name, *path;
    archive_setting *format, *filter;
} sigmf_archives[] = {
    {.name = "pax", .path = "r.sigmf", .format = archive_write_set_format_pax},
    {.name = "GNU", .path = "r.sigmf", .format = archive_write_set_format_gnutar},
    {.name = "gzip", .path = "r.sigmf.gz", archive_write_set_format_pax, archive_write_add_filter_gzip},
    {.name = "xz", .path = "r.sigmf.xz", archive_write_set_format_pax, archive_write_add_filter_xz},
    {.name = "zip", .path = "r.sigmf.zip", .format = archive_write_set_format_zip},
};

TEST_NAMED_CASES(a_sigmf_archive_may_have_long_names_and_come_from_any_system, sigmf_archives)
{
    write_recording();
    const member members[] = {
        {"__MACOSX/r/._r.sigmf-data", "meta"},
        {"r\\._r.sigmf-meta", "data"},
        {text_of("./r/%0120d.sigmf-data", 1), "data"},
        {text_of("./r/%0120d.sigmf-meta", 1), "meta"},
        {0},
    };
    write_archive(given.path, given.format, given.filter, members);

    ck_assert_str_eq(array_text(given.path, NULL), "(2) 1+2i 3+4i");
}

TEST(a_cut_sigmf_archive_is_refused)
{
    write_recording();
    write_archive("r.sigmf", archive_write_set_format_ustar, NULL,
                  (member[]){{"r.sigmf-meta", "meta"}, {"r.sigmf-data", "data"}, {0}});

    ck_assert_int_eq(truncate("r.sigmf", 3 * 512 + 2), 0);

    assert_contains(array_refusal("r.sigmf", NULL), "r.sigmf: the archive is cut short");
}

/* Only the headers are written, and the rest is a hole in the file. */
TEST(a_member_of_8_gib_is_read_where_it_lies)
{
    write_recording();
    shell("set -e; mv meta r.sigmf-meta; truncate -s 8G r.sigmf-data\n"
          "tar -b1 --format=gnu -c r.sigmf-meta r.sigmf-data | head -c 1536 > r.sigmf\n"
          "truncate -s +8589934590 r.sigmf; printf '\\5\\6' >> r.sigmf; truncate -s +1024 r.sigmf");

    cv_array *array = open_array("r.sigmf", NULL, CV_READ_AT_RANDOM);

    cv_error err = {0};
    float last[2];
    ck_assert_int_eq(array->shape.dim[0], INT64_C(1) << 32);
    assert_ok(cv_array_read(array, array->shape.dim[0] - 1, 1, last, &err), err);
    assert_near(last[0] + last[1] * I, 5 + 6 * I, 0);
    ck_assert(!cv_file_exists("cache"));
    cv_array_close(array);
}

static const struct {
    const char *name;
    archive_setting *filter;
} compressions[] = {
    {.name = "a.cs8.xz", .filter = archive_write_add_filter_xz},
    {.name = "a.cs8.bz2", .filter = archive_write_add_filter_bzip2},
    {.name = "a.cs8.zst", .filter = archive_write_add_filter_zstd},
};

TEST_NAMED_CASES(a_compressed_file_is_read_whole_or_not_at_all, compressions)
{
    write_recording();
    write_archive(given.name, archive_write_set_format_raw, given.filter, (member[]){{"data", "data"}, {0}});
    ck_assert_str_eq(array_text(given.name, NULL), "(2) 1+2i 3+4i");

    cut_file(given.name, 2);

    assert_contains(array_refusal(given.name, NULL), "cut short");
}
