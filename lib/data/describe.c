/* Listing a file's arrays, and guessing how they make a training split. */
#include "data/internal.h"

#include <ctype.h>
#include <math.h>

enum { MOST_LOOKED_AT = 1 << 22, MOST_CLASSES = 1000, USUAL_WINDOW = 1024, USUAL_PATCH = 13 };

typedef struct {
    const char *path, *key, *format;
    cv_shape shape;
    bool is_read, is_complex, is_text, is_whole, has_annotations;
    int texts;
    float least, most;
} finding;

static bool measure(cv_array *array, finding *f, int64_t *bad, cv_error *err)
{
    enum { STEP = 4096 };
    float values[2 * STEP];
    for (int64_t at = 0, total = cv_min(cv_shape_count(array->shape), MOST_LOOKED_AT); at < total; at += STEP) {
        if (!cv_array_read(array, at, cv_min(STEP, total - at), values, err)) return false;
        for (int64_t i = 0; i < cv_min(STEP, total - at); i++) {
            float value = array->is_complex ? hypotf(values[2 * i], values[2 * i + 1]) : values[i];
            *bad += !isfinite(value);
            f->least = fminf(f->least, value);
            f->most = fmaxf(f->most, value);
            f->is_whole = f->is_whole && value == floorf(value);
        }
    }
    return true;
}

static void print_contents(const cv_array *array, const finding *f, int64_t bad, FILE *out)
{
    int64_t total = cv_shape_count(array->shape);
    fprintf(out, "%-20s %-16s ", cv_shape_text(array->shape).text, array->element);
    if (total && !array->is_text) fprintf(out, "%s %g to %g", array->is_complex ? "moduli" : "from", f->least, f->most);
    if (bad) fprintf(out, ", and %" PRId64 " NaN or infinite", bad);
    if (total > MOST_LOOKED_AT && !array->is_text) fprintf(out, ", in its first %d values", MOST_LOOKED_AT);
    if (array->annotation_count) fprintf(out, "; %" PRId64 " labelled annotations, ", array->annotation_count);
    cv_guess texts = {.word = ""};
    for (int i = 0; i < array->texts.count; i++) cv_guess_offer(&texts, array->texts.items[i]);
    if (array->texts.count) fprintf(out, "%d different: %.100s", array->texts.count, texts.choices);
    fputc('\n', out);
}

static bool look_at(const char *path, cv_request request, finding *f, int width, FILE *out, cv_error *err)
{
    int64_t bad = 0;
    cv_array *array = cv_array_open(path, &request, err);
    if (array)
        *f = (finding){path,
                       request.key,
                       array->format,
                       array->shape,
                       false,
                       array->is_complex,
                       array->is_text,
                       !array->is_complex,
                       array->annotation_count > 0,
                       array->texts.count,
                       INFINITY,
                       -INFINITY};
    f->is_read = array && measure(array, f, &bad, err);
    if (out && f->is_read) {
        fprintf(out, "%-*s  ", width, request.key ? request.key : f->format);
        print_contents(array, f, bad, out);
    }
    cv_array_close(array);
    return f->is_read;
}

static bool is_named(const finding *f, const char *const *words)
{
    const char *key = f->key ? f->key : "", *name = key + strlen(key);
    while (name > key && !strchr("/.", name[-1])) name--;
    for (; *words; words++)
        if (strlen(*words) > 2 ? strcasestr(name, *words) != NULL
                               : tolower((unsigned char)name[0]) == **words && !isalpha((unsigned char)name[1]))
            return true;
    return false;
}

static bool sounds_like_y(const finding *f)
{
    return is_named(
        f, (const char *[]){"y", "label", "class", "target", "mod", "truth", "clean", "output", "reference", NULL});
}

static bool sounds_like_a_group(const finding *f)
{
    return is_named(f, (const char *[]){"z", "snr", "group", "patient", "subject", NULL});
}

/* The axis of x that `other` has an entry for each index of, or -1. */
static int shared_axis(const finding *x, const finding *other)
{
    cv_shape own = cv_shape_squeezed(other->shape);
    bool counts_from_the_end = strncmp(x->format, "MAT", 3) == 0;
    for (int i = 0; other != x && other->is_read && own.rank && i < x->shape.rank; i++) {
        int axis = counts_from_the_end ? x->shape.rank - 1 - i : i;
        bool is_last = axis == x->shape.rank - 1;
        if (own.rank == 1
                ? own.dim[0] == x->shape.dim[axis]
                : (axis == 0 || is_last) && x->shape.dim[axis] == other->shape.dim[axis ? other->shape.rank - 1 : 0] &&
                      ((own.rank == 2 && x->shape.rank > 2) || sounds_like_y(other) || other->path != x->path))
            return axis;
    }
    return -1;
}

