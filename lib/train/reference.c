/* The reference, from the registries and their argument tables. */
#include "train/network.h"
#include "train/train.h"

static const struct {
    const char *title;
    const cv_registry *registry;
} parts[] = {
    {"Layers", &cv_layers},         {"Losses", &cv_losses},       {"Metrics", &cv_metrics},
    {"Optimisers", &cv_optimizers}, {"Schedules", &cv_schedules}, {"Generated data", &cv_tasks},
};

static void print_entry(const cv_registry *registry, const cv_kind *kind, FILE *out)
{
    const char *example = registry == &cv_layers ? ((const cv_layer_def *)kind)->example : NULL;
    cv_kind_print(kind, out);
    if (example)
        fprintf(out, "\nExample: `{type: %s, %s}`\n", kind->name, example);
}

void cv_reference_print_all(FILE *out)
{
    fputs("# Reference\n\nThis page is the output of `cvtrain help --all`; `cvtrain help NAME` prints one entry.\n",
          out);
    for (int i = 0; i < CV_COUNT(parts); i++) {
        fprintf(out, "\n## %s\n", parts[i].title);
        if (parts[i].registry == &cv_layers) {
            fputs("\nAny layer, and any use of a block, also takes:\n\n", out);
            cv_args_print(cv_entry_args, out);
        }
        for (const cv_kind *const *kind = parts[i].registry->kinds; *kind; kind++) {
            fputc('\n', out);
            print_entry(parts[i].registry, *kind, out);
        }
    }
    fputs("\n## Sources\n\n", out);
    cv_args_print(cv_source_args, out);
}

void cv_reference_print_index(FILE *out)
{
    for (int i = 0; i < CV_COUNT(parts); i++) {
        char text[4096];
        int used = snprintf(text, sizeof text, "%s:", parts[i].title);
        for (const cv_kind *const *kind = parts[i].registry->kinds; *kind && used < (int)sizeof text; kind++)
            used += snprintf(text + used, sizeof text - used, " %s", (*kind)->name);
        cv_paragraph_print(text, 2, out);
    }
    fputs("Data files: source\n", out);
}

bool cv_reference_print(const char *name, FILE *out, cv_error *err)
{
    cv_spelling spelling = {.word = name};
    int found = cv_equal(name, "source");
    if (found)
        cv_args_print(cv_source_args, out);
    for (int i = 0; i < CV_COUNT(parts); i++) {
        const cv_kind *match = cv_registry_find(parts[i].registry, name);
        if (match)
            fprintf(out, "%s## %s\n\n", found++ ? "\n" : "", parts[i].title);
        if (match)
            print_entry(parts[i].registry, match, out);
        for (const cv_kind *const *kind = parts[i].registry->kinds; *kind; kind++)
            cv_spelling_offer(&spelling, (*kind)->name);
    }
    if (found)
        return true;
    if (spelling.best)
        return cv_refuse(err, "there is no help on '%s'; did you mean '%s'?", name, spelling.best);
    return cv_refuse(err, "there is no help on '%s'; `cvtrain help` lists the names", name);
}
