/* Arrays stored as bare numbers. They are read on demand, or mapped if the reads are many and short. */
#include "formats/plain/plain.h"

#include "base/os/file.h"
#include "formats/plain/mapping.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    BLOCK_BYTES = 1 << 16,    /* the most that one system call reads */
    IN_ORDER_PIECE = 1 << 13, /* elements, so that short samples do not cost a system call each */
    BYTES_BETWEEN_RELEASES = 1 << 22,
    SMALL_FILE_BYTES = 8 << 20, /* a small run on one core would spend a tenth of its time in pread */
};

typedef struct {
    cv_array base;
    cv_plain_layout layout;
    cv_mapping mapping;
    bool is_read_once;
    int64_t unreleased; /* bytes that have been read from the mapping */
} plain_array;

/* In these two, `offset` is in bytes and `count` in real numbers. */
static bool read_mapped(plain_array *p, int64_t offset, int64_t count, float *out, cv_error *err)
{
    cv_mapping_begin_read(&p->mapping);
    cv_numbers_convert(p->layout.type, p->mapping.data + offset, count, out);
    if (!cv_mapping_end_read(&p->mapping))
        return cv_fail(err, "cannot read %s: part of it is gone", p->base.path);

    p->unreleased += count * p->layout.type.size;
    if (p->is_read_once && p->unreleased >= BYTES_BETWEEN_RELEASES) {
        cv_mapping_release_pages(&p->mapping);
        p->unreleased = 0;
    }
    return true;
}

static bool read_bytes(const plain_array *p, int64_t offset, int64_t size, unsigned char *block, cv_error *err)
{
    if (cv_fd_read_at(p->base.watch.fd, block, size, offset))
        return true;

    const char *reason = errno == ENODATA ? "the file has become shorter" : strerror(errno);
    return cv_fail(err, "cannot read %s: %s", p->base.path, reason);
}

static bool read_in_blocks(const plain_array *p, int64_t offset, int64_t count, float *out, cv_error *err)
{
    unsigned char block[BLOCK_BYTES];
    int64_t size = p->layout.type.size;
    int64_t per_block = BLOCK_BYTES / size;

    for (int64_t done = 0; done < count; done += per_block) {
        int64_t length = cv_min(per_block, count - done);
        if (!read_bytes(p, offset + done * size, length * size, block, err))
            return false;
        cv_numbers_convert(p->layout.type, block, length, out + done);
    }
    return true;
}

/* Picks each number out of a block, which is read anew whenever a number lies outside it. */
static bool read_from_records(const plain_array *p, int64_t first, int64_t count, float *out, cv_error *err)
{
    const cv_record_layout *record = &p->layout.record;
    int64_t parts = cv_array_floats_per_element(&p->base);
    int64_t size = p->layout.type.size;
    int64_t end = cv_record_offset(record, first + count - 1) + record->element_bytes;

    unsigned char block[BLOCK_BYTES];
    int64_t block_start = 0;
    int64_t block_end = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t element = cv_record_offset(record, first + i);
        for (int64_t part = 0; part < parts; part++) {
            int64_t at = element + record->part_offsets[part];
            if (at < block_start || at + size > block_end) {
                block_start = at;
                block_end = cv_min(at + BLOCK_BYTES, end);
                if (!read_bytes(p, p->layout.offset + at, block_end - at, block, err))
                    return false;
            }
            cv_numbers_convert(p->layout.type, block + (at - block_start), 1, out + i * parts + part);
        }
    }
    return true;
}

static bool lie_side_by_side(const cv_plain_layout *layout)
{
    const cv_record_layout *record = &layout->record;
    if (record->bytes == 0)
        return true;
    return record->bytes == record->elements * cv_number_bytes(layout->type) && record->part_offsets[0] == 0;
}

