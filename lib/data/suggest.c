/* Writes the arrays' inferred roles as the body of a split, such as
 *
 *     x: {files: radio.mat, key: "X", sample_axis: -1}
 *     y: {files: radio.mat, key: "labels", label_offset: 1}
 *     # not used: "notes" */
#include "data/suggest.h"

#include "base/common.h"
#include "data/infer_roles.h"
#include "data/source/options.h"
#include "yaml/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A recording is cut into windows of the usual length, or shorter ones if that would give too few. */
enum { USUAL_WINDOW = 1024, FEWEST_WINDOWS = 16 };

/* Whether YAML is sure to read it as this text. With a / or . or _ in it, it cannot be a word such as `no`. */
static bool needs_no_quotes(const char *text)
{
    if (!isalpha((unsigned char)text[0]) && text[0] != '/')
        return false;
    for (const char *c = text; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr("/._-", *c))
            return false;
    }
    return strpbrk(text, "/._") != NULL;
}

static void print_text(const char *text, FILE *out)
{
    if (needs_no_quotes(text)) {
        fputs(text, out);
        return;
    }

    fputc('"', out);
    for (const char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ')
            fprintf(out, "\\x%02x", *c);
        else if (*c == '"' || *c == '\\')
            fprintf(out, "\\%c", *c);
        else
            fputc(*c, out);
    }
    fputc('"', out);
}

static void begin_source(const char *name, const cv_array_summary *array, FILE *out)
{
    fprintf(out, "    %s: {files: ", name);
    print_text(array->path, out);
    if (array->key) {
        fputs(", key: ", out);
        print_text(array->key, out);
    }
}

static void end_source(FILE *out)
{
    fputs("}\n", out);
}

/* The type and the offset are repeated as the user typed them. */
static void print_raw_options(const cv_yaml *source, FILE *out)
{
    const cv_yaml *dtype = cv_args_get(source, "dtype");
    if (dtype)
        fprintf(out, ", dtype: %s", dtype->text);
    const cv_yaml *offset = cv_args_get(source, "offset");
    if (offset)
        fprintf(out, ", offset: %s", offset->text);

    cv_shape shape = cv_source_options_of(source).cut.request.sample;
    if (shape.ndim == 0)
        return;
    fprintf(out, ", shape: [%" PRId64, shape.dim[0]);
    for (int i = 1; i < shape.ndim; i++)
        fprintf(out, ", %" PRId64, shape.dim[i]);
    fputc(']', out);
}

static bool is_scene(const cv_roles *roles)
{
    if (roles->y)
        return roles->target == CV_TARGET_LABEL_MAP;
    return cv_equal(roles->x->format, "PolSARpro") || cv_equal(roles->x->format, "ENVI");
}

static bool is_recording(const cv_array_summary *x)
{
    return cv_shape_squeezed(x->shape).ndim == 1 && (x->is_complex || cv_equal(x->format, "WAV"));
}

/* Real samples of several axes, one of which has length 2, are taken for complex ones. The last such axis is chosen. */
static void print_complex_axis(const cv_roles *roles, FILE *out)
{
    const cv_shape *shape = &roles->x->shape;
    if (roles->x->is_complex || shape->ndim <= 2)
        return;

    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        if (shape->dim[axis] == 2 && axis != roles->sample_axis) {
            fprintf(out, ", complex_axis: %d", axis);
            return;
        }
    }
}

static void print_scene_options(const cv_roles *roles, FILE *out)
{
    fprintf(out, ", patches: %d", CV_USUAL_PATCH);

    bool has_channels_last = roles->y && roles->y->shape.dim[1] != roles->x->shape.dim[2];
    if (has_channels_last)
        fputs(", channel_axis: -1", out);
}

