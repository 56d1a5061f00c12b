/* Taking apart the texts that the program prints and writes. */
#include "support/text.h"
#include "support/test.h"

text_list split_text(const char *text, char separator)
{
    const char separators[] = {separator, '\0'};
    text_list list = {.count = count_occurrences(text, separators) + 1};
    list.items = scratch(list.count * sizeof *list.items);

    char *rest = (char *)text_of("%s", text);
    for (int k = 0; k < list.count; k++)
        list.items[k] = strsep(&rest, separators);
    return list;
}

text_list split_lines(const char *text)
{
    text_list lines = split_text(text, '\n');
    bool last_is_empty = lines.items[lines.count - 1][0] == '\0';
    if (last_is_empty)
        lines.count--;
    return lines;
}

bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

int count_occurrences(const char *text, const char *part)
{
    int count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        count++;
    return count;
}

const char *single_spaced(const char *text)
{
    char *spaced = scratch(strlen(text) + 1);
    char *end = spaced;
    for (const char *at = text; *at; at++) {
        bool another_space_follows = at[0] == ' ' && at[1] == ' ';
        if (!another_space_follows)
            *end++ = *at;
    }
    return spaced;
}

double number_of(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    ck_assert_msg(end != text, "'%s' is not a number", text);
    return value;
}

/* The caller releases it. */
static json_t *find_value(const char *json, const char *path)
{
    json_t *root = json_loads(json, 0, NULL);
    text_list keys = split_text(path, '.');

    json_t *value = root;
    for (int k = 0; k < keys.count; k++) {
        if (json_is_array(value))
            value = json_array_get(value, (size_t)number_of(keys.items[k]));
        else
            value = json_object_get(value, keys.items[k]);
    }
    ck_assert_msg(value, "no %s in %.1500s", path, json);

    json_incref(value);
    json_decref(root);
    return value;
}

const char *field(const char *json, const char *path)
{
    json_t *value = find_value(json, path);
    char *dumped = json_dumps(value, JSON_ENCODE_ANY);
    const char *text = text_of("%s", json_is_string(value) ? json_string_value(value) : dumped);

    free(dumped);
    json_decref(value);
    return text;
}

double number_field(const char *json, const char *path)
{
    return number_of(field(json, path));
}

int field_size(const char *json, const char *path)
{
    json_t *value = find_value(json, path);
    size_t size = json_is_array(value) ? json_array_size(value) : json_object_size(value);
    json_decref(value);
    return (int)size;
}
