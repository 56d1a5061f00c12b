/* A tree to YAML. Numbers have one spelling, so that equal specs give equal text. */
#include "yaml/yaml.h"

#include <stdio.h>
#include <strings.h>
#include <yaml.h>

/* Would this program, or one that reads YAML 1.1, take the bare text for something other than a string? */
static bool needs_quotes(const char *text)
{
    static const char *const words[] = {"yes", "no", "on", "off", "<<"};
    cv_yaml probe = {.text = text};
    cv_yaml_classify(&probe);
    for (int i = 0; i < CV_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return probe.kind != CV_STRING;
}

/* An absolute path is expanded again when it is read, so a ${ in a folder's name is escaped. */
static char *escape_path(const char *path)
{
    char *escaped = calloc(2, strlen(path) + 1);
    for (char *end = escaped; escaped && *path; *end++ = *path++)
        if (strncmp(path, "${", 2) == 0)
            *end++ = '$';
    return escaped;
}

static bool emit_scalar(yaml_emitter_t *emitter, const cv_yaml *node, cv_path_style paths)
{
    cv_short_text number = cv_real_text(node->real);
    const char *text = number.text;
    if (node->kind == CV_INT)
        snprintf(number.text, sizeof number.text, "%" PRId64, node->integer);
    if (node->kind == CV_NULL)
        text = "null";
    if (node->kind == CV_BOOL)
        text = node->integer ? "true" : "false";
    char *path = NULL;
    if (node->kind == CV_STRING)
        text = node->text;
    if (node->path && paths == CV_PATHS_ABSOLUTE)
        text = path = escape_path(node->path);
    if (!text)
        return false;
    bool is_plain = node->kind != CV_STRING || !needs_quotes(text);
    yaml_event_t event;
    bool ok = yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, is_plain, true,
                                           YAML_ANY_SCALAR_STYLE) &&
              yaml_emitter_emit(emitter, &event);
    free(path);
    return ok;
}

static bool holds_only_scalars(const cv_yaml *list)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i]->kind >= CV_LIST)
            return false;
    return true;
}

/* The entries of a list, which are layers, take one line each. */
static bool emit(yaml_emitter_t *emitter, const cv_yaml *node, bool in_list, cv_path_style paths)
{
    if (node->kind < CV_LIST)
        return emit_scalar(emitter, node, paths);
    bool is_list = node->kind == CV_LIST, ok;
    yaml_event_t event;
    if (is_list)
        ok = yaml_sequence_start_event_initialize(
            &event, NULL, NULL, true, holds_only_scalars(node) ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    else
        ok = yaml_mapping_start_event_initialize(&event, NULL, NULL, true,
                                                 in_list ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
    ok = ok && yaml_emitter_emit(emitter, &event);
    for (int i = 0; ok && i < node->count; i++)
        ok = (is_list || emit_scalar(emitter, node->keys[i], paths)) && emit(emitter, node->items[i], is_list, paths);
    ok = ok && (is_list ? yaml_sequence_end_event_initialize(&event) : yaml_mapping_end_event_initialize(&event));
    return ok && yaml_emitter_emit(emitter, &event);
}

char *cv_yaml_write(const cv_yaml *root, cv_path_style paths, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    yaml_emitter_t emitter;
    yaml_event_t event;
    FILE *stream = open_memstream(&text, &size);
    bool ok = stream && yaml_emitter_initialize(&emitter);
    if (ok) {
        yaml_emitter_set_output_file(&emitter, stream);
        yaml_emitter_set_unicode(&emitter, true);
        yaml_emitter_set_width(&emitter, -1);
        ok = yaml_emitter_open(&emitter) && yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true) &&
             yaml_emitter_emit(&emitter, &event) && emit(&emitter, root, false, paths) &&
             yaml_document_end_event_initialize(&event, true) && yaml_emitter_emit(&emitter, &event) &&
             yaml_emitter_close(&emitter);
        yaml_emitter_delete(&emitter);
    }
    if (stream && fclose(stream) != 0)
        ok = false;
    if (ok)
        return text;
    cv_refuse(err, "cannot write the spec as YAML: its names and paths must be valid UTF-8");
    free(text);
    return NULL;
}
