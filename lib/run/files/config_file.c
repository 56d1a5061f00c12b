/* Writing config.yaml, and telling which run one belongs to. */
#include "run/files/config_file.h"

#include "base/os/file.h"
#include "base/os/output.h"
#include "config/canonical.h"
#include "config/compare.h"
#include "yaml/parse.h"
#include "yaml/write.h"

#include <stdlib.h>
#include <string.h>

static const char heading[] = "# The resolved spec of this run. `cvtrain fit` on this file trains the same weights.\n";

/* The file's second line. */
static const char *format_fingerprints(cv_arena *arena, const cv_yaml *spec, const char *data, cv_error *err)
{
    const cv_yaml *canonical = cv_spec_canonical(arena, spec, err);
    if (!canonical)
        return NULL;

    cv_hash hash;
    if (!cv_spec_hash(canonical, &hash, err))
        return NULL;
    return cv_arena_format(arena, err, "# Fingerprints: data %s, spec %s\n", data, cv_hash_text(hash).text);
}

static bool write_under_heading(const char *path, const char *fingerprints, const cv_yaml *spec, cv_error *err)
{
    char *text = cv_yaml_write(spec, CV_PATHS_ABSOLUTE, err);
    if (!text)
        return false;

    cv_bytes pieces[] = {{heading, strlen(heading)}, {fingerprints, strlen(fingerprints)}, {text, strlen(text)}};
    bool ok = cv_file_replace(path, pieces, CV_COUNT(pieces), err);
    free(text);
    return ok;
}

bool cv_config_file_write(const char *path, const cv_yaml *spec, const char *data_fingerprint, cv_error *err)
{
    cv_arena arena = {0};
    bool ok = false;
    const char *fingerprints = format_fingerprints(&arena, spec, data_fingerprint, err);
    if (fingerprints)
        ok = write_under_heading(path, fingerprints, spec, err);
    cv_arena_free(&arena);
    return ok;
}

/* The file's text, for the caller to free, if it has the heading and holds `wanted`. Otherwise NULL. */
static char *read_if_it_holds(const char *path, const char *wanted)
{
    cv_error ignored;
    char *text = cv_file_read(path, 2 * (size_t)CV_YAML_MAX_BYTES, NULL, &ignored);
    if (!text)
        return NULL;

    if (cv_starts_with(text, heading) && strstr(text, wanted))
        return text;
    free(text);
    return NULL;
}

bool cv_config_file_has_data(const char *path, const char *data_fingerprint)
{
    char *text = read_if_it_holds(path, data_fingerprint);
    bool has_data = text != NULL;
    free(text);
    return has_data;
}

bool cv_config_file_is_ours(const char *path)
{
    return cv_config_file_has_data(path, "");
}

/* A spec's fingerprint depends on the tables of the version that took it. So one that differs proves nothing, and then
 * the specs themselves are compared. */
static bool has_spec(cv_arena *arena, const char *text, const cv_yaml *spec, const char *data_fingerprint)
{
    cv_error ignored;
    const char *fingerprints = format_fingerprints(arena, spec, data_fingerprint, &ignored);
    if (fingerprints && strstr(text, fingerprints))
        return true;

    const cv_yaml *written = cv_spec_resolve_stored(arena, "config.yaml", text, &ignored);
    if (!written)
        return false;

    cv_spec_comparison comparison;
    if (!cv_spec_compare(arena, spec, written, &comparison, &ignored))
        return false;
    return comparison.are_same;
}

bool cv_config_file_has_run(const char *path, const cv_yaml *spec, const char *data_fingerprint)
{
    char *text = read_if_it_holds(path, data_fingerprint);
    if (!text)
        return false;

    cv_arena arena = {0};
    bool has_run = has_spec(&arena, text, spec, data_fingerprint);
    cv_arena_free(&arena);
    free(text);
    return has_run;
}
