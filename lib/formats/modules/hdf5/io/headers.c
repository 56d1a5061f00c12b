/* With libver='latest', libhdf5 marks each compound, enum and array type with the latest version that it knows: 4 from
 * 1.12 on, and 5 from 2.0 on. An older library refuses those, though they are encoded exactly as in version 3. Complex
 * numbers are compounds, so the marks are lowered in what the library reads. The encodings are those of the HDF5 File
 * Format Specification, under "Version 2 Data Object Header Prefix" and "The Datatype Message". */
#include "formats/modules/hdf5/io/headers.h"

#include <stdint.h>
#include <string.h>

enum { SIGNATURE_BYTES = 4, FLAGS_AT = 5, CHECKSUM_BYTES = 4 };
enum { SIZE_WIDTH_MASK = 0x03, HAS_CREATION_ORDER = 0x04, HAS_ATTRIBUTE_LIMITS = 0x10, HAS_TIMES = 0x20 };
enum { TYPE_MESSAGE = 3, ATTRIBUTE_MESSAGE = 12, IS_SHARED_MESSAGE = 0x02, HAS_SHARED_TYPE = 0x01 };
enum { INTEGER, FLOAT, TIME, STRING, BITS, OPAQUE, COMPOUND, REFERENCE, ENUM, VARIABLE, ARRAY };
enum { COMMON_VERSION = 3, LATEST_VERSION = 5, DEEPEST_TYPE = 16 };

/* The bytes that are still to be parsed. */
typedef struct {
    unsigned char *at, *end;
} cursor;

/* Little-endian. */
static uint64_t number_at(const unsigned char *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return number;
}

/* Passes over so many bytes, and returns them; NULL if there are fewer. */
static unsigned char *take(cursor *c, uint64_t size)
{
    if (size > (uint64_t)(c->end - c->at))
        return NULL;
    c->at += size;
    return c->at - size;
}

static bool take_name(cursor *c)
{
    return take(c, strnlen((const char *)c->at, c->end - c->at) + 1) != NULL;
}

static bool downgrade_type(cursor *c, int depth);

/* A member's offset has as few bytes as the record's size needs. */
static bool downgrade_members(cursor *c, uint64_t count, uint64_t record_size, int depth)
{
    int offset_bytes = 1;
    while (record_size >> (8 * offset_bytes))
        offset_bytes++;

    for (uint64_t i = 0; i < count; i++)
        if (!take_name(c) || !take(c, offset_bytes) || !downgrade_type(c, depth))
            return false;
    return true;
}

static bool downgrade_enum(cursor *c, uint64_t count, uint64_t value_size, int depth)
{
    if (!downgrade_type(c, depth))
        return false;
    for (uint64_t i = 0; i < count; i++)
        if (!take_name(c))
            return false;
    return take(c, count * value_size) != NULL;
}

static bool downgrade_array(cursor *c, int depth)
{
    const unsigned char *ndim = take(c, 1);
    return ndim && take(c, *ndim * sizeof(uint32_t)) && downgrade_type(c, depth);
}

/* A type starts with its version and class in one byte, three bytes that depend on the class, and its size in four. It
 * stops at what it does not know, which the library will then refuse, and at older encodings, which need no help. */
static bool downgrade_type(cursor *c, int depth)
{
    static const int property_bytes[] = {[INTEGER] = 4, [FLOAT] = 12, [TIME] = 2, [BITS] = 4, [REFERENCE] = 0};
    unsigned char *start = take(c, 8);
    if (!start || depth == DEEPEST_TYPE)
        return false;

    int version = start[0] >> 4;
    int kind = start[0] & 0x0f;
    bool is_new_reference = kind == REFERENCE && version > COMMON_VERSION;
    if (version > LATEST_VERSION || kind > ARRAY || is_new_reference)
        return false;
    if (version > COMMON_VERSION)
        start[0] = COMMON_VERSION << 4 | kind;

    uint64_t count = number_at(start + 1, 2);
    uint64_t size = number_at(start + 4, 4);
    switch (kind) {
    case COMPOUND:
        return version >= COMMON_VERSION && downgrade_members(c, count, size, depth + 1);
    case ENUM:
        return version >= COMMON_VERSION && downgrade_enum(c, count, size, depth + 1);
    case ARRAY:
        return version >= COMMON_VERSION && downgrade_array(c, depth + 1);
    case VARIABLE:
        return downgrade_type(c, depth + 1);
    case OPAQUE:
        return take(c, start[1]) != NULL;
    default:
        return take(c, property_bytes[kind]) != NULL;
    }
}

