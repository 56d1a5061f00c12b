/* The command line: options, spec overrides and one file. */
#include "command.h"

static int find_option(const cv_command *command, const char *name)
{
    for (int i = 0; command->options[i].name; i++)
        if (cv_equal(command->options[i].name, name))
            return i;
    return -1;
}

const char *cv_invocation_get(const cv_invocation *call, const char *option)
{
    int index = find_option(call->command, option);
    return index < 0 ? NULL : call->values[index];
}

static void add_override(cv_invocation *call, const char *key, const char *value)
{
    call->items[call->overrides.count++] = (cv_override){key, value};
}

static bool is_spec_key(const char *name)
{
    return cv_spec_has_section(name) || strchr(name, '.');
}

static bool refuse_option(const cv_command *command, const char *name, cv_error *err)
{
    cv_spelling spelling = {.word = name};
    for (int i = 0; command->options[i].name; i++)
        cv_spelling_offer(&spelling, command->options[i].name);
    cv_refuse(err, "%s has no option --%s", command->name, name);
    if (spelling.best)
        cv_error_append(err, "; did you mean --%s?", spelling.best);
    else
        cv_error_append(err, "; see `cvtrain %s --help`, or give a spec key in full, as in --optimizer.lr",
                        command->name);
    return false;
}

/* `--name`, `--name=value` or `--name value`. */
static bool parse_option(cv_invocation *call, char ***next, cv_error *err)
{
    const cv_command *command = call->command;
    char *value = cv_arena_format(&call->arena, err, "%s", *(*next)++ + 2);
    if (!value)
        return false;
    const char *name = strsep(&value, "=");
    int index = find_option(command, name);
    if (index < 0 && !is_spec_key(name))
        return refuse_option(command, name, err);
    if (index >= 0 && !command->options[index].value) {
        call->values[index] = "";
        return !value || cv_refuse(err, "--%s takes no value", name);
    }
    if (!value && **next && strncmp(**next, "--", 2) != 0)
        value = *(*next)++;
    if (!value || !*value)
        return cv_refuse(err, "--%s needs a value", name);
    if (index >= 0)
        call->values[index] = value;
    if (index < 0 || command->options[index].spec_key)
        add_override(call, index < 0 ? name : command->options[index].spec_key, value);
    return true;
}

static bool parse_word(cv_invocation *call, const char *word, cv_error *err)
{
    /* A file's name may hold '=' too, as those of partitioned data sets do. */
    const cv_command *command = call->command;
    bool has_room = command->operand_repeats || call->file_count < !!command->operand + !!command->second_operand;
    bool is_file =
        has_room && (command->keys == CV_NO_KEYS || cv_file_exists(word) || word[strcspn(word, "/=")] == '/');
    if (strchr(word, '=') && !is_file) {
        char *value = cv_arena_format(&call->arena, err, "%s", word);
        const char *key = strsep(&value, "=");
        if (key)
            add_override(call, key, value);
        return key != NULL;
    }
    if (word[0] == '-' && word[1])
        return refuse_option(call->command, word + 1, err);
    if (!call->command->operand)
        return cv_refuse(err, "%s takes no file, but got '%s'", call->command->name, word);
    if (!has_room && command->second_operand)
        return cv_refuse(err, "%s takes two files, but got a third, '%s'", call->command->name, word);
    if (!has_room)
        return cv_refuse(err, "%s takes one file, but got '%s' and '%s'; an override is written key=value",
                         call->command->name, call->file, word);
    call->files[call->file_count++] = word;
    call->file = call->files[0];
    return true;
}

bool cv_invocation_parse(cv_invocation *call, int argc, char **argv, cv_error *err)
{
    const cv_command *command = call->command;
    for (int i = 0; i < argc; i++)
        call->wants_help = call->wants_help || cv_equal(argv[i], "--help") || cv_equal(argv[i], "-h");
    if (call->wants_help)
        return true;
    call->overrides.items = call->items = cv_arena_alloc(&call->arena, argc, sizeof(cv_override), err);
    call->files = cv_arena_alloc(&call->arena, argc, sizeof(char *), err);
    if (!call->items || !call->files)
        return false;
    for (char **next = argv; *next;)
        if (strncmp(*next, "--", 2) == 0 ? !parse_option(call, &next, err) : !parse_word(call, *next++, err))
            return false;
    if (command->keys == CV_NO_KEYS && call->overrides.count)
        return cv_refuse(err, "%s takes no key=value, but got '%s'", command->name, call->items[0].key);
    bool takes_checkpoints = cv_equal(command->operand, "CHECKPOINT") || command == &cv_command_inspect;
    for (int i = 0; takes_checkpoints && i < call->file_count; i++) {
        const char *inside = cv_arena_format(&call->arena, err, "%s/last.safetensors", call->files[i]);
        if (inside && cv_file_exists(inside))
            return cv_refuse(err, "%s is a run folder; name a checkpoint in it: best.safetensors or last.safetensors",
                             call->files[i]);
    }
    const char *missing = !call->file && !command->operand_is_optional ? command->operand
                          : call->file_count < 2                       ? command->second_operand
                                                                       : NULL;
    return !missing || cv_refuse(err, "%s needs %s; see `cvtrain %s --help`", command->name, missing, command->name);
}

void cv_command_print_usage(const cv_command *command)
{
    printf("cvtrain %s", command->name);
    if (command->operand)
        printf(command->operand_is_optional ? " [%s]" : command->operand_repeats ? " %s ..." : " %s", command->operand);
    if (command->second_operand)
        printf(" %s", command->second_operand);
    printf("%s%s\n", command->options[0].name ? " [options]" : "",
           command->keys == CV_NO_KEYS ? "" : " [key=value ...]");
}

void cv_command_print_help(const cv_command *command)
{
    printf("usage: ");
    cv_command_print_usage(command);
    printf("\n%s\n%s\n\n", command->summary, command->details);
    for (const cv_option *option = command->options; option->name; option++)
        printf("  --%s %-*s %s\n", option->name, 22 - (int)strlen(option->name), option->value ? option->value : "",
               option->help);
    if (command->keys != CV_NO_KEYS)
        printf("  %-25s %s\n", "key=value",
               command->keys == CV_SPEC_KEYS
                   ? "Override a key of the spec, as in optimizer.lr=1e-3 or --optimizer.lr 1e-3."
                   : "An option of the source, as in key=iq; `cvtrain help source` lists them.");
}
