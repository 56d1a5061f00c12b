/* Prints the reference from the registries and their argument tables. */
#include "help/reference.h"

#include "base/spelling.h"
#include "config/config.h"
#include "model/model.h"
#include "yaml/print.h"

#include <stdio.h>

typedef struct {
    const char *title;
    const cv_registry *registry;
} chapter;

static const chapter chapters[] = {
    {"Layers", &cv_layers},         {"Losses", &cv_losses},          {"Metrics", &cv_metrics},
    {"Optimisers", &cv_optimizers}, {"Schedules", &cv_lr_schedules}, {"Generated data", &cv_generators},
};

static void print_entry(const chapter *c, const cv_kind *kind)
{
    cv_kind_print(kind, stdout);
    if (c->registry != &cv_layers)
        return;

    const char *example = ((const cv_layer_def *)kind)->example;
    if (example)
        printf("\nExample: `{type: %s, %s}`\n", kind->name, example);
}

static void print_chapter(const chapter *c)
{
    printf("\n## %s\n", c->title);
    if (c->registry == &cv_layers) {
        puts("\nAny layer, and any use of a block, also takes:\n");
        cv_args_print(cv_entry_args, stdout);
    }

    for (const cv_kind *const *kind = c->registry->kinds; *kind; kind++) {
        putchar('\n');
        print_entry(c, *kind);
    }
}

void cv_reference_print_all(void)
{
    puts("# Reference\n\nThis page is the output of `cvtrain help --all`; `cvtrain help NAME` prints one entry.");
    for (int i = 0; i < CV_COUNT(chapters); i++)
        print_chapter(&chapters[i]);

    puts("\n## Sources\n");
    cv_args_print(cv_source_args, stdout);
}

static void print_names(const chapter *c)
{
    char text[4096];
    size_t length = snprintf(text, sizeof text, "%s:", c->title);
    for (const cv_kind *const *kind = c->registry->kinds; *kind && length < sizeof text; kind++)
        length += snprintf(text + length, sizeof text - length, " %s", (*kind)->name);

    cv_paragraph_print(text, 2, stdout);
}

void cv_reference_print_index(void)
{
    for (int i = 0; i < CV_COUNT(chapters); i++)
        print_names(&chapters[i]);
    puts("Data files: source");
}

static bool refuse_name(const char *name, cv_error *err)
{
    cv_spelling spelling = {.word = name};
    for (int i = 0; i < CV_COUNT(chapters); i++)
        for (const cv_kind *const *kind = chapters[i].registry->kinds; *kind; kind++)
            cv_spelling_offer(&spelling, (*kind)->name);

    if (spelling.best)
        return cv_refuse(err, "there is no help on '%s'; did you mean '%s'?", name, spelling.best);
    return cv_refuse(err, "there is no help on '%s'; `cvtrain help` lists the names", name);
}

bool cv_reference_print(const char *name, cv_error *err)
{
    if (cv_equal(name, "source")) {
        cv_args_print(cv_source_args, stdout);
        return true;
    }

    /* A name such as mse is in several chapters. */
    bool is_found = false;
    for (int i = 0; i < CV_COUNT(chapters); i++) {
        const cv_kind *kind = cv_registry_find(chapters[i].registry, name);
        if (!kind)
            continue;

        if (is_found)
            putchar('\n');
        printf("## %s\n\n", chapters[i].title);
        print_entry(&chapters[i], kind);
        is_found = true;
    }

    if (!is_found)
        return refuse_name(name, err);
    return true;
}
