/* The zip module: zip and tar archives, and files in xz, bzip2 and zstd, all by libarchive. */
#include "formats/modules/zip/module.h"

#include "base/os/file.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 14, /* few, since so many are read at the header of each member */
    BLOCK_BYTES = 1 << 16,
};

typedef struct {
    const cv_input *input;
    const char *kind; /* for messages */
    struct archive *archive;
    struct archive_entry *entry; /* NULL after the last */
    cv_path name;                /* of the entry */
    locale_t utf8, earlier_locale;
} reader;

static const char *reason(const reader *r)
{
    const char *text = archive_error_string(r->archive);
    return text ? text : "it ends too soon";
}

static bool refuse_damaged(const reader *r, cv_error *err)
{
    return cv_input_refuse(r->input, err, "the %s is cut short or damaged: %s", r->kind, reason(r));
}

/* A zip archive is read by its directory, which is at its end, so that a cut one is refused. */
static void support_archives(reader *r)
{
    if (cv_input_is_tar(r->input)) {
        r->kind = "tar archive";
        archive_read_support_format_tar(r->archive);
    } else {
        r->kind = "zip archive";
        archive_read_support_format_zip_seekable(r->archive);
    }
}

static void support_compressions(reader *r)
{
    r->kind = "compressed data";
    archive_read_support_filter_xz(r->archive);
    archive_read_support_filter_bzip2(r->archive);
    archive_read_support_filter_zstd(r->archive);
    archive_read_support_format_raw(r->archive);
}

/* Close it even if this fails. The library gives names in the encoding of the thread's locale. */
static bool open_reader(reader *r, const cv_input *input, void (*support)(reader *), cv_error *err)
{
    *r = (reader){.input = input, .utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    r->earlier_locale = uselocale(r->utf8);
    r->archive = archive_read_new();
    if (!r->archive)
        return cv_fail(err, "out of memory");
    support(r);

    lseek(input->fd, 0, SEEK_SET);
    if (archive_read_open_fd(r->archive, input->fd, READ_BYTES) != ARCHIVE_OK)
        return refuse_damaged(r, err);
    return true;
}

static void close_reader(const reader *r)
{
    archive_read_free(r->archive);
    uselocale(r->earlier_locale);
    if (r->utf8)
        freelocale(r->utf8);
}

static cv_path portable_name(const char *name)
{
    cv_path path = cv_path_of(name ? name : "");
    for (char *at = path.text; *at; at++)
        if (*at == '\\')
            *at = '/';

    const char *start = path.text;
    while (cv_starts_with(start, "./"))
        start += strlen("./");
    return cv_path_of(start);
}

/* macOS keeps the extended attributes of NAME in a member ._NAME. */
static bool is_file(const reader *r)
{
    if (archive_entry_filetype(r->entry) != AE_IFREG || archive_entry_hardlink(r->entry))
        return false;
    return !cv_starts_with(cv_path_name(r->name.text), "._") && !cv_starts_with(r->name.text, "__MACOSX/");
}

/* The library's warnings here are about names, owners and the like. */
static bool next_file(reader *r, cv_error *err)
{
    do {
        int status = archive_read_next_header(r->archive, &r->entry);
        if (status == ARCHIVE_EOF) {
            r->entry = NULL;
            return true;
        }
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return refuse_damaged(r, err);

        r->name = portable_name(archive_entry_pathname(r->entry));
    } while (!is_file(r));
    return true;
}

/* A zip member is never read in place, since that would leave its CRC unchecked. */
static bool lies_in_place(const reader *r)
{
    bool is_tar = (archive_format(r->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    return is_tar && archive_entry_sparse_count(r->entry) == 0;
}

static bool add_member(const reader *r, cv_members *members, cv_error *err)
{
    cv_member member = {.size = archive_entry_size(r->entry), .offset = -1};
    if (lies_in_place(r)) {
        member.offset = archive_filter_bytes(r->archive, 0);
        if (member.size > r->input->size - member.offset)
            return cv_input_refuse(r->input, err, "the archive is cut short");
    }
    member.name = cv_arena_format(&members->arena, err, "%s", r->name.text);
    if (!member.name)
        return false;

    cv_member *items = cv_arena_grow(&members->arena, members->items, members->count, sizeof *items, err);
    if (!items)
        return false;
    items[members->count++] = member;
    members->items = items;
    return true;
}

static bool add_members(reader *r, cv_members *members, cv_error *err)
{
    while (next_file(r, err)) {
        if (!r->entry)
            return true;
        if (!add_member(r, members, err))
            return false;
    }
    return false;
}

static bool list(const cv_input *archive, cv_members *members, cv_error *err)
{
    reader r;
    bool ok = false;
    if (open_reader(&r, archive, support_archives, err))
        ok = add_members(&r, members, err);

    close_reader(&r);
    return ok;
}

/* The library checks a checksum on the read that reaches the end. `what` names the entry in messages. */
static bool copy_entry(const reader *r, const char *what, cv_sink *sink, cv_error *err)
{
    bool has_size = archive_entry_size_is_set(r->entry);
    int64_t size = has_size ? archive_entry_size(r->entry) : INT64_MAX;

    char block[BLOCK_BYTES];
    int64_t done = 0;
    for (;;) {
        la_ssize_t count = archive_read_data(r->archive, block, sizeof block);
        if (count < 0)
            return cv_input_refuse(r->input, err, "%s is damaged or cut short: %s", what, reason(r));

        done += count;
        if (done > size || (count == 0 && has_size && done < size))
            return cv_input_refuse(r->input, err, "%s is damaged: it has not the size that it claims", what);
        if (count == 0)
            return true;

        double share = (double)done / (double)size;
        if (!has_size)
            share = (double)archive_filter_bytes(r->archive, -1) / (double)r->input->size;
        if (!sink->write(sink, block, count, share, err))
            return false;
    }
}

static bool copy_member(reader *r, const char *name, cv_sink *sink, cv_error *err)
{
    while (next_file(r, err)) {
        if (!r->entry)
            return cv_input_refuse(r->input, err, "the archive has no %s", name);
        if (cv_equal(r->name.text, name))
            return copy_entry(r, name, sink, err);
    }
    return false;
}

static bool extract(const cv_input *archive, void *name, cv_sink *sink, cv_error *err)
{
    reader r;
    bool ok = false;
    if (open_reader(&r, archive, support_archives, err))
        ok = copy_member(&r, name, sink, err);

    close_reader(&r);
    return ok;
}

/* The library passes on what it does not know as it is, and counts that as one filter. */
static bool copy_contents(reader *r, cv_sink *sink, cv_error *err)
{
    if (archive_filter_count(r->archive) == 1 || archive_read_next_header(r->archive, &r->entry) != ARCHIVE_OK)
        return refuse_damaged(r, err);
    return copy_entry(r, "the compressed data", sink, err);
}

static bool decompress(const cv_input *input, void *context, cv_sink *sink, cv_error *err)
{
    reader r;
    bool ok = false;
    if (open_reader(&r, input, support_compressions, err))
        ok = copy_contents(&r, sink, err);

    close_reader(&r);
    return ok;
}

__attribute__((visibility("default"))) const cv_zip_functions cv_zip_functions_v2 = {
    .list = list,
    .extract = extract,
    .decompress = decompress,
};
