#include "base/base.h"

#include <dlfcn.h>

const void *cv_module_symbol(const char *name, const char *symbol, cv_error *err)
{
    char *program = realpath("/proc/self/exe", NULL);
    int folder = program ? (int)(cv_path_name(program) - program) : 0;
    char *path = cv_format(err, "%.*smodules/cvtrain-%s.so", folder, program ? program : "", name);
    /* Global, because Open MPI's own plug-ins look for its symbols there. */
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    const void *found = module ? dlsym(module, symbol) : NULL;
    if (path && !found)
        cv_refuse(err, "this needs the %s module, which `tools/build --with %s` adds (%s)", name, name, dlerror());
    free(path);
    free(program);
    return found;
}
