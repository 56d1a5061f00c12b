/* A record frames one protocol buffer message, of which the few fields that are needed are encoded here:
 *
 *   length (8 bytes) | checksum of the length (4) | Event | checksum of the Event (4)
 *
 *   Event    {wall_time, step, and then file_version or summary}, always in this order
 *   Summary  {value, value, ...}
 *   Value    {tag, simple_value} */
#include "run/files/event_record.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { LENGTH_BYTES = 8, CHECKSUM_BYTES = 4, EVENT_AT = LENGTH_BYTES + CHECKSUM_BYTES };

/* A field starts with a byte that holds its number and its wire type. */
enum { VARINT = 0, FIXED_64 = 1, DELIMITED = 2, FIXED_32 = 5 };
enum {
    EVENT_WALL_TIME = 1 << 3 | FIXED_64,
    EVENT_STEP = 2 << 3 | VARINT,
    EVENT_FILE_VERSION = 3 << 3 | DELIMITED,
    EVENT_SUMMARY = 5 << 3 | DELIMITED,
    SUMMARY_VALUE = 1 << 3 | DELIMITED,
    VALUE_TAG = 1 << 3 | DELIMITED,
    VALUE_SIMPLE_VALUE = 2 << 3 | FIXED_32,
};

/* A varint has seven bits in each byte, lowest first. The top bit says that more follow. */
enum { VARINT_BITS = 7, VARINT_MORE = 0x80, VARINT_MASK = 0x7f, LONGEST_STEP = 9 };

/* In an Event, the step's varint follows the wall time and the two fields' first bytes. */
enum { STEP_AT = 1 + sizeof(double) + 1 };

typedef struct {
    unsigned char bytes[CV_LONGEST_EVENT];
    size_t size;
} message;

/* CRC-32C, rotated and offset as TensorFlow does it. */
static uint32_t checksum(const void *data, size_t size)
{
    const uint32_t castagnoli = 0x82f63b78;
    const uint32_t mask_offset = 0xa282ead8;
    const unsigned char *bytes = data;

    uint32_t crc = ~0u;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? (crc >> 1) ^ castagnoli : crc >> 1;
    }
    crc = ~crc;

    return (crc >> 15 | crc << 17) + mask_offset;
}

static void put_byte(message *m, uint64_t byte)
{
    m->bytes[m->size++] = (unsigned char)byte;
}

static void put_raw(message *m, const void *data, size_t size)
{
    memcpy(m->bytes + m->size, data, size);
    m->size += size;
}

static void put_varint(message *m, int field, uint64_t number)
{
    put_byte(m, field);
    for (; number > VARINT_MASK; number >>= VARINT_BITS)
        put_byte(m, number | VARINT_MORE);
    put_byte(m, number);
}

static void put_fixed(message *m, int field, const void *data, size_t size)
{
    put_byte(m, field);
    put_raw(m, data, size);
}

static void put_delimited(message *m, int field, const void *data, size_t size)
{
    put_varint(m, field, size);
    put_raw(m, data, size);
}

static void write_with_checksum(FILE *file, const void *data, size_t size)
{
    uint32_t sum = checksum(data, size);
    fwrite(data, 1, size, file);
    fwrite(&sum, sizeof sum, 1, file);
}

/* `field` is the last of the Event. */
static void write_event(FILE *file, int64_t step, int field, const void *data, size_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    double wall_time = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;

    message event;
    event.size = 0;
    put_fixed(&event, EVENT_WALL_TIME, &wall_time, sizeof wall_time);
    put_varint(&event, EVENT_STEP, step);
    put_delimited(&event, field, data, size);

    uint64_t length = event.size;
    write_with_checksum(file, &length, sizeof length);
    write_with_checksum(file, event.bytes, event.size);
}

void cv_event_write_version(FILE *file)
{
    const char *version = "brain.Event:2";
    write_event(file, 0, EVENT_FILE_VERSION, version, strlen(version));
}

static void put_scalar(message *summary, const cv_event_scalar *scalar)
{
    float number = (float)scalar->value;
    message value;
    value.size = 0;
    put_delimited(&value, VALUE_TAG, scalar->tag, strlen(scalar->tag));
    put_fixed(&value, VALUE_SIMPLE_VALUE, &number, sizeof number);

    put_delimited(summary, SUMMARY_VALUE, value.bytes, value.size);
}

void cv_event_write_scalars(FILE *file, int64_t step, const cv_event_scalar *scalars, int count)
{
    message summary;
    summary.size = 0;
    for (int i = 0; i < count; i++)
        if (!isnan(scalars[i].value))
            put_scalar(&summary, &scalars[i]);

    write_event(file, step, EVENT_SUMMARY, summary.bytes, summary.size);
}

static int64_t parse_step(const unsigned char *varint)
{
    int64_t step = 0;
    for (int i = 0; i < LONGEST_STEP; i++) {
        step |= (int64_t)(varint[i] & VARINT_MASK) << (VARINT_BITS * i);
        if (!(varint[i] & VARINT_MORE))
            break;
    }
    return step;
}

bool cv_event_read(FILE *file, cv_event_record *record)
{
    if (fread(record->bytes, EVENT_AT, 1, file) != 1)
        return false;

    uint64_t length;
    memcpy(&length, record->bytes, sizeof length);
    if (length <= STEP_AT || length > CV_LONGEST_EVENT)
        return false;

    unsigned char *event = record->bytes + EVENT_AT;
    if (fread(event, length + CHECKSUM_BYTES, 1, file) != 1)
        return false;
    uint32_t sum = checksum(event, length);
    if (memcmp(event + length, &sum, sizeof sum) != 0)
        return false;

    record->size = length + CV_EVENT_FRAMING;
    record->step = parse_step(event + STEP_AT);
    return true;
}

bool cv_event_has_tag(const cv_event_record *record, const char *tag)
{
    return memmem(record->bytes + EVENT_AT, record->size - CV_EVENT_FRAMING, tag, strlen(tag)) != NULL;
}
