/* Names the entries of a list, and follows `from`. */
#include "model/wiring.h"

#include "base/spelling.h"

#include <string.h>

enum { MAX_NAME_LENGTH = 100 };

static const cv_wire *find_wire(const cv_wire *wires, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (cv_equal(wires[i].name, name))
            return &wires[i];
    return NULL;
}

static bool add_wire(cv_wiring *wiring, cv_wire wire)
{
    cv_wire *named = cv_arena_grow(wiring->arena, wiring->named, wiring->named_count, sizeof *named, wiring->err);
    if (!named)
        return false;

    wiring->named = named;
    wiring->named[wiring->named_count++] = wire;
    return true;
}

bool cv_wiring_start(cv_wiring *wiring, const cv_wires *inputs, const cv_wires *data, cv_arena *arena, cv_error *err)
{
    *wiring = (cv_wiring){.latest = inputs->items[0], .data = data, .arena = arena, .err = err};

    for (int i = 0; i < inputs->count; i++) {
        cv_wire input = inputs->items[i];
        input.name = i == 0 ? "input" : cv_arena_format(arena, err, "input%d", i + 1);
        if (!input.name)
            return false;
        if (!add_wire(wiring, input))
            return false;
    }
    return true;
}

/* A dot joins the names of blocks and layers, and an underscore in front is for the lists of `data`. */
static bool is_allowed_name(const char *name)
{
    size_t length = strlen(name);
    return length >= 1 && length <= MAX_NAME_LENGTH && name[0] != '_' && !strchr(name, '.');
}

const char *cv_wiring_name_entry(const cv_wiring *wiring, const cv_entry *entry)
{
    const cv_yaml *given = entry->name;
    if (given && !is_allowed_name(given->text)) {
        cv_yaml_refuse(given, wiring->err, "a name has 1 to %d characters, no '.', and no '_' in front",
                       MAX_NAME_LENGTH);
        return NULL;
    }

    const char *name = given ? given->text : cv_arena_format(wiring->arena, wiring->err, "%d", wiring->entry_count);
    if (!name)
        return NULL;

    if (find_wire(wiring->named, wiring->named_count, name)) {
        const cv_yaml *culprit = given ? given : entry->own;
        cv_yaml_refuse(culprit, wiring->err, "the name '%s' is already taken in this list", name);
        return NULL;
    }
    return name;
}

static void offer_names(cv_spelling *spelling, const cv_wire *wires, int count)
{
    for (int i = 0; i < count; i++)
        if (wires[i].name)
            cv_spelling_offer(spelling, wires[i].name);
}

/* The list's own names hide those of the data. */
static const cv_wire *find_input(const cv_wiring *wiring, const cv_yaml *name)
{
    const cv_wires *data = wiring->data;
    const cv_wire *found = find_wire(wiring->named, wiring->named_count, name->text);
    if (!found)
        found = find_wire(data->items, data->count, name->text);
    if (found)
        return found;

    cv_spelling spelling = {.word = name->text};
    offer_names(&spelling, wiring->named, wiring->named_count);
    offer_names(&spelling, data->items, data->count);

    cv_yaml_refuse(name, wiring->err, "'from' names '%s', which is no earlier layer of this list, and no input",
                   name->text);
    cv_spelling_explain(&spelling, wiring->err);
    return NULL;
}

bool cv_wiring_find_inputs(const cv_wiring *wiring, const cv_entry *entry, cv_wires *inputs)
{
    if (!entry->from) {
        *inputs = (cv_wires){.items = {wiring->latest}, .count = 1};
        return true;
    }

    int count = cv_yaml_length(entry->from);
    if (count < 1 || count > CV_MAX_LAYER_INPUTS)
        return cv_yaml_refuse(entry->from, wiring->err, "'from' takes 1 to %d names", CV_MAX_LAYER_INPUTS);

    *inputs = (cv_wires){.count = count};
    for (int i = 0; i < count; i++) {
        const cv_wire *found = find_input(wiring, cv_yaml_item(entry->from, i));
        if (!found)
            return false;
        inputs->items[i] = *found;
    }
    return true;
}

bool cv_wiring_add_output(cv_wiring *wiring, cv_wire output)
{
    wiring->entry_count++;
    wiring->latest = output;
    return add_wire(wiring, output);
}
