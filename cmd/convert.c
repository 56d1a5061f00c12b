/* cvtrain convert: a source's samples, as training would read them, in one .npy file. */
#include "base/log.h"
#include "cli/command.h"
#include "cli/endings.h"
#include "cli/guard.h"
#include "cli/source_words.h"
#include "data/data.h"

static bool check_output(const char *output, const cv_yaml *source, cv_error *err)
{
    cv_guard guard = {0};
    bool ok = cv_guard_add_inputs(&guard, cv_yaml_get(source, "files"), err) && cv_guard_check(&guard, output, err);
    cv_guard_close(&guard);
    return ok;
}

static bool convert(const cv_invocation *invocation, cv_arena *arena, cv_error *err)
{
    const char *output = invocation->operands[1];
    if (!cv_check_ending("convert", output, (const char *[]){".npy", NULL}, err))
        return false;

    const cv_yaml *source = cv_source_from_words(arena, NULL, invocation->operands[0], invocation->overrides, err);
    if (!source || !check_output(output, source, err))
        return false;

    cv_source written;
    if (!cv_source_convert(source, output, &written, err))
        return false;

    cv_log("wrote %s: %s %s", output, written.is_complex ? "complex64" : "float32", cv_shape_text(written.shape).text);
    return true;
}

static int run_convert(const cv_invocation *invocation, cv_error *err)
{
    cv_arena arena = {0};
    bool ok = convert(invocation, &arena, err);
    cv_arena_free(&arena);
    return ok ? CV_OK : CV_COMMAND_ERROR;
}

const cv_command cv_command_convert = {
    .name = "convert",
    .summary = "Write what the reader sees in a data file, as .npy.",
    .details = "The first axis counts the samples. FILE may be a glob, in quotes.",
    .operand = "FILE",
    .second_operand = "OUT.npy",
    .keys = CV_SOURCE_KEYS,
    .options = {CV_QUIET_OPTION},
    .run = run_convert,
};
