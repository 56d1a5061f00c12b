/* What a report finds in a model's outputs. The models have no parameters, or untrained ones. */
#include "report/findings/findings.h"
#include "report/findings/outputs.h"
#include "run/setup/splits.h"
#include "study/json.h"
#include "support/lab.h"
#include "support/lone_rank.h"

enum { MOST_BYTES = 600000 };

/* The data of spec.yaml is the training split `sources`, in batches of 16. */
static json_t *examine(const char *sources, const char *layers, const char *rest)
{
    write_file("spec.yaml",
               text_of("data: {train: {%s}, batch_size: 16}\nmodel: {layers: [%s]}\n%s\n", sources, layers, rest));

    cv_error err = {0};
    cv_experiment *e = cv_experiment_load("spec.yaml", (cv_overrides){0}, &err);
    assert_ok(e, err);
    e->ranks = 1;
    assert_ok(cv_experiment_open_data(e, 1u << CV_TRAIN, &err), err);

    cv_rank rank = open_lone_rank();
    json_t *findings = json_object();
    assert_ok(cv_describe_outputs(findings, e, rank, CV_TRAIN, &err), err);
    close_lone_rank(rank);
    cv_experiment_free(e);
    return findings;
}

/* The first entry of the list `key` whose `field` starts so. */
static const json_t *find(const json_t *owner, const char *key, const char *field, const char *start)
{
    const json_t *list = json_object_get(owner, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (has_prefix(cv_text_at(json_array_get(list, i), field), start))
            return json_array_get(list, i);
    }
    ck_abort_msg("none of the %s has the %s '%s'", key, field, start);
    return NULL;
}

static const json_t *entry(const json_t *owner, const char *key, size_t index)
{
    const json_t *found = json_array_get(json_object_get(owner, key), index);
    ck_assert_msg(found, "the %s have no entry %zu", key, index);
    return found;
}

static int size_of(const json_t *owner, const char *key)
{
    return (int)json_array_size(json_object_get(owner, key));
}

static const json_t *section_of(const json_t *findings, const char *title)
{
    return find(findings, "sections", "title", title);
}

static const json_t *series_of(const json_t *section, const char *plot, const char *name)
{
    return find(find(section, "plots", "title", plot), "series", "name", name);
}

/* As x + i y. */
static double complex point_at(const json_t *series, int index)
{
    return json_number_value(entry(series, "x", index)) + I * json_number_value(entry(series, "y", index));
}

static double complex highest_point(const json_t *series)
{
    double complex highest = point_at(series, 0);
    for (int i = 1; i < size_of(series, "x"); i++) {
        if (cimag(point_at(series, i)) > cimag(highest))
            highest = point_at(series, i);
    }
    return highest;
}

/* The integral of a spectrum's density. */
static double power_of(const json_t *spectrum)
{
    double bin_width = creal(point_at(spectrum, 1) - point_at(spectrum, 0));
    double power = 0;
    for (int i = 0; i < size_of(spectrum, "x"); i++)
        power += bin_width * pow(10, cimag(point_at(spectrum, i)) / 10);
    return power;
}

static const char *caption_of(const json_t *findings, int picture)
{
    const json_t *row = entry(section_of(findings, "Images"), "rows", 0);
    return cv_text_at(json_array_get(row, picture), "caption");
}

static const char *cell_of(const json_t *section, int row, int column)
{
    return json_string_value(json_array_get(entry(section, "table", row), column));
}

static const char *page_of(const json_t *findings)
{
    FILE *out = fopen("page.html", "w");
    ck_assert_ptr_nonnull(out);
    cv_page_findings(out, findings);
    ck_assert_int_eq(fclose(out), 0);
    return read_file("page.html", NULL);
}

/* x.npy: two signals exp(2 pi i f n) of 1,024 samples. */
static void write_tones(double frequency)
{
    float complex x[2 * 1024];
    for (int n = 0; n < CV_COUNT(x); n++)
        x[n] = (float complex)cexp(2 * CV_PI * I * frequency * n);
    write_array("x.npy", "<c8", "(2, 1024)", x);
}

/* Signals */

TEST(a_complex_tone_peaks_at_its_frequency_with_its_power)
{
    write_tones(-0.125);

    json_t *findings = examine("x: x.npy, y: input", "1.1 * input", "loss: mse");

    const json_t *signals = section_of(findings, "Signals");
    const json_t *output = series_of(signals, "Power spectrum", "output");
    assert_near(creal(point_at(output, 0)), -0.5, 0);
    assert_near(creal(highest_point(output)), -0.125, 0);
    assert_near(power_of(output), 1.21, 1e-4);
    assert_near(power_of(series_of(signals, "Power spectrum", "target")), 1, 1e-4);
    assert_near(power_of(series_of(signals, "Power spectrum", "error")), 0.01, 1e-4);

    const json_t *constellation = series_of(signals, "Constellation", "output");
    for (int k = 0; k < size_of(constellation, "x"); k++)
        assert_near(cabs(point_at(constellation, k)), 1.1, 1e-5);
    json_decref(findings);
}

