/* Modules: shared libraries that are loaded on first use. The module NAME is the file cvtrain-NAME.so, in modules/
 * beside the program or, once installed, in ../lib/cvtrain. */
#ifndef CV_BASE_OS_MODULE_H
#define CV_BASE_OS_MODULE_H

#include "base/error.h"

/* Loads the module if need be. It is never unloaded. */
const void *cv_module_symbol(const char *name, const char *symbol, cv_error *err);
bool cv_module_exists(const char *name);

/* Always absolute, and for the caller to free. */
char *cv_module_path(const char *name, cv_error *err);

#endif
