#include "device/cpu/subnormals.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

unsigned cv_cpu_flush_subnormals(void)
{
#ifdef __x86_64__
    enum { RESULTS_FLUSH_TO_ZERO = 0x8000, INPUTS_ARE_ZERO = 0x40 }; /* bits of MXCSR */
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | RESULTS_FLUSH_TO_ZERO | INPUTS_ARE_ZERO);
    return mode;
#else
    return 0;
#endif
}

void cv_cpu_restore_mode(unsigned mode)
{
#ifdef __x86_64__
    _mm_setcsr(mode);
#endif
}