TEST(a_real_tone_has_all_its_power_on_one_side)
{
    write_drawn("x.npy", "<f4", "(2, 1024)");

    json_t *findings = examine("x: x.npy, y: input", "input * 0 + cos(pi / 2 * arange(1024))", "loss: mse");

    const json_t *output = series_of(section_of(findings, "Signals"), "Power spectrum", "output");
    assert_near(creal(point_at(output, 0)), 0, 0);
    assert_near(creal(highest_point(output)), 0.25, 0);
    assert_near(power_of(output), 0.5, 1e-4);
    json_decref(findings);
}

TEST(a_waveform_is_taken_around_the_peak)
{
    float x[1000] = {[700] = 3};
    write_array("x.npy", "<f4", "(1, 1000)", x);

    json_t *findings = examine("x: x.npy, y: input", "2 * input", "loss: mse");

    const json_t *signals = section_of(findings, "Signals");
    assert_near(highest_point(series_of(signals, "First waveform", "target")), 700 + 3 * I, 0);
    assert_near(highest_point(series_of(signals, "First waveform", "output")), 700 + 6 * I, 0);
    json_decref(findings);
}

static const struct {
    const char *name, *layers, *loss, *series;
    double power;
} comparisons[] = {
    {"si_snr frees the gain", "5j * input", "{type: si_snr, target: input}", "output", 1},
    {"an expression is what is judged", "2 * input", "{type: mse, output: 3 * output, target: input}", "output", 36},
    {"fixed steps give the input", "loud = 3 * input, {type: parameter, shape: [], name: gain}, gain * loud",
     "{type: mse, target: input}", "input", 9},
};

TEST_NAMED_CASES(the_spec_decides_what_is_compared, comparisons)
{
    write_tones(0.125);

    json_t *findings = examine("x: x.npy", given.layers, text_of("loss: %s", given.loss));

    assert_near(power_of(series_of(section_of(findings, "Signals"), "Power spectrum", given.series)), given.power,
                1e-3);
    json_decref(findings);
}

/* The model says the second class if the mean is positive, which is wrong for the first sample. */
TEST(the_example_of_a_class_is_one_that_is_recognised)
{
    const float complex levels[] = {1 + I, -2 + I, 3 + I};
    float complex x[3 * 32];
    for (int k = 0; k < CV_COUNT(x); k++)
        x[k] = levels[k / 32];
    write_array("x.npy", "<c8", "(3, 32)", x);
    write_reals("y.npy", "(3,)", 0, 0, 1);

    json_t *findings = examine("x: x.npy, y: y.npy", "m = real(mean(input)), 'stack(-m, m)'", "loss: cross_entropy");

    const json_t *examples = section_of(findings, "An example of each class");
    ck_assert_int_eq(size_of(examples, "plots"), 2);
    assert_near(point_at(entry(entry(examples, "plots", 0), "series", 0), 0), levels[1], 0);
    assert_near(point_at(entry(entry(examples, "plots", 1), "series", 0), 0), levels[2], 0);
    json_decref(findings);
}

TEST(a_link_that_draws_its_own_messages_shows_what_it_sends)
{
    write_drawn("x.npy", "<f4", "(64, 1)");
    const char *layers = "'message = randint(2, [])', sent = 1j * (2 * message - 1), 'stack(-imag(sent), imag(sent))'";

    json_t *findings = examine("x: x.npy", layers, "loss: {type: cross_entropy, target: message}");

    const json_t *examples = section_of(findings, "An example of each class");
    assert_near(point_at(entry(entry(examples, "plots", 0), "series", 0), 0), -I, 0);
    assert_near(point_at(entry(entry(examples, "plots", 1), "series", 0), 0), I, 0);
    ck_assert_int_eq(size_of(findings, "class_numbers"), 2);
    json_decref(findings);
}

/* Regression */

TEST(the_identity_lies_on_the_diagonal_for_more_samples_than_a_batch)
{
    write_drawn("x.npy", "<c8", "(100, 2)");

    json_t *findings = examine("x: x.npy, y: input", "1 * input", "loss: mse");

    const json_t *section = section_of(findings, "Predicted against true");
    const json_t *parts = series_of(section, "Value 1, R\u00b2 = 1", "imaginary part");
    ck_assert_int_eq(size_of(parts, "x"), 100);
    for (int k = 0; k < 100; k++)
        assert_near(cimag(point_at(parts, k)), creal(point_at(parts, k)), 0);
    json_decref(findings);
}

