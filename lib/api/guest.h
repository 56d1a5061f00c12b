/* The library is a guest in another program's thread, whose settings may not be the ones that its work assumes. */
#ifndef CV_API_GUEST_H
#define CV_API_GUEST_H

#include <fenv.h>
#include <locale.h>

/* The host's settings, while they are put aside. */
typedef struct {
    femode_t floating_point;
    locale_t locale;
} cv_host_settings;

/* Until it leaves, the thread rounds to nearest, keeps subnormal numbers, traps nothing, and reads 0.5 with a point. */
cv_host_settings cv_guest_enter(void);
void cv_guest_leave(const cv_host_settings *host);

#endif
