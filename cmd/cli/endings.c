#include "cli/endings.h"

#include "base/text.h"
#include "formats/registry.h"
#include "formats/writers/registry.h"

/* Beside those of the formats that arrays are read and written in. */
static const char *const known_endings[] = {
    /* clang-format off */
    ".safetensors", ".onnx", ".ort", ".pt", ".pth", ".pt2", ".pte", ".ckpt", ".tflite", ".pb", ".keras", ".mlmodel",
    ".mlpackage", ".gguf", ".engine", ".trt", ".pkl", ".pickle", ".joblib",
    ".html", ".htm", ".pdf", ".md", ".tex", ".doc", ".docx", ".xls", ".xlsx", ".pptx", ".ipynb",
    ".yaml", ".yml", ".json", ".jsonl", ".toml", ".xml", ".csv", ".tsv", ".py",
    ".png", ".jpg", ".jpeg", ".gif", ".svg", ".eps", ".tif", ".tiff", ".bmp", ".nii", ".dcm",
    ".mp3", ".flac", ".ogg", ".mp4",
    ".nc", ".zarr", ".arrow", ".feather", ".cfl", ".hdr", ".sigmf", ".sigmf-data", ".sigmf-meta",
    ".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", NULL,
    /* clang-format on */
};

static bool promises_a_format(const char *path)
{
    return cv_ends_with_any(path, known_endings) || cv_format_by_ending(path) || cv_written_format_of(path);
}

bool cv_check_ending(const char *command, const char *path, const char *const *written, cv_error *err)
{
    if (cv_ends_with_any(path, written) || !promises_a_format(path))
        return true;

    cv_refuse(err, "%s writes only ", command);
    for (int i = 0; written[i]; i++)
        cv_error_append(err, "%s%s", i > 0 ? " or " : "", written[i]);
    cv_error_append(err, ", not %s", path);
    return false;
}