/* The targets vary by 1 + 0 + 1 about their mean, and the one error is 1. */
TEST(r_squared_is_the_share_of_the_variation_that_is_explained)
{
    write_reals("x.npy", "(3, 1)", 11, 12, 14);
    write_reals("y.npy", "(3, 1)", 11, 12, 13);

    json_t *findings = examine("x: x.npy, y: y.npy", "1 * input", "loss: mse");

    const json_t *plot = entry(section_of(findings, "Predicted against true"), "plots", 0);
    ck_assert_str_eq(cv_text_at(plot, "title"), "All values, R\u00b2 = 0.5");
    assert_near(point_at(entry(plot, "series", 0), 2), 13 + 14 * I, 0);
    json_decref(findings);
}

/* Groups */

TEST(accuracy_by_group_is_that_of_eval_in_the_order_of_the_numbers)
{
    enum { SAMPLES = 90 };
    const float ratios[] = {10, -4, 2};
    const int rising[] = {-4, 2, 10};
    float groups[SAMPLES];
    float labels[SAMPLES];
    for (int k = 0; k < SAMPLES; k++) {
        groups[k] = ratios[k % CV_COUNT(ratios)];
        labels[k] = (float)(k % 7 == 0 ? -100 : draw_between(0, 2));
    }
    write_drawn("x.npy", "<f4", "(90, 3)");
    write_array("y.npy", "<f4", "(90,)", labels);
    write_array("snr.npy", "<f4", "(90,)", groups);

    json_t *findings =
        examine("x: x.npy, y: y.npy, group: snr.npy", "1 * input", "loss: cross_entropy\nmetrics: [accuracy]");

    const char *evaluation = run("eval spec.yaml --split train --json").out;
    const json_t *curve = entry(entry(section_of(findings, "Accuracy by group"), "plots", 0), "series", 0);
    for (int k = 0; k < CV_COUNT(rising); k++) {
        double accuracy = number_field(evaluation, text_of("groups.%d.accuracy", rising[k]));
        assert_near(point_at(curve, k), rising[k] + 100 * accuracy * I, 1e-4);
    }
    json_decref(findings);
}

TEST(named_groups_get_a_table_of_their_nmse_and_stay_text)
{
    write_reals("x.npy", "(3, 1)", 11, 2, 1);
    write_reals("y.npy", "(3, 1)", 10, 1, 0);
    write_file("groups.csv", "name\n<b>\nm\nz\n");

    json_t *findings = examine("x: x.npy, y: y.npy, group: {files: groups.csv, key: name}", "1 * input", "loss: mse");

    const json_t *section = section_of(findings, "Error by group");
    ck_assert_str_eq(cell_of(section, 1, 0), "<b>");
    ck_assert_str_eq(cell_of(section, 1, 2), "-20.00");
    ck_assert_str_eq(cell_of(section, 2, 2), "0.00");
    ck_assert_str_eq(cell_of(section, 3, 2), "undefined");
    assert_lacks(page_of(findings), "<b>");
    json_decref(findings);
}

/* Each sample is a group, and the error of 1 matters most to the least target. */
TEST(of_thousands_of_groups_only_the_worst_are_listed)
{
    write_counting("x.npy", "(3000, 1)", 1);
    write_counting("groups.npy", "(3000,)", 1);

    json_t *findings = examine("x: x.npy, y: input, group: groups.npy", "input + 1", "loss: mse");

    const json_t *section = section_of(findings, "Error by group");
    ck_assert_int_eq(size_of(section, "table"), 1 + 10);
    ck_assert_str_eq(cell_of(section, 1, 0), "1");
    ck_assert_str_eq(cell_of(section, 10, 0), "10");
    assert_near(point_at(entry(entry(section, "plots", 0), "series", 0), 199), 3000 - 20 * log10(3000) * I, 1e-3);
    json_decref(findings);
}

/* Images */

TEST(the_error_of_an_image_states_its_scale)
{
    write_counting("x.npy", "(1, 8, 8)", 1);

    json_t *findings = examine("x: x.npy, y: input", "1.25 * input", "loss: mse");

    ck_assert_str_eq(caption_of(findings, 2), "target, 0 to 64");
    ck_assert_str_eq(caption_of(findings, 3), "error, 0 to 16");
    json_decref(findings);
}

