#include "base/base.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

/* Always absolute. The link still names the program's folder once the program has been replaced or removed. */
char *cv_module_path(const char *name, cv_error *err)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) <= 0) {
        cv_fail(err, "cannot find the %s module, because /proc/self/exe cannot be read: %s", name, strerror(errno));
        return NULL;
    }

    int folder = (int)(cv_path_name(program) - program);
    char *installed = cv_format(err, "%.*s../lib/cvtrain/cvtrain-%s.so", folder, program, name);
    if (!installed || cv_file_exists(installed))
        return installed;

    free(installed);
    return cv_format(err, "%.*smodules/cvtrain-%s.so", folder, program, name);
}

bool cv_module_exists(const char *name)
{
    char *path = cv_module_path(name, &(cv_error){0});
    bool exists = path && cv_file_exists(path);
    free(path);
    return exists;
}

const void *cv_module_symbol(const char *name, const char *symbol, cv_error *err)
{
    char *path = cv_module_path(name, err);
    /* Global, because Open MPI's own plug-ins look for its symbols there. */
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    const void *found = module ? dlsym(module, symbol) : NULL;
    if (path && !found)
        cv_refuse(err, "this needs the %s module, which `tools/build --with %s` adds (%s)", name, name, dlerror());
    free(path);
    return found;
}
