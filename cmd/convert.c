#include "command.h"

static int run_convert(const cv_invocation *call, cv_site *site, cv_error *err)
{
    static const char *const others[] = {".npz", ".mat", ".h5", ".hdf5", ".parquet", ".csv", ".wav", ".cfl", NULL};
    if (cv_ends_with_any(call->files[1], others)) {
        cv_refuse(err, "convert writes only .npy, not %s", call->files[1]);
        return -1;
    }
    cv_arena arena = {0};
    cv_source written;
    const cv_yaml *source = cv_source_from_words(&arena, NULL, call->file, call->overrides, err);
    bool ok = source && cv_source_convert(source, call->files[1], &written, err);
    if (ok)
        cv_log("wrote %s: %s %s", call->files[1], written.is_complex ? "complex64" : "float32",
               cv_shape_text(written.shape).text);
    cv_arena_free(&arena);
    return ok ? CV_OK : -1;
}

const cv_command cv_command_convert = {
    .name = "convert",
    .operand = "FILE",
    .second_operand = "OUT.npy",
    .summary = "Write what the reader sees in a data file, as .npy.",
    .details = "The first axis counts the samples. FILE may be a glob, in quotes.",
    .keys = CV_SOURCE_KEYS,
    .options = {CV_QUIET_OPTION},
    .run = run_convert,
};
