/* How a file's arrays make a training split, guessed from their names, shapes and ranges. */
#include "data/guess.h"

#include <ctype.h>
#include <math.h>

enum { MOST_CLASSES = 1000, USUAL_WINDOW = 1024, USUAL_PATCH = 13 };

static bool is_named(const cv_finding *f, const char *const *words)
{
    const char *key = f->key ? f->key : "", *name = key + strlen(key);
    while (name > key && !strchr("/.", name[-1]))
        name--;
    for (; *words; words++)
        if (strlen(*words) > 2 ? strcasestr(name, *words) != NULL
                               : tolower((unsigned char)name[0]) == **words && !isalpha((unsigned char)name[1]))
            return true;
    return false;
}

static bool sounds_like_x(const cv_finding *f)
{
    return is_named(f, (const char *[]){"x", "input", "kspace", "noisy", NULL});
}

static bool sounds_like_y(const cv_finding *f)
{
    return is_named(
        f, (const char *[]){"y", "label", "class", "target", "mod", "truth", "clean", "output", "reference", NULL});
}

static bool sounds_like_a_group(const cv_finding *f)
{
    return is_named(f, (const char *[]){"z", "snr", "group", "patient", "subject", NULL});
}

/* MATLAB's users put the samples last, but square images are square whatever saved them. */
static bool counts_from_the_end(const cv_finding *x)
{
    const int64_t *dim = x->shape.dim;
    const int rank = x->shape.ndim;
    return strncmp(x->format, "MAT", 3) == 0 && !(rank > 2 && dim[rank - 1] == dim[rank - 2] && dim[0] != dim[1]);
}

static bool may_be_one_hot(const cv_finding *f)
{
    return cv_shape_squeezed(f->shape).ndim == 2 && f->is_whole && f->least == 0 && f->most == 1;
}

/* Whether an array of several axes could be the target of x. Whole numbers of x's shape are more often a mask. */
static bool may_be_target(const cv_finding *x, const cv_finding *f)
{
    if (sounds_like_y(f) || f->path != x->path)
        return true;
    if (cv_shape_equal(x->shape, f->shape))
        return !f->is_whole && (x->is_complex || sounds_like_x(x));
    return (cv_shape_squeezed(f->shape).ndim == 2 && x->shape.ndim > 2) || may_be_one_hot(f);
}

/* The axis of x that `other` has an entry for each index of, or -1. */
static int shared_axis(const cv_finding *x, const cv_finding *other)
{
    cv_shape own = cv_shape_squeezed(other->shape);
    for (int i = 0; other != x && other->is_read && own.ndim && i < x->shape.ndim; i++) {
        int axis = counts_from_the_end(x) ? x->shape.ndim - 1 - i : i;
        bool is_last = axis == x->shape.ndim - 1;
        if (own.ndim == 1
                ? own.dim[0] == x->shape.dim[axis]
                : (axis == 0 || is_last) && x->shape.dim[axis] == other->shape.dim[axis ? other->shape.ndim - 1 : 0] &&
                      may_be_target(x, other))
            return axis;
    }
    return -1;
}

static bool holds_labels(const cv_finding *f)
{
    return f->is_text || (f->is_whole && f->least >= 0 && f->most > f->least && f->most < MOST_CLASSES);
}

static bool is_label_map(const cv_finding *x, const cv_finding *f)
{
    const cv_shape *scene = &x->shape;
    return f->is_read && holds_labels(f) && f->shape.ndim == 2 && f->most > 1 && scene->ndim == 3 &&
           f->shape.dim[0] > USUAL_PATCH && f->shape.dim[1] > USUAL_PATCH &&
           (memcmp(f->shape.dim, scene->dim, 2 * sizeof(int64_t)) == 0 ||
            memcmp(f->shape.dim, scene->dim + 1, 2 * sizeof(int64_t)) == 0);
}

static void print_text(const char *text, FILE *out)
{
    bool is_plain = (isalpha((unsigned char)*text) || *text == '/') && strlen(text) > 0 && strpbrk(text, "/._");
    for (const char *c = text; *c; c++)
        is_plain = is_plain && (isalnum((unsigned char)*c) || strchr("/._-", *c));
    if (!is_plain)
        fputc('"', out);
    for (const char *c = text; *c; c++)
        fprintf(out, (unsigned char)*c < ' ' ? "\\x%02x" : strchr("\"\\", *c) ? "\\%c" : "%c", *c);
    if (!is_plain)
        fputc('"', out);
}

static void begin_source(const char *name, const cv_finding *f, FILE *out)
{
    fprintf(out, "    %s: {files: ", name);
    print_text(f->path, out);
    if (f->key)
        fputs(", key: ", out);
    if (f->key)
        print_text(f->key, out);
}

