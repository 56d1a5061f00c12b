/* Finds and loads modules. */
#include "base/os/module.h"

#include "base/os/file.h"
#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

char *cv_module_path(const char *name, cv_error *err)
{
    /* This still names the program's folder once the program has been replaced or removed. */
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0) {
        cv_fail(err, "cannot find the %s module, because /proc/self/exe cannot be read: %s", name, strerror(errno));
        return NULL;
    }
    int folder_length = (int)(cv_path_name(program) - program);

    char *installed = cv_format(err, "%.*s../lib/cvtrain/cvtrain-%s.so", folder_length, program, name);
    if (!installed)
        return NULL;
    if (cv_file_exists(installed))
        return installed;

    free(installed);
    return cv_format(err, "%.*smodules/cvtrain-%s.so", folder_length, program, name);
}

bool cv_module_exists(const char *name)
{
    cv_error ignored;
    char *path = cv_module_path(name, &ignored);
    if (!path)
        return false;

    bool exists = cv_file_exists(path);
    free(path);
    return exists;
}

const void *cv_module_symbol(const char *name, const char *symbol, cv_error *err)
{
    char *path = cv_module_path(name, err);
    if (!path)
        return NULL;

    /* Global, because Open MPI's own plug-ins look for its symbols there. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    free(path);

    const void *found = NULL;
    if (module)
        found = dlsym(module, symbol);
    if (!found)
        cv_refuse(err,
                  "this needs the %s module, which a build from source adds: `tools/build --with %s`, or pip with "
                  "the module's libraries installed (%s)",
                  name, name, dlerror());
    return found;
}
