#include "run/setup/doubts.h"

#include "base/log.h"

#include <inttypes.h>

static void warn_of_hold_out(const cv_split *split)
{
    if (split->overlaps_its_whole)
        cv_log("warning: windows or tiles of %s overlap those that it leaves behind, so it will score too well; "
               "hold it out `by: time`, or `by: group` with `group: file`",
               split->name);
    if (split->ignores_stratify)
        cv_log("warning: %s is the end of each recording or scene, whatever classes lie there; `stratify` cannot "
               "change that, so a class may be missing from it or from training",
               split->name);
}

/* Recordings */

static void warn_of_recordings(const cv_split *split, const json_t *trained)
{
    cv_recordings own = cv_recordings_read(split->sources[CV_X].recordings);
    cv_recordings model = cv_recordings_read(trained);

    if (own.rate > 0 && model.rate > 0 && own.rate != model.rate)
        cv_log("warning: %s has %.10g samples a second, but the training data has %.10g; resample it",
               split->sources[CV_X].paths[0], own.rate, model.rate);
    if (own.numbers && model.numbers && !cv_equal(own.numbers, model.numbers))
        cv_log("warning: %s holds %s, but the training data holds %s, so their values differ in size; give it a "
               "`scale`, or train with `scale: full`",
               split->sources[CV_X].paths[0], own.numbers, model.numbers);
}

/* Labels */

/* What the labels' file has for a class; false if its list ends before that. */
static bool label_of(const cv_cut *cut, int number, int64_t *label)
{
    if (cut->labels && number >= cv_yaml_length(cut->labels))
        return false;

    *label = cut->labels ? (int64_t)cv_yaml_item(cut->labels, number)->real : number + (int64_t)cut->label_offset;
    return true;
}

/* The first class that the two have different labels for, or -1. */
static int first_conflict(const cv_cut *a, const cv_cut *b)
{
    int classes = (int)cv_max(1, cv_max(cv_yaml_length(a->labels), cv_yaml_length(b->labels)));
    for (int number = 0; number < classes; number++) {
        int64_t of_a;
        int64_t of_b;
        if (label_of(a, number, &of_a) && label_of(b, number, &of_b) && of_a != of_b)
            return number;
    }
    return -1;
}

/* `y` is from a stored spec, and may be NULL. */
static cv_cut numbering_of(const cv_yaml *y)
{
    const cv_yaml *offset = cv_yaml_get(y, "label_offset");
    return (cv_cut){.labels = cv_yaml_get(y, "labels"), .label_offset = offset ? offset->integer : 0};
}

/* `trained` is the data of the spec that the model was trained by, whose splits may each number in their own way. */
static bool warn_of_numbering(const cv_split *split, const cv_yaml *trained)
{
    const cv_cut *own = &split->sources[CV_Y].cut;
    const cv_yaml *of_training = cv_yaml_get(cv_yaml_get(trained, "train"), "y");
    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const cv_yaml *y = cv_yaml_get(cv_yaml_get(trained, cv_split_names[id]), "y");
        cv_cut known = numbering_of(y);
        if (!of_training || (y && first_conflict(own, &known) < 0))
            return false;
    }

    cv_cut model = numbering_of(of_training);
    int number = first_conflict(own, &model);
    int64_t now = 0;
    int64_t then = 0;
    label_of(own, number, &now);
    label_of(&model, number, &then);
    cv_log("warning: class %d is the label %" PRId64 " in %s, but was the label %" PRId64 " when the model was "
           "trained; to keep the classes' numbers, give y the `%s` that `cvtrain inspect` shows for the checkpoint",
           number, now, split->name, then, model.labels ? "labels" : "label_offset");
    return true;
}

/* True if it has warned. */
static bool warn_of_labels(const cv_experiment *e, const cv_split *split)
{
    if (!split->sources[CV_Y].exists || split->sources[CV_Y].text_count > 0)
        return false;

    const json_t *names = e->classes ? e->classes : e->inherited_classes;
    if (!names || e->config->data.classes)
        return warn_of_numbering(split, e->trained_data);

    cv_log("warning: the labels of %s are numbers, but the model's classes have names; 0 is taken for '%s', and so on "
           "in the order that `cvtrain inspect` shows for the checkpoint",
           split->name, json_string_value(json_array_get(names, 0)));
    return true;
}

void cv_warn_of_doubts(const cv_experiment *e, unsigned wanted)
{
    const json_t *recordings = e->checkpoint ? e->trained_recordings : e->splits[CV_TRAIN].sources[CV_X].recordings;
    bool has_warned_of_labels = false;

    for (int id = 0; id < CV_SPLIT_COUNT; id++) {
        const cv_split *split = &e->splits[id];
        warn_of_hold_out(split);
        if (!(wanted >> id & 1))
            continue;

        warn_of_recordings(split, recordings);
        has_warned_of_labels = has_warned_of_labels || warn_of_labels(e, split);
    }
}
