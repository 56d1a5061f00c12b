/* cvtrain inspect: describes a spec, a safetensors file or a data file. */
#include "base/encoding.h"
#include "base/os/file.h"
#include "cli/invocation.h"
#include "cli/source_words.h"
#include "inspect/spec.h"
#include "inspect/stats.h"
#include "inspect/stats_job.h"
#include "run/files/checkpoint_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A safetensors file. `format` is NULL unless it is a checkpoint. */

static void print_heading(const cv_safetensors *file, const char *path, const char *format)
{
    cv_run_position at;
    cv_error ignored;
    if (format && cv_checkpoint_position(file, &at, &ignored))
        printf("%s: a checkpoint of format %s after %" PRId64 " epochs and %" PRId64 " batches, at step %" PRId64
               "; checksum good\n\n",
               path, format, at.epoch, at.batch, at.step);
    else
        printf("%s: safetensors, %d tensors\n\n", path, file->tensor_count);
}

static void print_contents(const cv_safetensors *file, const char *format)
{
    size_t state_bytes = 0;
    for (int i = 0; i < file->tensor_count; i++) {
        const cv_stored_tensor *tensor = &file->tensors[i];
        bool is_run_state = format && tensor->name[0] == '_';
        if (is_run_state)
            state_bytes += tensor->bytes;
        else
            printf("%-32s %-5s %s\n", tensor->name, tensor->dtype, cv_shape_text(tensor->shape).text);
    }

    const char *classes = cv_safetensors_metadata(file, "classes");
    if (classes)
        printf("classes: %s\n", classes);

    const char *spec = cv_safetensors_metadata(file, "spec");
    if (format && spec)
        printf("and %s of optimiser and run state\n\n%s", cv_bytes_text((double)state_bytes).text, spec);
}

static bool inspect_tensors(const char *path, cv_overrides overrides, cv_error *err)
{
    if (overrides.count > 0)
        return cv_refuse(err, "'%s' does not apply to %s, which is not a spec", overrides.items[0].key, path);
    cv_safetensors *file = cv_safetensors_read(path, err);
    if (!file)
        return false;

    const char *format = cv_safetensors_metadata(file, "cvtrain_format");
    print_heading(file, path, format);
    print_contents(file, format);
    cv_safetensors_free(file);
    return true;
}

/* A data file. */

static void print_guess(const cv_guess *guess)
{
    puts("\n# A guess, to paste into a spec:\ndata:");
    for (cv_split_id split = 0; split < CV_SPLIT_COUNT; split++) {
        if (!cv_guess_has_split(guess, split))
            continue;

        cv_suggest_split(guess, split, NULL, stdout);
        if (!cv_guess_has_y(guess))
            puts("    # y: the targets");
    }
    cv_suggest_omissions(guess, "    # ", stdout);
}

static bool inspect_data(const char *path, cv_overrides options, cv_error *err)
{
    cv_arena arena = {0};
    cv_guess guess = {0};
    const cv_yaml *source = cv_source_from_words(&arena, NULL, path, options, err);
    bool ok = source && cv_guess_make(&guess, source, NULL, stdout, err);
    if (ok && guess.roles.x)
        print_guess(&guess);

    cv_arena_free(&guess.arena);
    cv_arena_free(&arena);
    return ok;
}

/* Telling which it is. */

static bool has_source_option(cv_overrides overrides)
{
    for (int i = 0; i < overrides.count; i++)
        if (cv_source_has_option(overrides.items[i].key))
            return true;
    return false;
}

static bool starts_as_binary(const char *path)
{
    /* A look at a device such as /dev/stdin would use up its first bytes. */
    if (!cv_file_exists(path) || cv_starts_with(path, "/dev/"))
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;

    char start[256] = "";
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    if (size == 0)
        return false;

    cv_error ignored;
    size_t whole_utf16_units = size - size % 2;
    char *text = cv_text_decode(start, whole_utf16_units, &ignored);
    bool is_binary = text == NULL;
    free(text);
    return is_binary;
}

/* As a glob or a folder does. */
static bool stands_for_other_files(const char *path)
{
    cv_arena arena = {0};
    cv_paths matches;
    cv_error ignored;
    bool does = cv_glob(path, &matches, &arena, &ignored) && !cv_equal(matches.paths[0], path);
    cv_arena_free(&arena);
    return does;
}

typedef enum { SPEC, TENSORS, DATA } operand_kind;

static operand_kind kind_of(const char *path, cv_overrides overrides)
{
    cv_file_kind kind = cv_file_kind_of(path);
    if (kind == CV_FILE_SAFETENSORS)
        return TENSORS;

    static const char *const spec_endings[] = {".yaml", ".yml", ".json", NULL};
    if (cv_ends_with_any(path, spec_endings))
        return SPEC;

    bool is_data = kind == CV_FILE_ARRAY || has_source_option(overrides) || starts_as_binary(path);
    return is_data || stands_for_other_files(path) ? DATA : SPEC;
}

static bool inspect(const cv_invocation *invocation, cv_error *err)
{
    const char *path = invocation->operands[0];
    cv_overrides overrides = invocation->overrides;
    operand_kind kind = kind_of(path, overrides);

    if (cv_option_is_given(invocation, "stats")) {
        if (kind == DATA)
            return cv_refuse(err, "--stats runs a model, so it takes a checkpoint or a spec, and %s is data", path);
        return cv_inspect_stats(invocation, err);
    }

    if (kind == TENSORS)
        return inspect_tensors(path, overrides, err);
    if (kind == DATA)
        return inspect_data(path, overrides, err);
    return cv_inspect_spec(path, overrides, err);
}

static int run_inspect(const cv_invocation *invocation, cv_error *err)
{
    if (!inspect(invocation, err))
        return CV_COMMAND_ERROR;
    return CV_OK;
}

const cv_command cv_command_inspect = {
    .name = "inspect",
    .summary = "Show what is in a spec, a checkpoint or a data file.",
    .details = "For a spec: each layer's output, parameters and FLOPs, and its networks and phases.\n"
               "For a data file: its arrays, and a data entry to paste. A raw file needs dtype=cf32_le or the like.",
    .operand = "FILE",
    .takes_checkpoints = true,
    .options = {{"stats", .help = "Run a batch, and list each layer's output RMS, zeros and gradient norm."}},
    .run = run_inspect,
    .job = cv_inspect_stats_job,
    .ignores_launcher = true,
};