/* The scores are equal, so every pixel gets the first class. */
TEST(a_segmentation_shows_where_it_is_wrong_among_the_labels_that_count)
{
    float labels[64] = {1, 1, 1};
    for (int k = 40; k < CV_COUNT(labels); k++)
        labels[k] = -100;
    write_array("x.npy", "<f4", "(1, 2, 8, 8)", (float[128]){0});
    write_array("y.npy", "<f4", "(1, 8, 8)", labels);

    json_t *findings = examine("x: x.npy, y: y.npy", "1 * input", "loss: cross_entropy");

    ck_assert_str_eq(caption_of(findings, 3), "wrong: 7.5%");
    json_decref(findings);
}

TEST(a_binary_mask_is_an_image_too)
{
    write_counting("x.npy", "(1, 1, 8, 8)", 1);
    write_array("y.npy", "<f4", "(1, 1, 8, 8)", (float[64]){0});

    json_t *findings = examine("x: x.npy, y: y.npy", "input - 48.5", "loss: bce_with_logits");

    ck_assert_str_eq(caption_of(findings, 3), "wrong: 25.0%");
    json_decref(findings);
}

TEST(images_of_noise_keep_the_page_small)
{
    write_drawn("x.npy", "<c8", "(3, 256, 256)");

    json_t *findings = examine("x: x.npy, y: input", "conj(input)", "loss: mse");

    ck_assert_int_ge(size_of(section_of(findings, "Images"), "rows"), 2);
    ck_assert_uint_lt(strlen(page_of(findings)), MOST_BYTES);
    json_decref(findings);
}

/* Generators */

static const char critic_loss[] = "loss: {type: bce_with_logits, output: real(mean(output)), target: 1}";

TEST(generated_points_are_shown_beside_those_of_the_data)
{
    write_reals("x.npy", "(2, 2)", 1, 2, 3, 4);

    json_t *findings = examine("x: x.npy", "'0 * randn([2], dtype=real) + 7'", critic_loss);

    const json_t *section = section_of(findings, "Generated samples beside the data");
    assert_near(point_at(series_of(section, "Samples", "data"), 1), 3 + 4 * I, 0);
    assert_near(point_at(series_of(section, "Samples", "generated"), 1), 7 + 7 * I, 0);
    assert_near(cimag(highest_point(series_of(section, "Histogram", "data"))), 25, 0);
    json_decref(findings);
}

TEST(generated_signals_are_compared_with_the_data_by_their_spectra)
{
    write_tones(0.125);

    json_t *findings = examine("x: x.npy", "'0 * randn([1024]) + 2'", critic_loss);

    const json_t *section = section_of(findings, "Generated samples beside the data");
    assert_near(creal(highest_point(series_of(section, "Power spectrum", "data"))), 0.125, 0);
    assert_near(creal(highest_point(series_of(section, "Power spectrum", "generated"))), 0, 0);
    json_decref(findings);
}

TEST(generated_images_fill_a_gallery_from_several_batches)
{
    write_drawn("x.npy", "<f4", "(60, 8, 8)");

    json_t *findings = examine("x: x.npy", "'randn([8, 8], dtype=real)'", critic_loss);

    ck_assert_int_eq(size_of(section_of(findings, "Generated samples"), "gallery"), 48);
    ck_assert_int_eq(size_of(section_of(findings, "Samples of the data"), "gallery"), 12);
    json_decref(findings);
}

/* Odd values */

static const struct {
    const char *name, *type, *shape, *layers;
} oddities[] = {
    {"a signal of zeros", "<c8", "(2, 32)", "0 * input"},
    {"a signal of NaN", "<c8", "(2, 40)", "input * 0 / (input * 0)"},
    {"a signal near overflow", "<f4", "(2, 64)", "1e38 * sign(input)"},
    {"an infinite image", "<f4", "(2, 8, 8)", "1 / (0 * input)"},
    {"one infinite number", "<f4", "(1, 1)", "1 / (0 * input)"},
    {"one number", "<f4", "(1,)", "0 * input"},
    {"a generator of NaN", "<f4", "(2, 3)", "'log(-1 - abs(randn([3], dtype=real)))'"},
};

TEST_NAMED_CASES(odd_values_leave_every_coordinate_finite, oddities)
{
    write_drawn("x.npy", given.type, given.shape);
    bool is_generator = strstr(given.layers, "randn") != NULL;

    json_t *findings = examine("x: x.npy, y: input", given.layers, is_generator ? critic_loss : "loss: mse");

    ck_assert_int_eq(size_of(findings, "sections"), 1);

    /* A number follows one of these, and none is a digit of base64, which may spell anything. */
    const char *page = page_of(findings);
    for (const char *before = " ,-\">"; *before; before++) {
        assert_lacks(page, text_of("%cnan", *before));
        assert_lacks(page, text_of("%cinf", *before));
    }
    json_decref(findings);
}
