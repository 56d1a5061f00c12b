#include "device/cpu/processor.h"
#include "base/spelling.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#if defined(__x86_64__)
static const char *const names[] = {[CV_PORTABLE] = "portable", [CV_AVX2] = "avx2", [CV_AVX512] = "avx512"};
#else
static const char *const names[] = {[CV_PORTABLE] = "portable", [CV_NEON] = "neon"};
#endif

static int best_instruction_set(void)
{
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    if (has_avx2 && has_avx512)
        return CV_AVX512;
    if (has_avx2)
        return CV_AVX2;
    return CV_PORTABLE;
#elif defined(__aarch64__)
    return CV_NEON;
#else
    return CV_PORTABLE;
#endif
}

int cv_cpu_instruction_set(cv_error *err)
{
    int best = best_instruction_set();
    const char *wanted = getenv("CVTRAIN_ISA");
    if (!wanted || !*wanted)
        return best;

    cv_spelling spelling = {.word = wanted};
    for (int set = CV_PORTABLE; set <= best; set++) {
        if (cv_equal(wanted, names[set]))
            return set;
        cv_spelling_offer(&spelling, names[set]);
    }
    cv_refuse(err, "CVTRAIN_ISA is '%s', but this processor can run only: %s", wanted, spelling.choices);
    return -1;
}

const char *cv_cpu_instruction_set_name(int set)
{
    return set < 0 ? "unknown" : names[set];
}

void cv_cpu_model(char *model, size_t size)
{
    snprintf(model, size, "unknown");
#ifdef __x86_64__
    /* Three leaves of CPUID spell it out in four registers each, with spaces on either side. */
    enum { LEAVES = 3, REGISTERS = 4 };
    const unsigned first_leaf = 0x80000002;
    unsigned brand[LEAVES * REGISTERS + 1] = {0};
    for (size_t leaf = 0; leaf < LEAVES; leaf++) {
        unsigned *words = brand + leaf * REGISTERS;
        if (!__get_cpuid(first_leaf + leaf, &words[0], &words[1], &words[2], &words[3]))
            return;
    }

    const char *text = (const char *)brand;
    text += strspn(text, " ");
    int length = (int)strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    snprintf(model, size, "%.*s", length, text);
#endif
}