static void print_sample_options(const cv_roles *roles, FILE *out)
{
    const cv_array_summary *x = roles->x;
    print_complex_axis(roles, out);

    if (!roles->y && is_recording(x)) {
        int64_t window = cv_min(USUAL_WINDOW, cv_shape_count(x->shape) / FEWEST_WINDOWS);
        fprintf(out, ", window: %d", (int)cv_max(1, window));
    } else if (!roles->y && cv_equal(x->format, "cfl")) {
        fputs(", sample_axis: none", out);
    } else if (roles->sample_axis != 0) {
        bool is_last = roles->sample_axis == x->shape.ndim - 1;
        fprintf(out, ", sample_axis: %d", is_last ? -1 : roles->sample_axis);
    }
}

static void print_x(const cv_yaml *source, const cv_roles *roles, FILE *out)
{
    begin_source("x", roles->x, out);
    print_raw_options(source, out);
    if (is_scene(roles))
        print_scene_options(roles, out);
    else
        print_sample_options(roles, out);
    end_source(out);
}

/* In a label map, 0 stands for no label. */
static bool labels_count_from_one(const cv_roles *roles)
{
    if (roles->y->is_text)
        return false;
    return roles->target == CV_TARGET_LABEL_MAP || (roles->target == CV_TARGET_LABELS && roles->y->least == 1);
}

static void print_y(const cv_roles *roles, FILE *out)
{
    begin_source("y", roles->y, out);

    bool has_several_axes = cv_shape_squeezed(roles->y->shape).ndim > 1;
    if (has_several_axes && roles->sample_axis != 0 && roles->target != CV_TARGET_LABEL_MAP)
        fputs(", sample_axis: -1", out);
    if (labels_count_from_one(roles))
        fputs(", label_offset: 1", out);
    end_source(out);
}

static int64_t count_classes(const cv_roles *roles)
{
    const cv_array_summary *y = roles->y;
    if (roles->x->has_annotations)
        return roles->x->text_count;
    if (!y || roles->target == CV_TARGET_VALUES)
        return 0;

    if (roles->target == CV_TARGET_ONE_HOT) {
        int class_axis = roles->sample_axis == 0 ? 1 : 0;
        return cv_shape_squeezed(y->shape).dim[class_axis];
    }
    if (y->is_text)
        return y->text_count;
    return labels_count_from_one(roles) ? (int64_t)y->most : (int64_t)y->most + 1;
}

static bool is_unused(const cv_roles *roles, const cv_array_summary *array)
{
    bool is_a_setting = array->is_read && cv_shape_count(array->shape) <= 1;
    bool has_a_role = array == roles->x || array == roles->y || array == roles->group;
    return array->key && !is_a_setting && !has_a_role;
}

static void print_unused(const cv_roles *roles, const cv_array_summary *arrays, int count, FILE *out)
{
    enum { MOST_NAMED = 8 };

    int named = 0;
    for (int i = 0; i < count; i++) {
        if (!is_unused(roles, &arrays[i]))
            continue;
        if (named == MOST_NAMED) {
            fputs(" and more", out);
            break;
        }

        fputs(named == 0 ? "    # not used: " : ", ", out);
        print_text(arrays[i].key, out);
        named++;
    }
    if (named > 0)
        fputc('\n', out);
}

cv_suggestion cv_suggest_split(const cv_yaml *source, const cv_array_summary *arrays, int count)
{
    cv_suggestion suggestion = {0};
    cv_roles roles = cv_infer_roles(arrays, count);
    if (!roles.x)
        return suggestion;

    size_t size = 0;
    FILE *out = open_memstream(&suggestion.split, &size);
    if (!out)
        return suggestion;

    print_x(source, &roles, out);
    if (roles.y)
        print_y(&roles, out);
    if (roles.x->has_annotations)
        fputs("    y: annotations\n", out);
    if (roles.group) {
        begin_source("group", roles.group, out);
        end_source(out);
    }
    print_unused(&roles, arrays, count, out);
    fclose(out);

    suggestion.classes = count_classes(&roles);
    suggestion.has_y = roles.y || roles.x->has_annotations;
    return suggestion;
}
