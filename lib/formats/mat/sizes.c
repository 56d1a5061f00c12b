#include "formats/mat/sizes.h"

#include <zlib.h>

enum { HEADER_BYTES = 128, MATRIX = 14, COMPRESSED = 15, DEEPEST = 32, COMPLEX_FLAG = 0x800 };
enum { CELL = 1, STRUCT, CHAR = 4, FIRST_NUMERIC = 6, LAST_NUMERIC = 15 };

static bool damaged(const cv_input *input, cv_error *err)
{
    return cv_input_refuse(input, err, "the MAT file is cut short or damaged");
}

static void put_in_order(uint32_t *words, int count, bool is_big_endian)
{
    for (int i = 0; is_big_endian && i < count; i++)
        words[i] = __builtin_bswap32(words[i]);
}

bool cv_mat4_check(const cv_input *input, cv_error *err)
{
    static const int sizes[10] = {8, 4, 4, 2, 2, 1};
    for (int64_t at = 0; at < input->size;) {
        uint32_t head[5]; /* type, rows, columns, whether complex, the name's length */
        if (!cv_fd_read_at(input->fd, head, sizeof head, at))
            return damaged(input, err);
        put_in_order(head, 5, head[4] > 0xffff);
        double bytes = (double)head[1] * head[2] * (head[3] ? 2 : 1) * sizes[head[0] / 10 % 10] + head[4] + sizeof head;
        if (head[0] >= 2000 || !sizes[head[0] / 10 % 10] || bytes > (double)(input->size - at))
            return damaged(input, err);
        at += (int64_t)bytes;
    }
    return true;
}

/* The place and tag of variable number `index`; with a negative one, passes them all. */
static bool find_variable(const cv_input *input, int index, int64_t *at, uint32_t tag[2])
{
    for (*at = HEADER_BYTES; *at != input->size; *at += 8 + (int64_t)tag[1]) {
        if (!cv_fd_read_at(input->fd, tag, 8, *at))
            return false;
        put_in_order(tag, 2, input->magic[126] == 'M');
        if (tag[1] > input->size - *at - 8)
            return false;
        if (index-- == 0)
            return true;
    }
    return index < 0;
}

bool cv_mat5_check(const cv_input *input, cv_error *err)
{
    int64_t at;
    uint32_t tag[2];
    return find_variable(input, -1, &at, tag) || damaged(input, err);
}

typedef struct {
    const cv_input *input;
    int64_t at, end, taken; /* in the file; and how many plain bytes have been passed */
    bool is_packed, has_ended;
    z_stream zip;
    unsigned char packed[1 << 14], skipped[1 << 15];
} stream;

/* With no `out`, the bytes are passed over. */
static bool take(stream *s, void *out, int64_t count)
{
    s->taken += count;
    if (!s->is_packed)
        return (s->at += count) <= s->end && (!out || cv_fd_read_at(s->input->fd, out, count, s->at - count));
    while (count > 0 && !s->has_ended) {
        if (!s->zip.avail_in) {
            s->zip.next_in = s->packed;
            s->zip.avail_in = (unsigned)cv_min(sizeof s->packed, s->end - s->at);
            if (!cv_fd_read_at(s->input->fd, s->packed, s->zip.avail_in, s->at))
                return false;
            s->at += s->zip.avail_in;
        }
        unsigned room = s->zip.avail_out = (unsigned)(out ? count : cv_min(count, sizeof s->skipped));
        s->zip.next_out = out ? out : s->skipped;
        int code = inflate(&s->zip, Z_NO_FLUSH);
        if (code != Z_OK && code != Z_STREAM_END)
            return false;
        s->has_ended = code == Z_STREAM_END;
        count -= room - s->zip.avail_out;
        if (out)
            out = s->zip.next_out;
    }
    return count == 0;
}

typedef struct {
    uint32_t type, bytes, words[CV_MAX_AXES]; /* its first words */
} element;

/* Passes over all of an element, except that of a matrix it takes only the tag. */
static bool take_element(stream *s, element *e)
{
    bool is_big_endian = s->input->magic[126] == 'M';
    uint32_t tag[2];
    if (!take(s, tag, sizeof tag))
        return false;
    put_in_order(tag, 2, is_big_endian);
    *e = tag[0] >> 16 ? (element){tag[0] & 0xffff, tag[0] >> 16, {tag[1]}} : (element){tag[0], tag[1]};
    if (tag[0] >> 16 || e->type == MATRIX)
        return true;
    int64_t padded = cv_round_up(e->bytes, 8), kept = cv_min(padded, sizeof e->words);
    if (!take(s, e->words, kept) || !take(s, NULL, padded - kept))
        return false;
    put_in_order(e->words, CV_MAX_AXES, is_big_endian);
    return true;
}

static bool check_matrix(stream *s, int depth)
{
    static const int sizes[] = {[1] = 1, 1, 2, 2, 4, 4, 4, [9] = 8, [12] = 8, 8};
    element whole, flags, shape, part;
    if (depth > DEEPEST || !take_element(s, &whole) || whole.type != MATRIX)
        return false;
    int64_t end = s->taken + whole.bytes;
    if (!whole.bytes)
        return true;
    if (!take_element(s, &flags) || !take_element(s, &shape) || !take_element(s, &part))
        return false;
    int kind = (int)(flags.words[0] & 255);
    double count = 1;
    for (int64_t i = 0; i < cv_min(shape.bytes / 4, CV_MAX_AXES); i++)
        count *= shape.words[i];
    for (int left = flags.words[0] & COMPLEX_FLAG ? 2 : 1;
         kind >= FIRST_NUMERIC && kind <= LAST_NUMERIC && count > 0 && left > 0; left--)
        if (!take_element(s, &part) || part.type >= CV_COUNT(sizes) || count * sizes[part.type] != part.bytes ||
            !part.bytes)
            return false;
    if (kind == STRUCT) {
        element width;
        if (!take_element(s, &width) || !take_element(s, &part))
            return false;
        uint32_t fields = width.words[0] ? part.bytes / width.words[0] : 0;
        count *= fields;
    }
    if (kind <= CHAR && count > whole.bytes)
        return false;
    for (int64_t i = 0; (kind == CELL || kind == STRUCT) && i < (int64_t)count; i++)
        if (!check_matrix(s, depth + 1))
            return false;
    return s->taken <= end + 7 && take(s, NULL, cv_max(0, end - s->taken));
}

bool cv_mat5_check_variable(const cv_input *input, int index, cv_error *err)
{
    uint32_t tag[2] = {0};
    stream *s = cv_alloc(1, sizeof *s, err);
    if (!s)
        return false;
    s->input = input;
    bool ok = find_variable(input, index, &s->at, tag) && inflateInit(&s->zip) == Z_OK;
    s->end = s->at + 8 + tag[1];
    s->is_packed = tag[0] == COMPRESSED;
    s->at += s->is_packed ? 8 : 0;
    ok = ok && check_matrix(s, 0);
    if (ok && s->is_packed)
        ok = !take(s, NULL, 8) && s->has_ended; /* to the end, where zlib checks the sum */
    inflateEnd(&s->zip);
    free(s);
    return ok || damaged(input, err);
}
