/* Walks the chunks of a WAV file. Each is a name, a size, and so many bytes, which are padded. */
#include "formats/modules/wav/chunks.h"

#include "base/os/file.h"

#include <inttypes.h>
#include <string.h>

#define WRAP (INT64_C(1) << 32)
#define BEYOND_ANY_FILE (INT64_C(1) << 62)

enum {
    LETTERS = 4, /* at the start of a name */
    LONGEST_HEADER = 24,
    MOST_CHUNKS = 1 << 16,
    RF64_DATA_SIZE_AT = 28, /* in the chunk ds64, which comes first */
};

typedef struct {
    int first_chunk_at;
    int name_bytes, size_bytes;
    int alignment;
    bool size_counts_header;
    bool is_big_endian;
} container;

typedef struct {
    char name[LETTERS + 1];
    int64_t offset, size; /* of its contents */
} chunk;

static container container_of(const cv_input *input)
{
    bool is_wave64 = cv_input_starts_with(input, "riff");
    if (is_wave64)
        return (container){
            .first_chunk_at = 40, .name_bytes = 16, .size_bytes = 8, .alignment = 8, .size_counts_header = true};

    bool is_rifx = cv_input_starts_with(input, "RIFX");
    return (container){
        .first_chunk_at = 12, .name_bytes = 4, .size_bytes = 4, .alignment = 2, .is_big_endian = is_rifx};
}

/* It saturates at BEYOND_ANY_FILE. */
static int64_t parse_size(const unsigned char *bytes, int count, bool is_big_endian)
{
    uint64_t size = 0;
    for (int i = 0; i < count; i++)
        size = (size << 8) | bytes[is_big_endian ? i : count - 1 - i];
    return size < BEYOND_ANY_FILE ? (int64_t)size : BEYOND_ANY_FILE;
}

static bool has_printable_name(const chunk *found)
{
    for (int i = 0; i < LETTERS; i++)
        if (found->name[i] < ' ' || found->name[i] > '~')
            return false;
    return true;
}

/* False if what is there cannot be a chunk's header. Wave64's names are GUIDs, which need not start with letters. */
static bool read_header(const cv_input *input, int64_t at, chunk *found)
{
    container form = container_of(input);
    int header_bytes = form.name_bytes + form.size_bytes;
    unsigned char header[LONGEST_HEADER];
    if (!cv_fd_read_at(input->fd, header, header_bytes, at))
        return false;

    *found = (chunk){.offset = at + header_bytes};
    memcpy(found->name, header, LETTERS);
    found->size = parse_size(header + form.name_bytes, form.size_bytes, form.is_big_endian);
    if (!form.size_counts_header)
        return has_printable_name(found);

    bool has_size = found->size >= header_bytes;
    found->size = cv_max(0, found->size - header_bytes);
    return has_size || cv_equal(found->name, "data");
}

/* The chunk that follows contents which end at `end`. Some writers leave out the padding. */
static bool read_next(const cv_input *input, int64_t end, chunk *found)
{
    int64_t padded = cv_round_up(end, container_of(input).alignment);
    if (read_header(input, padded, found) && found->size <= input->size - found->offset)
        return true;

    chunk unpadded;
    if (read_header(input, end, &unpadded) && unpadded.size <= input->size - unpadded.offset) {
        *found = unpadded;
        return true;
    }
    return read_header(input, padded, found);
}

static bool find_data(const cv_input *input, chunk *data)
{
    int64_t end = container_of(input).first_chunk_at;
    for (int i = 0; i < MOST_CHUNKS && end < input->size && read_next(input, end, data); i++) {
        if (cv_equal(data->name, "data"))
            return true;
        end = data->offset + data->size;
    }
    return false;
}

/* Music players put such a tag at the end of any file. */
static bool is_id3_tag(const cv_input *input, int64_t at)
{
    enum { VERSION_1_BYTES = 128 };
    char start[4] = "";
    cv_fd_read_at(input->fd, start, 3, at);
    return cv_equal(start, "ID3") || (cv_equal(start, "TAG") && input->size - at == VERSION_1_BYTES);
}

/* Whether nothing but whole chunks lies between `end` and the end of the file. */
static bool only_chunks_follow(const cv_input *input, int64_t end)
{
    int alignment = container_of(input).alignment;
    for (int i = 0; i < MOST_CHUNKS && end <= input->size; i++) {
        int64_t padded = cv_round_up(end, alignment);
        if (padded >= input->size || is_id3_tag(input, padded))
            return true;

        chunk next;
        if (!read_next(input, end, &next))
            return false;
        end = next.offset + next.size;
    }
    return false;
}

/* A recorder that streams leaves the size at 0, or at or near its largest, signed or not. */
static bool is_placeholder(int64_t size, bool has_64_bits)
{
    const int64_t near = 1 << 16;
    if (size == 0 || size >= BEYOND_ANY_FILE - near)
        return true;
    if (has_64_bits)
        return size == UINT32_MAX || size == INT32_MAX;
    return size >= WRAP - near || (size >= WRAP / 2 - near && size <= WRAP / 2);
}

bool cv_wav_find_samples(const cv_input *input, cv_wav_samples *samples, cv_error *err)
{
    chunk data;
    if (!find_data(input, &data))
        return cv_input_refuse(input, err, "the WAV file is cut short or damaged: it has no chunk of samples");

    container form = container_of(input);
    bool has_64_bits = form.size_bytes == sizeof(int64_t);
    if (cv_input_starts_with(input, "RF64") && cv_input_has_at(input, form.first_chunk_at, "ds64")) {
        has_64_bits = true;
        int64_t size = parse_size(input->magic + RF64_DATA_SIZE_AT, sizeof size, false);
        if (size > 0 || data.size == UINT32_MAX)
            data.size = size;
    }

    *samples = (cv_wav_samples){.offset = data.offset, .size = data.size, .is_big_endian = form.is_big_endian};
    if (only_chunks_follow(input, data.offset + data.size))
        return true;

    int64_t present = input->size - data.offset;
    int64_t wraps = has_64_bits ? 0 : cv_max(0, present - data.size) / WRAP;
    if (wraps > 0 && only_chunks_follow(input, data.offset + data.size + wraps * WRAP)) {
        samples->size += wraps * WRAP;
        samples->verdict = CV_WAV_SIZE_WRAPPED;
        return true;
    }
    if (is_placeholder(data.size, has_64_bits)) {
        samples->size = present;
        samples->verdict = CV_WAV_SIZE_UNSET;
        return true;
    }

    if (present < data.size)
        return cv_input_refuse(input, err,
                               "the WAV file is cut short: it has %" PRId64 " of its %" PRId64 " bytes of samples",
                               present, data.size);
    if (!has_64_bits && present >= WRAP)
        return cv_input_refuse(input, err,
                               "the WAV file is over 4 GiB, which its header cannot count, and may be cut short; to "
                               "read all of it as raw numbers, give a dtype and `offset: %" PRId64 "`",
                               data.offset);
    samples->verdict = CV_WAV_SIZE_DOUBTED;
    return true;
}
