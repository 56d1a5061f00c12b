/* The Python module in the checkout, on what is in build/. The scripts name their own cases. */
#include "support/lab.h"

static const struct {
    const char *name;
} scripts[] = {{.name = "check_fit.py"}, {.name = "check_load.py"}};

TEST_NAMED_CASES(the_module_agrees_with_the_program, scripts)
{
    setenv("PYTHONPATH", SOURCE_FOLDER "/python:" SOURCE_FOLDER "/build/deps/numpy", 1);

    shell(text_of("python3 -B '" SOURCE_FOLDER "/tests/python/%s'", given.name));
}
