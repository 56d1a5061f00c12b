/* The tables of a split's keys, and the typed form of a split that has been resolved against them. */
#include "data/split/spec.h"

#include "data/source/options.h"
#include "data/synthetic/registry.h"
#include "yaml/fields.h"

#include <assert.h>

const char *const cv_split_names[CV_SPLIT_COUNT] = {[CV_TRAIN] = "train", [CV_VAL] = "val", [CV_TEST] = "test"};

typedef struct {
    const cv_yaml *files;
    const cv_yaml *x;
    const cv_yaml *y;
    const cv_yaml *group;
} files_split_fields;

enum { MOST_FOLDS = 10000 };

#define FILES(member) CV_FIELD(files_split_fields, member)
#define HOLD_OUT(member) CV_FIELD(cv_hold_out_spec, member)

const cv_arg cv_files_split_args[] = {
    {"files", CV_ARG_PATH, .many = true, FILES(files), .help = "Files for all the sources, which are then keys."},
    {"x", CV_ARG_ANY, .required = true, FILES(x), .help = "The inputs."},
    {"y", CV_ARG_ANY, FILES(y), .help = "The targets."},
    {"group", CV_ARG_ANY, FILES(group), .help = "Each sample's group."},
    {0},
};

const cv_arg cv_named_inputs_args[] = {
    {"inputs", CV_ARG_MAP, .required = true, .help = "Sources by name."},
    {0},
};

const cv_arg cv_drawn_split_args[] = {
    {"from", CV_ARG_WORD, .words = "train val test", .required = true, HOLD_OUT(from),
     .help = "The split that these samples leave."},
    {"fraction", CV_ARG_REAL, CV_ZERO_TO_BELOW_ONE, HOLD_OUT(fraction), .help = "Their share of its whole."},
    {"folds", CV_ARG_INT, CV_POSITIVE, .limit = MOST_FOLDS, HOLD_OUT(folds),
     .help = "In place of `fraction`: deals the whole into this many folds."},
    {"fold", CV_ARG_INT, CV_NOT_NEGATIVE, HOLD_OUT(fold), .help = "The fold that they are, counted from 0."},
    {"seed", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = INT64_MAX, .fallback = "0", HOLD_OUT(seed), .help = "Picks them."},
    {"stratify", CV_ARG_BOOL, .implied = "false", HOLD_OUT(stratify), .help = "Keeps the classes' shares."},
    {"by", CV_ARG_WORD, .words = "sample group time block", .implied = "sample", HOLD_OUT(by),
     .help = "`group` keeps groups whole. `time` takes the end of each recording, or the last rows. `block` keeps "
             "blocks of a scene or recording whole, and drops held-out pieces that overlap the others."},
    {"block_size", CV_ARG_INT, CV_POSITIVE, HOLD_OUT(block_size),
     .help = "Under `by: block`, a block's side in pixels or samples. Four times a piece's, if left out."},
    {0},
};

cv_source_origin cv_source_origin_of(const cv_yaml *node, int index)
{
    static const struct {
        int index;
        const char *word;
        cv_source_origin origin;
    } words[] = {
        {CV_Y, "input", CV_FROM_INPUT},        {CV_Y, "annotations", CV_FROM_ANNOTATIONS},
        {CV_Y, "folder", CV_FROM_FOLDER_NAME}, {CV_GROUP, "folder", CV_FROM_FOLDER_NAME},
        {CV_GROUP, "file", CV_FROM_FILE_NAME},
    };
    if (!node)
        return CV_NO_SOURCE;

    for (int i = 0; i < CV_COUNT(words); i++) {
        if (words[i].index == index && cv_equal(node->text, words[i].word))
            return words[i].origin;
    }
    return CV_FROM_FILES;
}

static void read_source(cv_split_spec *spec, int index, const cv_yaml *node, const cv_yaml *shared_files)
{
    cv_source_spec *source = &spec->sources[index];
    source->origin = cv_source_origin_of(node, index);
    if (source->origin != CV_FROM_FILES)
        return;

    cv_source_options options = cv_source_options_of(node);
    source->files = options.files ? options.files : shared_files;
    source->cut = options.cut;
}

/* The first is x, and the others come after y. */
static void read_named_inputs(cv_split_spec *spec, const cv_yaml *inputs, const cv_yaml *shared_files)
{
    assert(inputs->count < CV_MAX_SOURCES);
    for (int i = 0; i < inputs->count; i++) {
        int index = i == 0 ? CV_X : CV_Y + i;
        read_source(spec, index, inputs->items[i], shared_files);
        spec->sources[index].name = inputs->keys[i]->text;
    }
}

static void read_sources(cv_split_spec *spec)
{
    files_split_fields fields = {0};
    cv_args_fill(spec->node, &fields);
    assert(fields.x);

    if (fields.x->table == cv_named_inputs_args)
        read_named_inputs(spec, cv_args_get(fields.x, "inputs"), fields.files);
    else
        read_source(spec, CV_X, fields.x, fields.files);
    read_source(spec, CV_Y, fields.y, fields.files);
    read_source(spec, CV_GROUP, fields.group, fields.files);
}

static const cv_generator *generator_with_table(const cv_arg *table)
{
    for (const cv_kind *const *kind = cv_generators.kinds; *kind; kind++) {
        if ((*kind)->args == table)
            return (const cv_generator *)*kind;
    }
    return NULL;
}

/* The table that a split was resolved against tells its form. */
static void read_split(cv_split_spec *spec, const cv_yaml *node)
{
    *spec = (cv_split_spec){.node = node, .form = CV_NO_SPLIT};
    if (!node)
        return;

    if (node->table == cv_files_split_args) {
        spec->form = CV_SPLIT_OF_FILES;
        read_sources(spec);
    } else if (node->table == cv_drawn_split_args) {
        spec->form = CV_SPLIT_HELD_OUT;
        cv_args_fill(node, &spec->hold_out);
    } else {
        spec->form = CV_SPLIT_GENERATED;
        spec->generator = generator_with_table(node->table);
        assert(spec->generator);
    }
}

void cv_split_specs_read(const cv_yaml *data, cv_split_spec specs[CV_SPLIT_COUNT])
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++)
        read_split(&specs[id], cv_yaml_get(data, cv_split_names[id]));
}

void cv_split_specs_cover_edges(cv_split_spec specs[CV_SPLIT_COUNT])
{
    for (int id = 0; id < CV_SPLIT_COUNT; id++)
        for (int index = 0; index <= CV_GROUP; index++)
            specs[id].sources[index].cut.covers_edges = true;
}
