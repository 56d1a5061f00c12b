/* What all the parts of the emulator share. */
#include "cuda/emulator/emulator.h"

#include "base/os/file.h"
#include "base/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void forbid(const char *rule, const char *file, int line)
{
    fprintf(stderr, "emulator: %s:%d requires %s\n", cv_path_name(file), line, rule);
    abort();
}

int setting(const char *variable, int index, int fallback)
{
    const char *entry = getenv(variable);
    if (!entry)
        return fallback;

    for (int skipped = 0; skipped < index; skipped++) {
        const char *comma = strchr(entry, ',');
        if (!comma)
            return fallback;
        entry = comma + 1;
    }
    return (int)strtol(entry, NULL, 10);
}

bool setting_is(const char *variable, const char *value)
{
    return cv_equal(getenv(variable), value);
}

bool is_reversed(void)
{
    return getenv("EMULATOR_REVERSED") != NULL;
}

bool is_idle(void)
{
    return getenv("EMULATOR_IDLE") != NULL;
}

void *zeroed(size_t bytes)
{
    void *data = calloc(1, bytes);
    REQUIRE(data);
    return data;
}

float as_tf32(float value)
{
    const uint32_t last_place = 1u << 13; /* a float has 23 bits of mantissa */

    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + last_place / 2) & ~(last_place - 1);
    memcpy(&value, &bits, sizeof bits);
    return value;
}