/* Version 3 of an attribute: the version, flags, the sizes of its name, type and shape, an encoding, and those three.
 */
static void downgrade_attribute(cursor *c)
{
    const unsigned char *start = take(c, 9);
    if (start && start[0] == 3 && !(start[1] & HAS_SHARED_TYPE) && take(c, number_at(start + 2, 2)))
        downgrade_type(c, 0);
}

/* Each message has its kind, its size in two bytes, flags, and perhaps its place in the order of creation. */
static void downgrade_messages(cursor c, bool has_creation_order)
{
    for (;;) {
        const unsigned char *start = take(&c, has_creation_order ? 6 : 4);
        if (!start)
            return;
        unsigned char *contents = take(&c, number_at(start + 1, 2));
        if (!contents)
            return;
        if (start[3] & IS_SHARED_MESSAGE)
            continue;

        cursor message = {.at = contents, .end = c.at};
        if (start[0] == TYPE_MESSAGE)
            downgrade_type(&message, 0);
        if (start[0] == ATTRIBUTE_MESSAGE)
            downgrade_attribute(&message);
    }
}

static uint32_t rotate(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

/* Bob Jenkins's lookup3. Twelve bytes at a time are added to three words, which are then mixed; after the last, which
 * are padded with zeros, they are mixed in another way. */
static uint32_t checksum(const unsigned char *bytes, size_t size)
{
    static const int rotations[] = {4, 6, 8, 16, 19, 4};
    static const int last_rotations[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t seed = 0xdeadbeef + (uint32_t)size;
    uint32_t words[3] = {seed, seed, seed};

    for (size_t at = 0;; at += sizeof words) {
        bool is_last = size - at <= sizeof words;
        uint32_t added[3] = {0};
        memcpy(added, bytes + at, is_last ? size - at : sizeof added);
        for (int i = 0; i < 3; i++)
            words[i] += added[i];
        if (is_last)
            break;

        for (int i = 0; i < 6; i++) {
            uint32_t *previous = &words[(i + 2) % 3];
            words[i % 3] = (words[i % 3] - *previous) ^ rotate(*previous, rotations[i]);
            *previous += words[(i + 1) % 3];
        }
    }

    for (int i = 0; i < 7; i++) {
        uint32_t previous = words[(i + 1) % 3];
        words[(i + 2) % 3] = (words[(i + 2) % 3] ^ previous) - rotate(previous, last_rotations[i]);
    }
    return words[2];
}

static bool is_first_block(const unsigned char *block)
{
    return memcmp(block, "OHDR", SIGNATURE_BYTES) == 0;
}

static size_t size_width(int flags)
{
    return (size_t)1 << (flags & SIZE_WIDTH_MASK);
}

/* The size of the messages comes last in it. */
static size_t prefix_size(int flags)
{
    size_t times = flags & HAS_TIMES ? 16 : 0;
    size_t attribute_limits = flags & HAS_ATTRIBUTE_LIMITS ? 4 : 0;
    return FLAGS_AT + 1 + times + attribute_limits + size_width(flags);
}

size_t cv_header_size(const unsigned char *prefix)
{
    if (!is_first_block(prefix))
        return 0;

    int flags = prefix[FLAGS_AT];
    size_t messages = number_at(prefix + prefix_size(flags) - size_width(flags), size_width(flags));
    return prefix_size(flags) + messages + CHECKSUM_BYTES;
}

/* A block whose checksum is wrong is left for the library to refuse. */
void cv_header_downgrade(unsigned char *block, size_t size, bool *has_creation_order)
{
    if (size <= FLAGS_AT + CHECKSUM_BYTES)
        return;
    cursor messages = {.at = block, .end = block + size - CHECKSUM_BYTES};

    if (is_first_block(block)) {
        *has_creation_order = block[FLAGS_AT] & HAS_CREATION_ORDER;
        if (!take(&messages, prefix_size(block[FLAGS_AT])))
            return;
    } else if (memcmp(take(&messages, SIGNATURE_BYTES), "OCHK", SIGNATURE_BYTES) != 0) {
        return;
    }
    if (checksum(block, size - CHECKSUM_BYTES) != number_at(messages.end, CHECKSUM_BYTES))
        return;

    downgrade_messages(messages, *has_creation_order);
    uint32_t sum = checksum(block, size - CHECKSUM_BYTES);
    memcpy(messages.end, &sum, sizeof sum);
}
