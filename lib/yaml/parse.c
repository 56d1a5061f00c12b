/* libyaml's events to a tree. Aliases become copies, so that an override changes only the place that it names. */
#include "yaml/yaml.h"

#include <yaml.h>

typedef struct {
    yaml_parser_t yaml;
    yaml_event_t event;
    const char *text;
    size_t size;
    cv_arena *arena;
    cv_error *err;
    cv_yaml here; /* the position of `event` */
    cv_yaml *anchors;
    int64_t values, bytes;
} parser;

static bool explain_syntax_error(parser *p)
{
    const yaml_parser_t *yaml = &p->yaml;
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    if (yaml->error == YAML_READER_ERROR)
        return cv_refuse(p->err, "%s: not a text file in UTF-8 or UTF-16: %s at byte %zu", p->here.origin->name,
                         problem, yaml->problem_offset);
    p->here.line = (int)yaml->problem_mark.line + 1;
    p->here.column = (int)yaml->problem_mark.column + 1;
    size_t at = 0;
    for (int line = 1; at < p->size && line < p->here.line; at++)
        line += p->text[at] == '\n';
    while (at < p->size && p->text[at] == ' ')
        at++;
    if (at < p->size && p->text[at] == '\t')
        return cv_yaml_refuse(&p->here, p->err, "this line is indented with a tab; YAML needs spaces");
    cv_yaml_refuse(&p->here, p->err, "not valid YAML: %s", problem);
    if (yaml->context)
        cv_error_append(p->err, " %s that starts on line %zu", yaml->context, yaml->context_mark.line + 1);
    return false;
}

static bool advance(parser *p)
{
    yaml_event_delete(&p->event);
    if (!yaml_parser_parse(&p->yaml, &p->event))
        return explain_syntax_error(p);
    p->here.line = (int)p->event.start_mark.line + 1;
    p->here.column = (int)p->event.start_mark.column + 1;
    return true;
}

/* Counts a node and all that it holds against the limits. */
static bool charge(parser *p, const cv_yaml *node, int depth)
{
    if (depth > CV_YAML_MAX_DEPTH)
        return cv_yaml_refuse(&p->here, p->err, "nested deeper than the limit of %d levels", CV_YAML_MAX_DEPTH);
    p->bytes += node->text ? (int64_t)strlen(node->text) : 0;
    if (++p->values > CV_YAML_MAX_VALUES || p->bytes > CV_YAML_MAX_BYTES)
        return cv_yaml_refuse(&p->here, p->err, "over the limit of %d values or %d bytes, with aliases expanded",
                              CV_YAML_MAX_VALUES, CV_YAML_MAX_BYTES);
    for (int i = 0; i < node->count; i++) {
        if (node->kind == CV_MAP && !charge(p, node->keys[i], depth + 1))
            return false;
        if (!charge(p, node->items[i], depth + 1))
            return false;
    }
    return true;
}

static cv_yaml *parse_alias(parser *p, int depth)
{
    const char *name = (const char *)p->event.data.alias.anchor;
    int index = cv_yaml_find(p->anchors, name);
    if (index < 0) {
        cv_yaml_refuse(&p->here, p->err, "no anchor &%s ends before this alias; quote a value that starts with *",
                       name);
        return NULL;
    }
    const cv_yaml *target = p->anchors->items[index];
    return charge(p, target, depth) ? cv_yaml_copy(p->arena, target, p->err) : NULL;
}

static bool fill_scalar(parser *p, cv_yaml *node)
{
    const char *value = (const char *)p->event.data.scalar.value, *tag = (const char *)p->event.data.scalar.tag;
    if (strlen(value) != p->event.data.scalar.length)
        return cv_yaml_refuse(node, p->err, "text cannot hold a NUL");
    node->text = cv_arena_format(p->arena, p->err, "%s", value);
    if (!node->text)
        return false;
    if (tag && strncmp(tag, "tag:yaml.org,2002:", 18) != 0)
        return cv_yaml_refuse(node, p->err, "the tag %s is not supported", tag);
    if (tag ? !cv_equal(tag, YAML_STR_TAG) : p->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE)
        cv_yaml_classify(node);
    return true;
}

static cv_yaml *parse_node(parser *p, int depth);

static bool fill_list(parser *p, cv_yaml *list, int depth)
{
    while (advance(p)) {
        if (p->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!cv_yaml_append(p->arena, list, NULL, parse_node(p, depth + 1), p->err))
            break;
    }
    return false;
}

static bool add_entry(parser *p, cv_yaml *map, cv_yaml *key, cv_yaml *value)
{
    if (value && map->count == CV_YAML_MAX_KEYS)
        return cv_yaml_refuse(key, p->err, "over the limit of %d keys in a mapping, or anchors", CV_YAML_MAX_KEYS);
    return cv_yaml_append(p->arena, map, key, value, p->err);
}

