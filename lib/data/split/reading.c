/* From a source's cut as it was written to the one that is used. */
#include "data/split/reading.h"

#include <string.h>

const cv_yaml *cv_split_files(const cv_split_spec *spec, int index)
{
    if (spec->sources[index].origin == CV_FROM_ANNOTATIONS)
        return spec->sources[CV_X].files;
    return spec->sources[index].files;
}

/* Whether the source leaves open what a sample is. */
static bool is_unspecified(const cv_cut *cut)
{
    return cut->way == CV_BY_ROW && !cut->sample_axis.is_given;
}

static cv_cut cut_of_x(const cv_split_spec *spec)
{
    cv_source_origin labels = spec->sources[CV_Y].origin;
    cv_cut cut = spec->sources[CV_X].cut;
    cut.follows_annotations = labels == CV_FROM_ANNOTATIONS;

    /* Where folders are classes, a file is a sample; unless it is a raw file, whose samples have a given shape. */
    bool has_a_raw_shape = cut.request.sample.ndim > 0;
    if (labels == CV_FROM_FOLDER_NAME && is_unspecified(&cut) && !has_a_raw_shape)
        cut.way = CV_BY_FILE;
    return cut;
}

static void follow_x(cv_cut *cut, const cv_cut *x, int index)
{
    cut->way = x->way;
    cut->sample_axis = x->sample_axis;
    memcpy(cut->extent, x->extent, sizeof x->extent);
    memcpy(cut->hop, x->hop, sizeof x->hop);

    /* A patch has the label and the group of the pixel at its centre. */
    if (x->way == CV_BY_PATCH && (index == CV_Y || index == CV_GROUP))
        cut->way = CV_BY_PIXEL;
}

cv_cut cv_split_cut(const cv_split_spec *spec, int index, cv_reading reading)
{
    cv_cut x = cut_of_x(spec);
    if (index == CV_X)
        return x;
    if (spec->sources[index].origin == CV_FROM_ANNOTATIONS) {
        x.gives_annotation = true;
        return x;
    }

    cv_cut cut = spec->sources[index].cut;
    if (!is_unspecified(&cut))
        return cut;

    if (reading == CV_AS_ROW_VECTOR)
        cut.sample_axis = (cv_axis){.is_given = true, .index = 1};
    else if (reading == CV_AS_X_IS || cv_cut_is_of_scenes(&x))
        follow_x(&cut, &x, index);
    return cut;
}

bool cv_split_leaves_reading_open(const cv_split_spec *spec, int index)
{
    return spec->sources[index].origin == CV_FROM_FILES && is_unspecified(&spec->sources[index].cut);
}
