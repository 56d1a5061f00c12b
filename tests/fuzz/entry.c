/* libFuzzer's entry point. The variable FUZZED names the parser. */
#include "fuzz/parsers.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    cv_error err;
    feed_parser(getenv("FUZZED"), (const char *)bytes, size, &err);
    return 0;
}