static bool holds_labels(const finding *f)
{
    return f->is_text || (f->is_whole && f->least >= 0 && f->most > f->least && f->most < MOST_CLASSES);
}

static bool is_label_map(const finding *x, const finding *f)
{
    const cv_shape *scene = &x->shape;
    return f->is_read && holds_labels(f) && f->shape.rank == 2 && f->most > 1 && scene->rank == 3 &&
           f->shape.dim[0] > USUAL_PATCH && f->shape.dim[1] > USUAL_PATCH &&
           (memcmp(f->shape.dim, scene->dim, 2 * sizeof(int64_t)) == 0 ||
            memcmp(f->shape.dim, scene->dim + 1, 2 * sizeof(int64_t)) == 0);
}

static void print_text(const char *text, FILE *out)
{
    bool is_plain = (isalpha((unsigned char)*text) || *text == '/') && strlen(text) > 0 && strpbrk(text, "/._");
    for (const char *c = text; *c; c++) is_plain = is_plain && (isalnum((unsigned char)*c) || strchr("/._-", *c));
    if (!is_plain) fputc('"', out);
    for (const char *c = text; *c; c++)
        fprintf(out, (unsigned char)*c < ' ' ? "\\x%02x" : strchr("\"\\", *c) ? "\\%c" : "%c", *c);
    if (!is_plain) fputc('"', out);
}

static void begin_source(const char *name, const finding *f, FILE *out)
{
    fprintf(out, "    %s: {files: ", name);
    print_text(f->path, out);
    if (f->key) fputs(", key: ", out);
    if (f->key) print_text(f->key, out);
}

static void print_x(const cv_node *source, const finding *x, const finding *y, int axis, FILE *out)
{
    static const char *const raw_keys[] = {"dtype", "offset"};
    int rank = x->shape.rank, pairs = -1;
    for (int i = 0; i < CV_COUNT(raw_keys); i++)
        if (cv_node_get(source, raw_keys[i]))
            fprintf(out, ", %s: %s", raw_keys[i], cv_node_get(source, raw_keys[i])->text);
    cv_shape raw = cv_cut_of(source).request.sample;
    for (int i = 0; i < raw.rank; i++)
        fprintf(out, "%s%" PRId64 "%s", i ? ", " : ", shape: [", raw.dim[i], i == raw.rank - 1 ? "]" : "");
    bool is_scene = y ? is_label_map(x, y) : cv_equal(x->format, "PolSARpro") || cv_equal(x->format, "ENVI");
    for (int i = 0; !is_scene && !x->is_complex && rank > 2 && i < rank; i++)
        if (x->shape.dim[i] == 2 && i != axis) pairs = i;
    if (pairs >= 0) fprintf(out, ", complex_axis: %d", pairs);
    if (is_scene)
        fprintf(out, ", patches: %d%s", USUAL_PATCH,
                y && y->shape.dim[1] != x->shape.dim[2] ? ", channel_axis: -1" : "");
    else if (!y && cv_shape_squeezed(x->shape).rank == 1 && (x->is_complex || cv_equal(x->format, "WAV")))
        fprintf(out, ", window: %d", (int)cv_max(1, cv_min(USUAL_WINDOW, cv_shape_count(x->shape) / 16)));
    else if (!y && cv_equal(x->format, "cfl"))
        fputs(", sample_axis: none", out);
    else if (axis)
        fprintf(out, ", sample_axis: %d", axis == rank - 1 ? -1 : axis);
    fputs("}\n", out);
}

static void print_y(const finding *x, const finding *y, int axis, cv_suggestion *suggestion, FILE *out)
{
    cv_shape own = cv_shape_squeezed(y->shape);
    bool is_map = is_label_map(x, y), has_labels = holds_labels(y) && (own.rank == 1 || is_map),
         from_one = has_labels && !y->is_text && (is_map || y->least == 1);
    begin_source("y", y, out);
    fprintf(out, "%s%s}\n", own.rank > 1 && axis && !is_map ? ", sample_axis: -1" : "",
            from_one ? ", label_offset: 1" : "");
    if (has_labels) suggestion->classes = y->is_text ? y->texts : (int64_t)y->most + !from_one;
    if (!has_labels && own.rank == 2 && y->is_whole && y->least == 0 && y->most == 1)
        suggestion->classes = own.dim[axis ? 0 : 1];
}

