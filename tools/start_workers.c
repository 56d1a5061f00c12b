/* For tools/portability, which preloads this into a cvtrain that runs under an emulator.
 *
 * The supervisor starts each rank by executing itself, which the kernel cannot do with a program for another processor.
 * So rank r is started by the shell command in CVTRAIN_START_r, or else in CVTRAIN_START. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int execv(const char *path, char *const arguments[])
{
    enum { WORKER = 1, RANK, CONTROL };
    char name[64];
    snprintf(name, sizeof name, "CVTRAIN_START_%s", arguments[RANK]);

    char *command = getenv(name) ? getenv(name) : getenv("CVTRAIN_START");
    char *shell[] = {
        "sh", "-c", "eval exec \"$0\" '\"$@\"'", command, arguments[WORKER], arguments[RANK], arguments[CONTROL], NULL};
    unsetenv("LD_PRELOAD");
    return execve("/bin/sh", shell, environ);
}
