/* The command line. A word is one of:
 *
 *   --name, --name=value, --name value   an option; or, if the name is a key of the spec, an override
 *   key=value                            an override
 *   anything else                        an operand */
#include "cli/invocation.h"

#include "base/os/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "config/schema.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cv_invocation *invocation;
    const cv_command *command;
    char **next;            /* the words that are left */
    cv_override *overrides; /* the invocation's */
    cv_arena *arena;
    cv_error *err;
} parser;

static int find_option(const cv_command *command, const char *name)
{
    for (int i = 0; command->options[i].name; i++)
        if (cv_equal(command->options[i].name, name))
            return i;
    return -1;
}

const char *cv_option_value(const cv_invocation *invocation, const char *name)
{
    int index = find_option(invocation->command, name);
    return index < 0 ? NULL : invocation->values[index];
}

bool cv_option_is_given(const cv_invocation *invocation, const char *name)
{
    return cv_option_value(invocation, name) != NULL;
}

bool cv_option_whole_number(const cv_invocation *invocation, const char *name, int64_t most, int64_t *number,
                            cv_error *err)
{
    const char *text = cv_option_value(invocation, name);
    if (!text)
        return true;

    char *end;
    int64_t given = strtoll(text, &end, 10);
    if (!*end && given >= 1 && given <= most) {
        *number = given;
        return true;
    }

    if (most == CV_UNLIMITED)
        return cv_refuse(err, "--%s must be a whole number above 0, not '%s'", name, text);
    return cv_refuse(err, "--%s must be from 1 to %" PRId64 ", not '%s'", name, most, text);
}

static bool is_long_option(const char *word)
{
    return cv_starts_with(word, "--");
}

static void add_override(parser *p, const char *key, const char *value)
{
    p->overrides[p->invocation->overrides.count++] = (cv_override){.key = key, .value = value};
}

/* Splits a copy of `word` at its first '='. Without one, the value is NULL. */
static bool split_at_equals(const parser *p, const char *word, cv_override *pair)
{
    char *rest = cv_arena_format(p->arena, p->err, "%s", word);
    if (!rest)
        return false;

    pair->key = strsep(&rest, "=");
    pair->value = rest;
    return true;
}

static bool refuse_option(const parser *p, const char *name)
{
    const cv_command *command = p->command;
    cv_spelling spelling = {.word = name};
    for (int i = 0; command->options[i].name; i++)
        cv_spelling_offer(&spelling, command->options[i].name);

    cv_refuse(p->err, "%s has no option --%s", command->name, name);
    if (spelling.best)
        cv_error_append(p->err, "; did you mean --%s?", spelling.best);
    else
        cv_error_append(p->err, "; see `cvtrain %s --help`, or give a spec key in full, as in --optimizer.lr",
                        command->name);
    return false;
}

/* If no value followed an '=', it is the next word. */
static bool complete_value(parser *p, cv_override *pair)
{
    bool next_is_a_value = *p->next && !is_long_option(*p->next);
    if (!pair->value && next_is_a_value)
        pair->value = *p->next++;

    if (!pair->value || !*pair->value)
        return cv_refuse(p->err, "--%s needs a value", pair->key);
    return true;
}

static bool parse_spec_key(parser *p, cv_override *pair)
{
    bool is_spec_key = cv_spec_has_section(pair->key) || strchr(pair->key, '.');
    if (!is_spec_key)
        return refuse_option(p, pair->key);
    if (!complete_value(p, pair))
        return false;

    add_override(p, pair->key, pair->value);
    return true;
}

/* `word` is what follows the two dashes. */
static bool parse_option(parser *p, const char *word)
{
    cv_override pair;
    if (!split_at_equals(p, word, &pair))
        return false;

    int index = find_option(p->command, pair.key);
    if (index < 0)
        return parse_spec_key(p, &pair);

    const cv_option *option = &p->command->options[index];
    bool is_switch = !option->value;
    if (is_switch && pair.value)
        return cv_refuse(p->err, "--%s takes no value", pair.key);
    if (is_switch) {
        p->invocation->values[index] = "";
        return true;
    }

    if (!complete_value(p, &pair))
        return false;
    p->invocation->values[index] = pair.value;
    if (option->spec_key)
        add_override(p, option->spec_key, pair.value);
    return true;
}