static void print_x(const cv_yaml *source, const cv_finding *x, const cv_finding *y, int axis, FILE *out)
{
    static const char *const raw_keys[] = {"dtype", "offset"};
    int rank = x->shape.ndim, pairs = -1;
    for (int i = 0; i < CV_COUNT(raw_keys); i++)
        if (cv_yaml_get(source, raw_keys[i]))
            fprintf(out, ", %s: %s", raw_keys[i], cv_yaml_get(source, raw_keys[i])->text);
    cv_shape raw = cv_cut_of(source).request.sample;
    for (int i = 0; i < raw.ndim; i++)
        fprintf(out, "%s%" PRId64 "%s", i ? ", " : ", shape: [", raw.dim[i], i == raw.ndim - 1 ? "]" : "");
    bool is_scene = y ? is_label_map(x, y) : cv_equal(x->format, "PolSARpro") || cv_equal(x->format, "ENVI");
    for (int i = 0; !is_scene && !x->is_complex && rank > 2 && i < rank; i++)
        if (x->shape.dim[i] == 2 && i != axis)
            pairs = i;
    if (pairs >= 0)
        fprintf(out, ", complex_axis: %d", pairs);
    if (is_scene)
        fprintf(out, ", patches: %d%s", USUAL_PATCH,
                y && y->shape.dim[1] != x->shape.dim[2] ? ", channel_axis: -1" : "");
    else if (!y && cv_shape_squeezed(x->shape).ndim == 1 && (x->is_complex || cv_equal(x->format, "WAV")))
        fprintf(out, ", window: %d", (int)cv_max(1, cv_min(USUAL_WINDOW, cv_shape_count(x->shape) / 16)));
    else if (!y && cv_equal(x->format, "cfl"))
        fputs(", sample_axis: none", out);
    else if (axis)
        fprintf(out, ", sample_axis: %d", axis == rank - 1 ? -1 : axis);
    fputs("}\n", out);
}

static void print_y(const cv_finding *x, const cv_finding *y, int axis, cv_suggestion *suggestion, FILE *out)
{
    cv_shape own = cv_shape_squeezed(y->shape);
    bool is_map = is_label_map(x, y), has_labels = holds_labels(y) && (own.ndim == 1 || is_map),
         from_one = has_labels && !y->is_text && (is_map || y->least == 1);
    begin_source("y", y, out);
    fprintf(out, "%s%s}\n", own.ndim > 1 && axis && !is_map ? ", sample_axis: -1" : "",
            from_one ? ", label_offset: 1" : "");
    if (has_labels)
        suggestion->classes = y->is_text ? y->texts : (int64_t)y->most + !from_one;
    if (!has_labels && may_be_one_hot(y))
        suggestion->classes = own.dim[axis ? 0 : 1];
}

/* x is the largest array that does not sound like a target. */
static const cv_finding *choose_x(const cv_finding *all, int count)
{
    const cv_finding *x = NULL;
    double best = 0;
    for (const cv_finding *f = all; f < all + count; f++) {
        if (!f->is_read || f->is_text || !f->shape.ndim || f->path != all->path)
            continue;
        if (sounds_like_y(f) && holds_labels(f) && cv_shape_squeezed(f->shape).ndim == 1)
            continue;
        double size = (double)cv_shape_count(f->shape) * (f->is_complex ? 2 : 1) *
                      (sounds_like_y(f)   ? 0.1
                       : sounds_like_x(f) ? 1.5
                                          : 1);
        if (size > best)
            x = f;
        best = fmax(best, size);
    }
    return x;
}

static void print_unused(const cv_finding *all, int count, const cv_finding *const used[3], FILE *out)
{
    enum { MOST_NAMED = 8 };
    int unused = 0;
    for (const cv_finding *f = all; f < all + count; f++) {
        bool is_a_setting = f->is_read && cv_shape_count(f->shape) <= 1;
        if (!f->key || is_a_setting || f == used[0] || f == used[1] || f == used[2] || unused++ >= MOST_NAMED)
            continue;
        fputs(unused > 1 ? ", " : "    # not used: ", out);
        print_text(f->key, out);
    }
    if (unused)
        fputs(unused > MOST_NAMED ? " and more\n" : "\n", out);
}

void cv_split_guess(const cv_yaml *source, const cv_finding *all, int count, cv_suggestion *suggestion, FILE *out)
{
    const cv_finding *x = choose_x(all, count), *y = NULL, *group = NULL;
    if (!x)
        return;
    double best = 0;
    for (const cv_finding *f = all; f < all + count; f++) {
        bool is_vector = cv_shape_squeezed(f->shape).ndim == 1, fits = shared_axis(x, f) >= 0 || is_label_map(x, f);
        if (fits && is_vector && sounds_like_a_group(f))
            group = f;
        double score = fits && f != group
                           ? 8 * (f->path != x->path) + 4 * sounds_like_y(f) + holds_labels(f) * (1 + is_vector) +
                                 0.5 * (is_vector || cv_shape_equal(f->shape, x->shape))
                           : 0;
        if (score > best)
            y = f;
        best = fmax(best, score);
    }

    int axis = y                                             ? (int)cv_max(0, shared_axis(x, y))
               : counts_from_the_end(x) && x->shape.ndim > 2 ? x->shape.ndim - 1
                                                             : 0;
    begin_source("x", x, out);
    print_x(source, x, y, axis, out);
    if (y)
        print_y(x, y, axis, suggestion, out);
    if (x->has_annotations)
        fputs("    y: annotations\n", out);
    if (x->has_annotations)
        suggestion->classes = x->texts;
    suggestion->has_y = y || x->has_annotations;
    if (group && shared_axis(x, group) != axis)
        group = NULL;
    if (group) {
        begin_source("group", group, out);
        fputs("}\n", out);
    }
    print_unused(all, count, (const cv_finding *[]){x, y, group}, out);
}
