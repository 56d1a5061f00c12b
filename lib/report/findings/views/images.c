/* A row of pictures for each of the first samples. */
#include "report/findings/sections.h"
#include "report/findings/views/pictures.h"
#include "report/findings/views/views.h"
#include "study/json.h"

#include <math.h>
#include <stdlib.h>

enum { LARGEST_SIDE = 256, MOST_PICTURES = 5 };

/* In bytes of base64. Noise hardly compresses, so a row of it is drawn smaller, and fewer rows fit. */
enum { LARGEST_ROW = 240000, ALL_ROWS = 480000 };

typedef struct {
    struct {
        const char *name;
        cv_short_text caption;
        cv_picture picture;
    } items[MOST_PICTURES];
    int count;
    float *mistakes; /* the pixels of that picture, if the row has it */
} picture_row;

/* Returns its caption, which starts as its name. */
static cv_short_text *add_picture(picture_row *row, const char *name, cv_picture picture)
{
    int index = row->count++;
    row->items[index].name = name;
    row->items[index].picture = picture;

    cv_short_text *caption = &row->items[index].caption;
    snprintf(caption->text, sizeof caption->text, "%s", name);
    return caption;
}

static void add_input(picture_row *row, cv_values input)
{
    /* A few peaks, as k-space has, would otherwise leave the rest black. */
    const double headroom = 8;

    if (cv_values_form(input) != CV_FORM_IMAGE)
        return;
    double white = cv_picture_white_level(input, headroom);
    add_picture(row, "input", (cv_picture){.image = input, .paint = CV_PAINT_PHASE, .white = white});
}

static void add_values(picture_row *row, const cv_shown_sample *sample)
{
    cv_values output = sample->of[CV_ROLE_OUTPUT];
    cv_values target = sample->of[CV_ROLE_TARGET];
    cv_values error = sample->of[CV_ROLE_ERROR];

    /* A loss may judge an image by its k-space, say. */
    if (cv_values_form(sample->of[CV_ROLE_MODEL_OUTPUT]) == CV_FORM_IMAGE)
        add_picture(row, "the model's own output", cv_picture_by_itself(sample->of[CV_ROLE_MODEL_OUTPUT]));

    double white = cv_picture_white_level(target.floats ? target : output, INFINITY);
    add_picture(row, "output", (cv_picture){.image = output, .paint = CV_PAINT_PHASE, .white = white});
    if (!target.floats)
        return;

    cv_picture picture = {.image = target, .paint = CV_PAINT_PHASE, .white = white};
    cv_short_text *caption = add_picture(row, "target", picture);
    snprintf(caption->text, sizeof caption->text, "target, 0 to %.3g", picture.white);

    picture = (cv_picture){.image = error, .paint = CV_PAINT_HEAT, .white = cv_picture_white_level(error, INFINITY)};
    caption = add_picture(row, "error", picture);
    snprintf(caption->text, sizeof caption->text, "error, 0 to %.3g", picture.white);
}

static bool add_classes(picture_row *row, const cv_shown_sample *sample, const cv_shown *shown, cv_error *err)
{
    /* Brightnesses. A pixel whose label does not count stays black. */
    const float right = 0.25f;
    const float wrong = 1;

    cv_values classes = sample->of[CV_ROLE_CLASSES];
    cv_values labels = sample->of[CV_ROLE_LABELS];
    add_picture(row, "classes", (cv_picture){.image = classes, .paint = CV_PAINT_CLASS});
    add_picture(row, "labels", (cv_picture){.image = labels, .paint = CV_PAINT_CLASS});

    row->mistakes = cv_alloc(cv_picture_pixels(labels), sizeof(float), err);
    if (!row->mistakes)
        return false;

    int64_t counted = 0;
    int64_t mistaken = 0;
    for (int64_t i = 0; i < cv_picture_pixels(labels); i++) {
        if (!cv_shown_counts_label(shown, labels.floats[i]))
            continue;

        bool is_wrong = classes.floats[i] != labels.floats[i];
        row->mistakes[i] = is_wrong ? wrong : right;
        counted++;
        mistaken += is_wrong;
    }

    cv_picture picture = {.image = labels, .paint = CV_PAINT_GREY, .white = 1};
    picture.image.floats = row->mistakes;
    cv_short_text *caption = add_picture(row, "wrong", picture);
    snprintf(caption->text, sizeof caption->text, "wrong: %.1f%%", 100 * (double)mistaken / (double)cv_max(1, counted));
    return true;
}

