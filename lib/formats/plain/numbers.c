/* Stored numbers to floats, on a little-endian machine. */
#include "formats/plain/numbers.h"

#include "base/common.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { FLOAT16_FRACTION_BITS = 10, FLOAT16_BIAS = 15, FLOAT16_NOT_FINITE = 31 };

/* A sign, 5 bits of exponent e and 10 of fraction f. The magnitude is (1 + f / 2^10) 2^(e - 15), or, if e is 0,
 * (f / 2^10) 2^(1 - 15). */
float cv_float16_to_float(uint16_t bits)
{
    const int implicit_one = 1 << FLOAT16_FRACTION_BITS;
    bool is_negative = bits >> 15;
    int exponent = (bits >> FLOAT16_FRACTION_BITS) & 0x1f;
    int fraction = bits & (implicit_one - 1);

    float magnitude;
    if (exponent == FLOAT16_NOT_FINITE)
        magnitude = NAN;
    else if (exponent == 0)
        magnitude = ldexpf((float)fraction, 1 - FLOAT16_BIAS - FLOAT16_FRACTION_BITS);
    else
        magnitude = ldexpf((float)(implicit_one + fraction), exponent - FLOAT16_BIAS - FLOAT16_FRACTION_BITS);
    return is_negative ? -magnitude : magnitude;
}

/* It is the upper half of a float32. */
float cv_bfloat16_to_float(uint16_t bits)
{
    uint32_t widened = (uint32_t)bits << 16;
    float value;
    memcpy(&value, &widened, sizeof value);
    return value;
}

/* Shifting the sign to the top and back fills the upper bytes with it. */
static int64_t extend_sign(uint64_t bits, int size)
{
    int unused_bits = 64 - 8 * size;
    return (int64_t)(bits << unused_bits) >> unused_bits;
}

static float convert_one(cv_number_type type, const unsigned char *from)
{
    union {
        unsigned char bytes[16];
        uint64_t integer;
        float float32;
        double float64;
        long double extended;
    } value = {{0}};
    for (int i = 0; i < type.size; i++)
        value.bytes[i] = from[type.is_big_endian ? type.size - 1 - i : i];

    switch (type.kind) {
    case CV_NUMBER_BOOL:
        return value.integer ? 1.0f : 0.0f;
    case CV_NUMBER_UINT:
        return (float)value.integer;
    case CV_NUMBER_INT:
        return (float)extend_sign(value.integer, type.size);
    case CV_NUMBER_FLOAT:
        break;
    }

    switch (type.size) {
    case sizeof(uint16_t):
        return cv_float16_to_float((uint16_t)value.integer);
    case sizeof(float):
        return value.float32;
    case sizeof(double):
        return (float)value.float64;
    default:
        return (float)value.extended;
    }
}

/* The commonest types have loops of their own, which the compiler vectorises. */
void cv_numbers_convert(cv_number_type type, const unsigned char *restrict from, int64_t count, float *restrict to)
{
    bool is_native_int = type.kind == CV_NUMBER_INT && !type.is_big_endian;
    bool is_native_float = type.kind == CV_NUMBER_FLOAT && !type.is_big_endian;

    if (type.kind == CV_NUMBER_UINT && type.size == sizeof(uint8_t)) {
        for (int64_t i = 0; i < count; i++)
            to[i] = from[i];
    } else if (is_native_int && type.size == sizeof(int16_t)) {
        for (int64_t i = 0; i < count; i++) {
            int16_t value;
            memcpy(&value, from + i * sizeof value, sizeof value);
            to[i] = value;
        }
    } else if (is_native_float && type.size == sizeof(float)) {
        memcpy(to, from, count * sizeof(float));
    } else if (is_native_float && type.size == sizeof(double)) {
        for (int64_t i = 0; i < count; i++) {
            double value;
            memcpy(&value, from + i * sizeof value, sizeof value);
            to[i] = (float)value;
        }
    } else {
        for (int64_t i = 0; i < count; i++)
            to[i] = convert_one(type, from + i * type.size);
    }
}

int cv_real_part_among(const char *first, const char *second)
{
    static const struct {
        const char *real, *imaginary;
    } pairs[] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}, {"i", "q"}};

    for (int i = 0; i < CV_COUNT(pairs); i++) {
        if (strcasecmp(first, pairs[i].real) == 0 && strcasecmp(second, pairs[i].imaginary) == 0)
            return 0;
        if (strcasecmp(second, pairs[i].real) == 0 && strcasecmp(first, pairs[i].imaginary) == 0)
            return 1;
    }
    return -1;
}
