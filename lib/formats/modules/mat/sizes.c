/* Walks the structure of a MAT file.
 *
 * In version 4, a variable is five integers, a name and the numbers. In version 5, a header is followed by elements.
 * Each is a tag of a type and a size, and then its bytes, padded to a multiple of 8. A variable is one element, perhaps
 * compressed, of the type matrix. That holds more elements: flags, a shape, a name, and then the contents. */
#include "formats/modules/mat/sizes.h"

#include "base/os/file.h"
#include "formats/modules/mat/stream.h"

enum { HEADER_BYTES = 128, BYTE_ORDER_AT = 126, TAG_BYTES = 8, ALIGNMENT = 8, DEEPEST_NESTING = 32 };

/* Types of element. */
enum { TYPE_MATRIX = 14, TYPE_COMPRESSED = 15 };

/* In the flags of a matrix. */
enum { CLASS_MASK = 0xff, COMPLEX_FLAG = 0x800 };
enum { CLASS_CELL = 1, CLASS_STRUCT = 2, CLASS_CHAR = 4, FIRST_NUMERIC_CLASS = 6, LAST_NUMERIC_CLASS = 15 };

static bool refuse_damaged(const cv_input *input, cv_error *err)
{
    return cv_input_refuse(input, err, "the MAT file is cut short or damaged");
}

static void swap_bytes(uint32_t *words, int count)
{
    for (int i = 0; i < count; i++)
        words[i] = __builtin_bswap32(words[i]);
}

/* Version 5 starts with text, and version 4 with a small number. */
static bool is_version_5(const cv_input *input)
{
    return input->magic[0] && input->magic[1] && input->magic[2] && input->magic[3];
}

/* The size of the variable of version 4 that starts at `at`, or -1 if it is damaged. */
static int64_t measure_mat4_variable(const cv_input *input, int64_t at)
{
    enum { TYPE, ROWS, COLUMNS, IS_COMPLEX, NAME_BYTES, WORD_COUNT };
    enum { LONGEST_NAME = 0xffff, FIRST_UNKNOWN_TYPE = 2000 };
    static const int number_bytes_by_digit[10] = {8, 4, 4, 2, 2, 1};

    uint32_t words[WORD_COUNT];
    if (!cv_fd_read_at(input->fd, words, sizeof words, at))
        return -1;
    bool is_big_endian = words[NAME_BYTES] > LONGEST_NAME;
    if (is_big_endian)
        swap_bytes(words, WORD_COUNT);

    /* In decimal, the type's thousands are the byte order, and its tens the kind of number. */
    int number_bytes = number_bytes_by_digit[words[TYPE] / 10 % 10];
    if (words[TYPE] >= FIRST_UNKNOWN_TYPE || number_bytes == 0)
        return -1;

    /* In doubles, which cannot overflow. */
    double numbers = (double)words[ROWS] * words[COLUMNS] * (words[IS_COMPLEX] ? 2 : 1);
    double bytes = numbers * number_bytes + words[NAME_BYTES] + sizeof words;
    if (bytes > (double)(input->size - at))
        return -1;
    return (int64_t)bytes;
}

static bool mat4_is_whole(const cv_input *input)
{
    int64_t at = 0;
    while (at < input->size) {
        int64_t bytes = measure_mat4_variable(input, at);
        if (bytes < 0)
            return false;
        at += bytes;
    }
    return true;
}

static bool mat5_is_big_endian(const cv_input *input)
{
    return input->magic[BYTE_ORDER_AT] == 'M';
}

/* An element at the top of a file. */
typedef struct {
    int64_t start, end;
    bool is_compressed;
} variable_extent;

/* False unless it lies within the file. */
static bool read_extent(const cv_input *input, int64_t start, variable_extent *extent)
{
    uint32_t tag[2];
    if (!cv_fd_read_at(input->fd, tag, sizeof tag, start))
        return false;
    if (mat5_is_big_endian(input))
        swap_bytes(tag, CV_COUNT(tag));

    extent->start = start;
    extent->end = start + TAG_BYTES + tag[1];
    extent->is_compressed = tag[0] == TYPE_COMPRESSED;
    return extent->end <= input->size;
}

static bool mat5_is_whole(const cv_input *input)
{
    variable_extent extent = {.end = HEADER_BYTES};
    while (extent.end != input->size)
        if (!read_extent(input, extent.end, &extent))
            return false;
    return true;
}

bool cv_mat_check_file(const cv_input *input, cv_error *err)
{
    bool is_whole = is_version_5(input) ? mat5_is_whole(input) : mat4_is_whole(input);
    if (!is_whole)
        return refuse_damaged(input, err);
    return true;
}

typedef struct {
    cv_mat_stream *stream;
    bool is_big_endian;
} walker;

typedef struct {
    uint32_t type;
    uint32_t bytes;
    uint32_t words[CV_MAX_AXES]; /* the first of its contents */
} element;

/* Passes over all of an element, except that of a matrix it takes only the tag. */
static bool take_element(const walker *w, element *e)
{
    uint32_t tag[2];
    if (!cv_mat_stream_read(w->stream, tag, sizeof tag))
        return false;
    if (w->is_big_endian)
        swap_bytes(tag, CV_COUNT(tag));

    /* Up to four bytes fit within the tag. Its first word then has the size in its upper half. */
    uint32_t small_size = tag[0] >> 16;
    if (small_size > 0) {
        *e = (element){.type = tag[0] & 0xffff, .bytes = small_size, .words = {tag[1]}};
        return true;
    }

    *e = (element){.type = tag[0], .bytes = tag[1]};
    if (e->type == TYPE_MATRIX)
        return true;

    int64_t padded = cv_round_up(e->bytes, ALIGNMENT);
    int64_t wanted = cv_min(padded, sizeof e->words);
    if (!cv_mat_stream_read(w->stream, e->words, wanted))
        return false;
    if (w->is_big_endian)
        swap_bytes(e->words, CV_COUNT(e->words));
    return cv_mat_stream_skip(w->stream, padded - wanted);
}