static size_t count_bytes(const json_t *pictures)
{
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(pictures); i++)
        bytes += strlen(cv_text_at(json_array_get(pictures, i), "png"));
    return bytes;
}

static json_t *encode_row(const picture_row *row, int64_t largest_side, cv_error *err)
{
    json_t *pictures = json_array();
    for (int i = 0; i < row->count; i++) {
        json_t *png = cv_picture_encode(&row->items[i].picture, largest_side, err);
        if (!png) {
            json_decref(pictures);
            return NULL;
        }

        const char *caption = row->items[i].caption.text;
        json_array_append_new(pictures,
                              json_pack("{s:s, s:s, s:o}", "name", row->items[i].name, "caption", caption, "png", png));
    }
    return pictures;
}

static json_t *encode_row_to_fit(const picture_row *row, cv_error *err)
{
    int64_t side = LARGEST_SIDE;
    json_t *pictures = encode_row(row, side, err);
    while (count_bytes(pictures) > LARGEST_ROW) {
        json_decref(pictures);
        side = side * 3 / 4;
        pictures = encode_row(row, side, err);
    }
    return pictures;
}

static json_t *picture_sample(const cv_shown_sample *sample, const cv_shown *shown, cv_error *err)
{
    picture_row row = {0};
    add_input(&row, sample->of[CV_ROLE_INPUT]);
    if (sample->of[CV_ROLE_OUTPUT].floats)
        add_values(&row, sample);
    else if (!add_classes(&row, sample, shown, err))
        return NULL;

    json_t *pictures = encode_row_to_fit(&row, err);
    free(row.mistakes);
    return pictures;
}

static void explain(json_t *section, const cv_shown_sample *sample, const cv_shown *shown)
{
    cv_values input = sample->of[CV_ROLE_INPUT];
    bool shows_input = cv_values_form(input) == CV_FORM_IMAGE;
    cv_shown_explain(shown, section, shows_input);

    cv_section_note(section, "Each picture is of the first channel.");
    if (shown->classes > 0)
        cv_section_note(section, "The last is white where the class is wrong, grey where it is right, and black where "
                                 "the label does not count.");
    else
        cv_section_note(section, "Brightness is the modulus.");
    if (sample->of[CV_ROLE_TARGET].floats)
        cv_section_note(section, "An output has the scale of its target. The error is |output - target|, from black "
                                 "through red and yellow to white, on a scale of its own.");

    bool shows_phase = (shows_input && input.is_complex) || sample->of[CV_ROLE_OUTPUT].is_complex;
    json_object_set_new(section, "shows_phase", json_boolean(shows_phase));
    if (!shows_phase)
        cv_section_note(section, "Negative values are cyan.");
}

bool cv_view_images(json_t *findings, const cv_kept_samples *kept, const cv_shown *shown, cv_error *err)
{
    json_t *section = cv_section_add(findings, "Images");
    explain(section, &kept->items[0], shown);

    /* Two rows side by side would show a large image at less than its size. */
    cv_values first = kept->items[0].of[shown->classes > 0 ? CV_ROLE_CLASSES : CV_ROLE_OUTPUT];
    json_object_set_new(section, "is_large", json_boolean(cv_values_length(first) > LARGEST_SIDE / 2));

    size_t bytes = 0;
    for (int i = 0; i < kept->count; i++) {
        if (cv_sample_form(&kept->items[i]) != CV_FORM_IMAGE)
            continue;
        json_t *pictures = picture_sample(&kept->items[i], shown, err);
        if (!pictures)
            return false;

        bytes += count_bytes(pictures);
        if (bytes <= ALL_ROWS)
            json_array_append(cv_section_list(section, "rows"), pictures);
        json_decref(pictures);
    }
    return true;
}
