/* The lock around libhdf5, its setting up, and its stack of errors. */
#include "formats/modules/hdf5/library.h"

#include "formats/modules/hdf5/io/lzf.h"

#include <hdf5.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* At exit, the library would try again to close a file that it could not finish, and crash. */
__attribute__((constructor)) static void leave_exit_alone(void)
{
    H5dont_atexit();
}

void cv_hdf5_lock(void)
{
    static bool has_lzf;
    pthread_mutex_lock(&mutex);

    /* The library would print its errors, and this setting is each thread's own. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);

    if (!has_lzf)
        cv_hdf5_add_lzf();
    has_lzf = true;
}

void cv_hdf5_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* The deepest error is the cause, unless another names a filter that is missing. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *context)
{
    cv_short_text *reason = context;
    if (depth == 0 || strstr(error->desc, "filter '"))
        snprintf(reason->text, sizeof reason->text, ": %s", error->desc);
    return 0;
}

cv_short_text cv_hdf5_reason(void)
{
    cv_short_text reason = {""};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, &reason);

    bool is_too_new = strstr(reason.text, "bad version number") || strstr(reason.text, "unknown datatype class");
    if (is_too_new)
        snprintf(reason.text, sizeof reason.text,
                 ": it is damaged, or too new for libhdf5 %d.%d; write it without libver='latest', and complex "
                 "numbers as compounds",
                 H5_VERS_MAJOR, H5_VERS_MINOR);
    return reason;
}
