/* A tree to YAML, by libyaml's emitter. Numbers have one spelling, so that equal specs give equal text. */
#include "yaml/write.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

enum { WHOLE_STRING = -1, UNLIMITED_WIDTH = -1 }; /* as libyaml takes them */

typedef struct {
    yaml_emitter_t emitter;
    cv_path_style paths;
} writer;

bool cv_yaml_is_no_string(const char *text)
{
    static const char *const special_words[] = {"yes", "no", "on", "off", "<<"};
    for (int i = 0; i < CV_COUNT(special_words); i++)
        if (strcasecmp(text, special_words[i]) == 0)
            return true;

    /* YAML 1.1 takes 10:00:00 for a number in base 60. */
    bool is_a_time = strspn(text, "0123456789:") == strlen(text) && strchr(text, ':') != strrchr(text, ':');
    if (is_a_time)
        return true;

    cv_yaml probe = {.text = text};
    cv_yaml_classify(&probe);
    return probe.kind != CV_STRING;
}

static bool emit_text(writer *w, const char *text, bool may_be_bare)
{
    yaml_event_t event;
    if (!yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, WHOLE_STRING, may_be_bare, true,
                                      YAML_ANY_SCALAR_STYLE))
        return false;
    return yaml_emitter_emit(&w->emitter, &event);
}

static bool emit_string(writer *w, const char *text)
{
    if (!text)
        return false;
    return emit_text(w, text, !cv_yaml_is_no_string(text));
}

/* An absolute path is expanded again when it is read, so a ${ in a folder's name is escaped as $${. */
static bool emit_absolute_path(writer *w, const char *path)
{
    char *escaped = calloc(2, strlen(path) + 1);
    if (!escaped)
        return false;

    char *end = escaped;
    for (const char *c = path; *c; c++) {
        if (cv_starts_with(c, "${"))
            *end++ = '$';
        *end++ = *c;
    }

    bool ok = emit_string(w, escaped);
    free(escaped);
    return ok;
}

/* Of a scalar that is no string. */
static cv_short_text canonical_text(const cv_yaml *node)
{
    if (node->kind == CV_REAL)
        return cv_real_text(node->real);

    cv_short_text canonical = {"null"};
    if (node->kind == CV_INT)
        snprintf(canonical.text, sizeof canonical.text, "%" PRId64, node->integer);
    if (node->kind == CV_BOOL)
        snprintf(canonical.text, sizeof canonical.text, "%s", node->integer ? "true" : "false");
    return canonical;
}

static bool emit_scalar(writer *w, const cv_yaml *node)
{
    if (node->path && w->paths == CV_PATHS_ABSOLUTE)
        return emit_absolute_path(w, node->path);
    if (node->kind == CV_STRING)
        return emit_string(w, node->text);
    return emit_text(w, canonical_text(node).text, true);
}

static bool holds_only_scalars(const cv_yaml *list)
{
    for (int i = 0; i < list->count; i++)
        if (!cv_yaml_is_scalar(list->items[i]))
            return false;
    return true;
}

static bool emit_node(writer *w, const cv_yaml *node, yaml_mapping_style_t mapping_style);

/* A list of scalars takes one line. Any other takes a line for each entry, which suits a list of layers. */
static bool emit_list(writer *w, const cv_yaml *list)
{
    yaml_sequence_style_t style = holds_only_scalars(list) ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
    yaml_event_t event;
    if (!yaml_sequence_start_event_initialize(&event, NULL, NULL, true, style))
        return false;
    if (!yaml_emitter_emit(&w->emitter, &event))
        return false;

    for (int i = 0; i < list->count; i++)
        if (!emit_node(w, list->items[i], YAML_FLOW_MAPPING_STYLE))
            return false;

    if (!yaml_sequence_end_event_initialize(&event))
        return false;
    return yaml_emitter_emit(&w->emitter, &event);
}

static bool emit_map(writer *w, const cv_yaml *map, yaml_mapping_style_t style)
{
    yaml_event_t event;
    if (!yaml_mapping_start_event_initialize(&event, NULL, NULL, true, style))
        return false;
    if (!yaml_emitter_emit(&w->emitter, &event))
        return false;

    for (int i = 0; i < map->count; i++) {
        if (!emit_scalar(w, map->keys[i]))
            return false;
        if (!emit_node(w, map->items[i], YAML_BLOCK_MAPPING_STYLE))
            return false;
    }

    if (!yaml_mapping_end_event_initialize(&event))
        return false;
    return yaml_emitter_emit(&w->emitter, &event);
}

static bool emit_node(writer *w, const cv_yaml *node, yaml_mapping_style_t mapping_style)
{
    if (node->kind == CV_LIST)
        return emit_list(w, node);
    if (node->kind == CV_MAP)
        return emit_map(w, node, mapping_style);
    return emit_scalar(w, node);
}

/* The document is implicit: it has no --- before it and no ... after it. */
static bool emit_stream(writer *w, const cv_yaml *root)
{
    if (!yaml_emitter_open(&w->emitter))
        return false;

    yaml_event_t event;
    if (!yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true))
        return false;
    if (!yaml_emitter_emit(&w->emitter, &event))
        return false;

    if (!emit_node(w, root, YAML_BLOCK_MAPPING_STYLE))
        return false;

    if (!yaml_document_end_event_initialize(&event, true))
        return false;
    if (!yaml_emitter_emit(&w->emitter, &event))
        return false;
    return yaml_emitter_close(&w->emitter);
}

static bool write_to(FILE *stream, const cv_yaml *root, cv_path_style paths)
{
    writer w = {.paths = paths};
    if (!yaml_emitter_initialize(&w.emitter))
        return false;
    yaml_emitter_set_output_file(&w.emitter, stream);
    yaml_emitter_set_unicode(&w.emitter, true);
    yaml_emitter_set_width(&w.emitter, UNLIMITED_WIDTH);

    bool ok = emit_stream(&w, root);
    yaml_emitter_delete(&w.emitter);
    return ok;
}

char *cv_yaml_write(const cv_yaml *root, cv_path_style paths, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        goto failed;

    bool is_written = write_to(stream, root, paths);
    bool is_closed = fclose(stream) == 0;
    if (!is_written || !is_closed)
        goto failed;
    return text;

failed:
    cv_refuse(err, "cannot write the spec as YAML: its names and paths must be valid UTF-8");
    free(text);
    return NULL;
}