/* `<<`: the mapping's own keys win, then those of the earliest source. */
static bool merge(parser *p, cv_yaml *map)
{
    const cv_yaml *sources = cv_yaml_get(map, "<<");
    cv_yaml_remove(map, "<<");
    for (int s = 0; s < cv_yaml_length(sources); s++) {
        const cv_yaml *source = cv_yaml_item(sources, s);
        if (source->kind != CV_MAP)
            return cv_yaml_refuse(source, p->err, "'<<' merges mappings only");
        for (int i = 0; i < source->count; i++)
            if (cv_yaml_find(map, source->keys[i]->text) < 0 && !add_entry(p, map, source->keys[i], source->items[i]))
                return false;
    }
    return true;
}

static bool fill_map(parser *p, cv_yaml *map, int depth)
{
    while (advance(p)) {
        if (p->event.type == YAML_MAPPING_END_EVENT)
            return merge(p, map);
        cv_yaml *key = parse_node(p, depth + 1);
        if (!key)
            break;
        if (!key->text || !*key->text)
            return cv_yaml_refuse(key, p->err, "a key must be a word");
        key->kind = CV_STRING;
        int earlier = cv_yaml_find(map, key->text);
        if (earlier >= 0)
            return cv_yaml_refuse(key, p->err, "the key '%s' is repeated; it is also on line %d", key->text,
                                  map->keys[earlier]->line);
        if (!advance(p) || !add_entry(p, map, key, parse_node(p, depth + 1)))
            break;
    }
    return false;
}

static bool remember(parser *p, cv_yaml *anchor, cv_yaml *node)
{
    cv_yaml_remove(p->anchors, anchor->text);
    return add_entry(p, p->anchors, anchor, node);
}

static cv_yaml *parse_node(parser *p, int depth)
{
    const yaml_event_t *event = &p->event;
    if (event->type == YAML_ALIAS_EVENT)
        return parse_alias(p, depth);
    bool is_scalar = event->type == YAML_SCALAR_EVENT, is_list = event->type == YAML_SEQUENCE_START_EVENT;
    const yaml_char_t *name = is_scalar ? event->data.scalar.anchor
                              : is_list ? event->data.sequence_start.anchor
                                        : event->data.mapping_start.anchor;
    cv_yaml *anchor = NULL;
    if (name)
        anchor = cv_yaml_scalar(p->arena, cv_arena_format(p->arena, p->err, "%s", name), &p->here, p->err);
    cv_yaml *node = cv_yaml_create(p->arena, is_scalar ? CV_STRING : is_list ? CV_LIST : CV_MAP, &p->here, p->err);
    if (!node || (name && !anchor) || (is_scalar && !fill_scalar(p, node)) || !charge(p, node, depth))
        return NULL;
    if (!is_scalar && !(is_list ? fill_list(p, node, depth) : fill_map(p, node, depth)))
        return NULL;
    return !anchor || remember(p, anchor, node) ? node : NULL;
}

static bool skip(parser *p, int events)
{
    while (events--)
        if (!advance(p))
            return false;
    return true;
}

static cv_yaml *parse_stream(parser *p)
{
    if (!skip(p, 2))
        return NULL; /* to the start of the document */
    if (p->event.type == YAML_STREAM_END_EVENT)
        return cv_yaml_scalar(p->arena, "", &p->here, p->err);
    cv_yaml *root = advance(p) ? parse_node(p, 1) : NULL;
    if (!root || !skip(p, 2))
        return NULL; /* past its end */
    if (p->event.type == YAML_STREAM_END_EVENT)
        return root;
    cv_yaml_refuse(&p->here, p->err, "a second YAML document starts here; a spec is one document");
    return NULL;
}

cv_yaml *cv_yaml_parse(cv_arena *arena, const char *text, size_t size, const cv_origin *origin, cv_error *err)
{
    parser p = {.text = text, .size = size, .arena = arena, .err = err, .here = {.origin = origin}};
    p.anchors = cv_yaml_create(arena, CV_MAP, NULL, err);
    if (!p.anchors)
        return NULL;
    if (!yaml_parser_initialize(&p.yaml)) {
        cv_fail(err, "out of memory");
        return NULL;
    }
    yaml_parser_set_input_string(&p.yaml, (const unsigned char *)text, size);
    cv_yaml *root = parse_stream(&p);
    yaml_event_delete(&p.event);
    yaml_parser_delete(&p.yaml);
    return root;
}

cv_yaml *cv_yaml_read(cv_arena *arena, const char *path, cv_error *err)
{
    size_t size = 0;
    char *text = cv_file_read(path, CV_YAML_MAX_BYTES, &size, err);
    char *bytes = text;
    text = bytes ? cv_text_decode(bytes, size, err) : NULL;
    if (bytes && !text)
        cv_error_prefix(err, "%s", path);
    free(bytes);
    char *folder = text ? cv_path_folder(path, err) : NULL;
    cv_origin *origin = folder ? cv_arena_alloc(arena, 1, sizeof *origin, err) : NULL;
    cv_yaml *root = NULL;
    if (origin) {
        origin->name = cv_arena_format(arena, err, "%s", path);
        origin->folder = cv_arena_format(arena, err, "%s", folder);
        origin->has_lines = true;
        if (origin->name && origin->folder)
            root = cv_yaml_parse(arena, text, strlen(text), origin, err);
    }
    free(folder);
    free(text);
    return root;
}
