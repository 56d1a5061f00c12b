/* How an array is to be cut into samples. */
#ifndef CV_DATA_SOURCE_CUT_H
#define CV_DATA_SOURCE_CUT_H

#include "base/shape.h"
#include "formats/formats.h"

typedef enum {
    CV_BY_ROW,    /* a sample for each index of the sample axis */
    CV_BY_FILE,   /* the whole array is one sample */
    CV_BY_WINDOW, /* stretches of a recording */
    CV_BY_TILE,   /* whole rectangles of a scene */
    CV_BY_PATCH,  /* a rectangle around each pixel of a scene */
    CV_BY_PIXEL,  /* each pixel of a label map, to go with patches */
} cv_cut_way;

/* An axis of a file's array. */
typedef struct {
    bool is_given;
    int index; /* counted from the end if negative; 0 if it is not given */
} cv_axis;

typedef struct {
    cv_request request; /* which of the file's arrays, and how to open it */
    cv_cut_way way;
    cv_axis sample_axis;
    cv_axis complex_axis;
    cv_axis channel_axis;

    /* The height and width of a tile or patch, and the moves between them. A window uses the first of each. */
    int64_t extent[2];
    int64_t hop[2];
    bool has_random_offset; /* in training, the windows of a recording start at a fresh offset in each epoch */

    bool covers_edges; /* a last piece ends at the edge, and one piece is padded with zeros if the whole is smaller */

    cv_shape size;            /* that the last axes are cropped or padded to */
    bool follows_annotations; /* samples are taken from the labelled stretches of a recording */
    bool gives_annotation;    /* and a sample is the stretch's label, not its values */
    float label_offset;
    const cv_yaml *labels; /* the numbers that stand for the classes, or NULL */
    float scale;           /* 0 if there is none */
    bool is_full_scale;
} cv_cut;

/* Whether a label that is read as negative is that of a pixel which has none. */
static inline bool cv_cut_marks_unlabelled(const cv_cut *cut)
{
    return cut->label_offset > 0 || cut->labels;
}

/* How many whole pieces fit in a length. */
static inline int64_t cv_count_pieces(int64_t length, int64_t extent, int64_t hop)
{
    return length < extent ? 0 : (length - extent) / hop + 1;
}

/* How many cover it all. */
static inline int64_t cv_count_covering_pieces(int64_t length, int64_t extent, int64_t hop)
{
    return length <= extent ? cv_min(length, 1) : cv_ceil_div(length - extent, hop) + 1;
}

/* How many a cut makes of a length, along its first or second axis. */
static inline int64_t cv_cut_count(const cv_cut *cut, int axis, int64_t length)
{
    if (cut->covers_edges)
        return cv_count_covering_pieces(length, cut->extent[axis], cut->hop[axis]);
    return cv_count_pieces(length, cut->extent[axis], cut->hop[axis]);
}

/* Where the last of the covering pieces starts. No other starts later. */
static inline int64_t cv_last_start(int64_t length, int64_t extent)
{
    return cv_max(0, length - extent);
}

/* What a file's pieces are cut from. */
typedef struct {
    int64_t length;         /* of a recording, or the height of a scene */
    int64_t width;          /* of a scene, in pieces */
    int64_t columns;        /* and in pixels */
    bool has_channels_last; /* in the file's own order of axes */
} cv_grid;

static inline bool cv_cut_is_of_scenes(const cv_cut *cut)
{
    return cut->way == CV_BY_TILE || cut->way == CV_BY_PATCH || cut->way == CV_BY_PIXEL;
}

/* Whether samples are windows, tiles, patches or pixels, and not the array's own rows or the whole of it. */
static inline bool cv_cut_is_into_pieces(const cv_cut *cut)
{
    return cut->way == CV_BY_WINDOW || cv_cut_is_of_scenes(cut);
}

#endif