static bool has_room_for_operand(const parser *p)
{
    const cv_command *command = p->command;
    int most = (command->operand != NULL) + (command->second_operand != NULL);
    return command->operand_repeats || p->invocation->operand_count < most;
}

/* A file's name may hold '=' too, as those of partitioned data sets do. */
static bool is_override(const parser *p, const char *word)
{
    if (!strchr(word, '='))
        return false;
    if (!has_room_for_operand(p))
        return true;

    bool has_slash_before_equals = word[strcspn(word, "/=")] == '/';
    return p->command->keys != CV_NO_KEYS && !has_slash_before_equals && !cv_file_exists(word);
}

static bool parse_override(parser *p, const char *word)
{
    cv_override pair;
    if (!split_at_equals(p, word, &pair))
        return false;

    add_override(p, pair.key, pair.value);
    return true;
}

static bool parse_operand(parser *p, const char *word)
{
    const cv_command *command = p->command;
    cv_invocation *invocation = p->invocation;
    if (has_room_for_operand(p)) {
        invocation->operands[invocation->operand_count++] = word;
        return true;
    }

    if (!command->operand)
        return cv_refuse(p->err, "%s takes no file, but got '%s'", command->name, word);
    if (command->second_operand)
        return cv_refuse(p->err, "%s takes two files, but got a third, '%s'", command->name, word);
    return cv_refuse(p->err, "%s takes one file, but got '%s' and '%s'; an override is written key=value",
                     command->name, invocation->operands[0], word);
}

static bool parse_next(parser *p)
{
    const char *word = *p->next++;
    if (is_long_option(word))
        return parse_option(p, word + 2);
    if (is_override(p, word))
        return parse_override(p, word);

    bool is_short_option = word[0] == '-' && word[1] != '\0';
    if (is_short_option)
        return refuse_option(p, word + 1);
    return parse_operand(p, word);
}

static bool check_no_run_folders(const parser *p)
{
    for (int i = 0; i < p->invocation->operand_count; i++) {
        const char *operand = p->invocation->operands[i];
        const char *inside = cv_arena_format(p->arena, p->err, "%s/last.safetensors", operand);
        if (!inside)
            return false;
        if (cv_file_exists(inside))
            return cv_refuse(
                p->err, "%s is a run folder; name a checkpoint in it: best.safetensors or last.safetensors", operand);
    }
    return true;
}

/* The name of the first operand that is needed and was not given, or NULL. */
static const char *missing_operand(const cv_command *command, int given)
{
    if (given == 0 && !command->operand_is_optional)
        return command->operand;
    if (given < 2)
        return command->second_operand;
    return NULL;
}

static bool check_whole(const parser *p)
{
    const cv_command *command = p->command;
    if (command->keys == CV_NO_KEYS && p->invocation->overrides.count > 0)
        return cv_refuse(p->err, "%s takes no key=value, but got '%s'", command->name, p->overrides[0].key);
    if (command->takes_checkpoints && !check_no_run_folders(p))
        return false;

    const char *missing = missing_operand(command, p->invocation->operand_count);
    if (missing)
        return cv_refuse(p->err, "%s needs %s; see `cvtrain %s --help`", command->name, missing, command->name);
    return true;
}

static bool asks_for_help(char **argv)
{
    for (char **word = argv; *word; word++)
        if (cv_equal(*word, "--help") || cv_equal(*word, "-h"))
            return true;
    return false;
}

bool cv_invocation_parse(cv_invocation *invocation, int argc, char **argv, cv_arena *arena, cv_error *err)
{
    invocation->wants_help = asks_for_help(argv);
    if (invocation->wants_help)
        return true;

    cv_override *overrides = cv_arena_alloc(arena, argc, sizeof *overrides, err);
    invocation->overrides.items = overrides;
    invocation->operands = cv_arena_alloc(arena, argc + 1, sizeof *invocation->operands, err);
    if (!overrides || !invocation->operands)
        return false;

    parser p = {
        .invocation = invocation,
        .command = invocation->command,
        .next = argv,
        .overrides = overrides,
        .arena = arena,
        .err = err,
    };
    while (*p.next)
        if (!parse_next(&p))
            return false;
    return check_whole(&p);
}