static bool plain_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    plain_array *p = (plain_array *)self;
    if (!lie_side_by_side(&p->layout))
        return read_from_records(p, first, count, out, err);

    int64_t offset = p->layout.offset + first * cv_number_bytes(p->layout.type);
    int64_t floats = count * cv_array_floats_per_element(self);
    if (p->mapping.data)
        return read_mapped(p, offset, floats, out, err);
    return read_in_blocks(p, offset, floats, out, err);
}

static void plain_close(cv_array *self)
{
    plain_array *p = (plain_array *)self;
    cv_mapping_close(&p->mapping);
}

void cv_traits_set_number_type(cv_traits *traits, cv_number_type type)
{
    static const cv_encoding encodings[] = {
        [CV_NUMBER_FLOAT] = CV_ENCODING_FLOAT,
        [CV_NUMBER_INT] = CV_ENCODING_SIGNED,
        [CV_NUMBER_UINT] = CV_ENCODING_UNSIGNED,
        [CV_NUMBER_BOOL] = CV_ENCODING_NONE,
    };
    traits->encoding = encodings[type.kind];
    traits->bits = 8 * type.size;
}

void cv_array_set_number_type(cv_array *array, cv_number_type type)
{
    static const char *const kinds[] = {
        [CV_NUMBER_FLOAT] = "float",
        [CV_NUMBER_INT] = "int",
        [CV_NUMBER_UINT] = "uint",
        [CV_NUMBER_BOOL] = "uint",
    };
    cv_traits_set_number_type(&array->traits, type);
    snprintf(array->element, sizeof array->element, "%s%s%d", type.is_complex ? "complex " : "", kinds[type.kind],
             (uint8_t)array->traits.bits);
}

/* It saturates. */
static int64_t stored_bytes(const cv_plain_layout *layout)
{
    const cv_record_layout *record = &layout->record;
    int64_t count = cv_shape_count(layout->shape);
    if (record->bytes == 0)
        return count * cv_number_bytes(layout->type);

    int64_t records = count / record->elements;
    return records > INT64_MAX / record->bytes ? INT64_MAX : records * record->bytes;
}

bool cv_plain_check_size(const cv_input *input, const cv_plain_layout *layout, cv_error *err)
{
    int64_t needed = stored_bytes(layout);
    int64_t present = input->size - layout->offset - layout->trailing;

    if (present < needed)
        return cv_refuse(err, "%s is cut short: its header gives the shape %s, but only %" PRId64 " bytes follow",
                         input->path, cv_shape_text(layout->shape).text, cv_max(present, 0));
    if (present > needed)
        return cv_refuse(err, "%s has %" PRId64 " bytes more than the shape %s in its header accounts for", input->path,
                         present - needed, cv_shape_text(layout->shape).text);
    return true;
}

cv_array *cv_plain_open(const cv_input *input, const cv_plain_layout *layout, cv_error *err)
{
    plain_array *p = cv_array_create(input, sizeof *p, err);
    if (!p)
        return NULL;
    p->layout = *layout;
    p->is_read_once = input->request.is_read_once;

    cv_array *array = &p->base;
    array->is_complex = layout->type.is_complex;
    array->is_direct = true;
    array->read = plain_read;
    array->close = plain_close;
    cv_array_set_number_type(array, layout->type);

    if (!cv_array_set_shape(array, layout->shape, layout->order, err))
        goto failed;
    if (!cv_plain_check_size(input, layout, err))
        goto failed;
    if (!cv_input_watch(input, &array->watch, err))
        goto failed;

    cv_access access = input->request.access;
    bool is_small = input->request.is_sole_file && input->size <= SMALL_FILE_BYTES;
    if (access == CV_READ_SCATTERED || access == CV_READ_WHOLE || (access == CV_READ_AT_RANDOM && is_small))
        cv_mapping_open(&p->mapping, input->fd, input->size);
    if (access == CV_READ_IN_ORDER)
        array->piece = IN_ORDER_PIECE;
    return array;

failed:
    cv_array_close(array);
    return NULL;
}