/* x is the largest array that does not sound like a target. */
static void suggest(const cv_node *source, const finding *all, int count, cv_suggestion *suggestion, FILE *out)
{
    const finding *x = NULL, *y = NULL, *group = NULL;
    double best = 0;
    for (const finding *f = all; f < all + count; f++) {
        double size = f->is_read && !f->is_text && f->shape.rank && f->path == all->path
                          ? (double)cv_shape_count(f->shape) * (f->is_complex ? 2 : 1) * (sounds_like_y(f) ? 0.1 : 1)
                          : 0;
        if (size > best) x = f;
        best = fmax(best, size);
    }
    if (!x) return;
    best = 0;
    for (const finding *f = all; f < all + count; f++) {
        bool is_vector = cv_shape_squeezed(f->shape).rank == 1, fits = shared_axis(x, f) >= 0 || is_label_map(x, f);
        if (fits && is_vector && sounds_like_a_group(f)) group = f;
        double score = fits && f != group ? 8 * (f->path != x->path) + 4 * sounds_like_y(f) +
                                                holds_labels(f) * (1 + is_vector) + 0.5 * is_vector
                                          : 0;
        if (score > best) y = f;
        best = fmax(best, score);
    }
    bool is_matlab = strncmp(x->format, "MAT", 3) == 0;
    int axis = y ? (int)cv_max(0, shared_axis(x, y)) : is_matlab && x->shape.rank > 2 ? x->shape.rank - 1 : 0;
    begin_source("x", x, out);
    print_x(source, x, y, axis, out);
    if (y) print_y(x, y, axis, suggestion, out);
    if (x->has_annotations) fputs("    y: annotations\n", out);
    if (x->has_annotations) suggestion->classes = x->texts;
    suggestion->has_y = y || x->has_annotations;
    if (!group || shared_axis(x, group) != axis) return;
    begin_source("group", group, out);
    fputs("}\n", out);
}

typedef struct {
    finding *all;
    int count;
    cv_arena arena;
} findings;

/* False if none of the file's arrays can be read. */
static bool look_through(findings *found, const char *path, cv_request request, FILE *out, cv_error *err)
{
    cv_names keys = {0};
    request.access = CV_READ_BRIEFLY;
    bool ok = request.key || cv_array_list(path, &request, &keys, err);
    int count = (int)cv_max(keys.count, 1), width = 4, readable = 0;
    for (int i = 0; i < keys.count; i++) width = (int)cv_max(width, cv_min(strlen(keys.items[i]), 60));
    for (int i = 0; ok && i < count; i++) {
        if (keys.count) request.key = cv_arena_format(&found->arena, err, "%s", keys.items[i]);
        finding *all = cv_arena_grow(&found->arena, found->all, found->count, sizeof *all, err);
        ok = all != NULL;
        if (ok) found->all = all;
        if (ok && look_at(path, request, &all[found->count], width, out, err)) {
            found->count++;
            readable++;
        } else if (out && count > 1) {
            fprintf(out, "%-*s  cannot be read: %s\n", width, request.key,
                    err->message + (strstr(err->message, path) == err->message ? strlen(path) + 2 : 0));
        }
    }
    cv_names_free(&keys);
    return ok && readable > 0;
}

bool cv_source_describe(const cv_node *source, const char *labels, FILE *out, cv_suggestion *suggestion, cv_error *err)
{
    findings found = {0};
    *suggestion = (cv_suggestion){0};
    bool ok = look_through(&found, cv_node_item(cv_node_get(source, "files"), 0)->path, cv_cut_of(source).request, out,
                           err) &&
              (!labels || look_through(&found, labels, (cv_request){0}, out, err));
    size_t size = 0;
    FILE *text = ok ? open_memstream(&suggestion->split, &size) : NULL;
    if (text) {
        suggest(source, found.all, found.count, suggestion, text);
        fclose(text);
    }
    if (!size) {
        free(suggestion->split);
        suggestion->split = NULL;
    }
    cv_arena_free(&found.arena);
    return ok;
}
