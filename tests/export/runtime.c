#include "export/runtime.h"
#include "support/lab.h"

#define WHEELS SOURCE_FOLDER "/build/deps/onnx"

const char *run_in_onnx_runtime(void)
{
    if (IS_SANITIZED)
        skip_test("under the sanitizers, models are only exported");
    if (!cv_folder_exists(WHEELS))
        skip_test("ONNX Runtime is not there; tools/test fetches it");

    outcome done = try_shell("PYTHONPATH='" WHEELS "' python3 -B '" SOURCE_FOLDER "/tests/export/run_onnx.py'");
    assert_status(done, 0);
    return done.out;
}
