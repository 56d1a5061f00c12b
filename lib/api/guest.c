#include "api/guest.h"

cv_host_settings cv_guest_enter(void)
{
    cv_host_settings host;
    fegetmode(&host.floating_point);
    fesetmode(FE_DFL_MODE);

    /* glibc has one object for the C locale, so this allocates nothing. */
    host.locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    return host;
}

void cv_guest_leave(const cv_host_settings *host)
{
    freelocale(uselocale(host->locale));
    fesetmode(&host->floating_point);
}