/* What a matrix says of itself. */
typedef struct {
    int matlab_class;
    bool is_complex;
    double count; /* of its elements; a double, since it may be absurd */
    uint32_t bytes;
} matrix;

static bool take_description(const walker *w, matrix *m)
{
    element flags, shape, name;
    if (!take_element(w, &flags))
        return false;
    if (!take_element(w, &shape))
        return false;
    if (!take_element(w, &name))
        return false;

    m->matlab_class = (int)(flags.words[0] & CLASS_MASK);
    m->is_complex = flags.words[0] & COMPLEX_FLAG;
    m->count = 1;
    int64_t ndim = cv_min(shape.bytes / sizeof(uint32_t), CV_MAX_AXES);
    for (int64_t axis = 0; axis < ndim; axis++)
        m->count *= shape.words[axis];
    return true;
}

/* The real parts are one element and the imaginary parts another. Either may be stored in any type that holds it. */
static bool check_numbers(const walker *w, const matrix *m)
{
    static const int number_bytes_by_type[] = {
        [1] = 1, [2] = 1, [3] = 2, [4] = 2, [5] = 4, [6] = 4, [7] = 4, [9] = 8, [12] = 8, [13] = 8,
    };
    if (m->count == 0)
        return true;

    int parts = m->is_complex ? 2 : 1;
    for (int i = 0; i < parts; i++) {
        element part;
        if (!take_element(w, &part))
            return false;
        if (part.type >= CV_COUNT(number_bytes_by_type) || part.bytes == 0)
            return false;
        if (m->count * number_bytes_by_type[part.type] != part.bytes)
            return false;
    }
    return true;
}

static bool check_matrix(const walker *w, int depth);

static bool check_children(const walker *w, const matrix *parent, double count, int depth)
{
    if (count > parent->bytes)
        return false;

    for (int64_t i = 0; i < (int64_t)count; i++)
        if (!check_matrix(w, depth + 1))
            return false;
    return true;
}

/* The width of a field's name, all the names, and then a matrix for each field of each struct. */
static bool check_structs(const walker *w, const matrix *m, int depth)
{
    element width, names;
    if (!take_element(w, &width))
        return false;
    if (!take_element(w, &names))
        return false;

    uint32_t fields = width.words[0] > 0 ? names.bytes / width.words[0] : 0;
    return check_children(w, m, m->count * fields, depth);
}

static bool check_contents(const walker *w, const matrix *m, int depth)
{
    if (m->matlab_class >= FIRST_NUMERIC_CLASS && m->matlab_class <= LAST_NUMERIC_CLASS)
        return check_numbers(w, m);
    if (m->matlab_class == CLASS_CELL)
        return check_children(w, m, m->count, depth);
    if (m->matlab_class == CLASS_STRUCT)
        return check_structs(w, m, depth);

    /* Characters and objects take at least a byte each. The other classes are never read. */
    if (m->matlab_class <= CLASS_CHAR)
        return m->count <= m->bytes;
    return true;
}

static bool check_matrix(const walker *w, int depth)
{
    if (depth > DEEPEST_NESTING)
        return false;
    element whole;
    if (!take_element(w, &whole))
        return false;
    if (whole.type != TYPE_MATRIX)
        return false;
    if (whole.bytes == 0)
        return true;

    int64_t end = cv_mat_stream_position(w->stream) + whole.bytes;
    matrix m = {.bytes = whole.bytes};
    if (!take_description(w, &m))
        return false;
    if (!check_contents(w, &m, depth))
        return false;

    /* The size may leave out the padding of the last element. */
    int64_t rest = end - cv_mat_stream_position(w->stream);
    if (rest <= -ALIGNMENT)
        return false;
    return cv_mat_stream_skip(w->stream, cv_max(0, rest));
}

static bool find_variable(const cv_input *input, int index, variable_extent *extent)
{
    *extent = (variable_extent){.end = HEADER_BYTES};
    for (int i = 0; i <= index; i++)
        if (!read_extent(input, extent->end, extent))
            return false;
    return true;
}

bool cv_mat_check_variable(const cv_input *input, int index, cv_error *err)
{
    if (!is_version_5(input))
        return true;
    variable_extent extent;
    if (!find_variable(input, index, &extent))
        return refuse_damaged(input, err);

    /* A compressed element unpacks to a whole matrix, with a tag of its own. */
    int64_t start = extent.is_compressed ? extent.start + TAG_BYTES : extent.start;
    walker w = {.is_big_endian = mat5_is_big_endian(input)};
    w.stream = cv_mat_stream_create(input->fd, start, extent.end - start, extent.is_compressed, err);
    if (!w.stream)
        return false;

    bool is_sound = check_matrix(&w, 0);
    if (is_sound && extent.is_compressed)
        is_sound = cv_mat_stream_ends_within(w.stream, ALIGNMENT);
    cv_mat_stream_free(w.stream);

    if (!is_sound)
        return refuse_damaged(input, err);
    return true;
}
