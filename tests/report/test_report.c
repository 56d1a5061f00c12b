/* The page that `report` writes. */
#include "support/lab.h"

/* A page's text without its markup, with a bar after each cell of a table, and a line for each row. */
static const char *text_of_tables(const char *page)
{
    char *text = scratch(strlen(page) + 1);
    char *end = text;
    for (const char *at = page; *at; at++) {
        if (*at != '<') {
            *end++ = *at;
            continue;
        }

        if (has_prefix(at, "</td>") || has_prefix(at, "</th>"))
            *end++ = '|';
        if (has_prefix(at, "<tr") || has_prefix(at, "</tr>"))
            *end++ = '\n';
        if (has_prefix(at, "</table>"))
            end = stpcpy(end, "(end)");
        at = strchr(at, '>');
        ck_assert_ptr_nonnull(at);
    }
    return text;
}

TEST(runs_are_overlaid_with_the_keys_that_differ)
{
    enum { RUNS = 2, EPOCHS = 3 };
    write_classifier();
    run("fit spec.yaml --out a trainer.max_epochs=%d", EPOCHS);
    run("fit spec.yaml --out b trainer.max_epochs=%d optimizer.lr=0.02", EPOCHS);

    outcome done = run("report a b");

    ck_assert_str_eq(done.out, "report.html\n");
    const char *page = read_file("report.html", NULL);
    const char *text = text_of_tables(page);
    assert_contains(text, "\noptimizer.lr|0.01|0.02|\n(end)");
    ck_assert_int_eq(count_occurrences(text, ": val_loss "), RUNS * EPOCHS);
    ck_assert_int_eq(count_occurrences(page, ", the best</title>"), RUNS);
    ck_assert_int_eq(count_occurrences(text, "|batch_norm|(4, 6, 6)|"), RUNS);

    /* It needs no network, and runs nothing. */
    assert_lacks(page, "http");
    assert_lacks(page, "<script");
}

/* The model is the identity, so it gives the first class to two samples of the three that have it. */
TEST(classes_are_counted_and_names_stay_text)
{
    write_reals("x.npy", "(4, 2)", 1, 0, 1, 0, 0, 1, 0, 1);
    write_file("y.csv", "name\n<b>\n<b>\n<b>\nz&\n");
    write_weight("w.safetensors", "0.weight", "F32", (cv_shape){2, {2, 2}}, (float[]){1, 0, 0, 1});
    write_file("spec.yaml", "name: <script>\n"
                            "data: {train: {x: x.npy, y: {files: y.csv, key: name}}}\n"
                            "model: {weights: w.safetensors, layers: [{type: linear, out_features: 2, bias: false}]}\n"
                            "loss: cross_entropy\n");
    run("fit spec.yaml --out '<i>'");

    run("report '<i>'");

    const char *page = read_file("<i>/report.html", NULL);
    const char *text = text_of_tables(page);
    assert_contains(text, "\nclass|labels|precision|recall|F1|\n");
    assert_contains(text, "\n&#60;b&#62;|3|100.0%|66.7%|80.0%|\n");
    assert_contains(text, "\nz&#38;|1|50.0%|100.0%|66.7%|\n");

    assert_lacks(page, "<script");
    assert_lacks(page, "<b>");
    assert_lacks(page, "<i>");
}

static void fit_two_images(void)
{
    float complex x[2 * 8 * 8];
    for (int k = 0; k < CV_COUNT(x); k++)
        x[k] = cexpf(I * (float)k);
    write_array("x.npy", "<c8", "(2, 1, 8, 8)", x);
    write_file("spec.yaml", "data: {train: {x: x.npy, y: input}}\n"
                            "model: {layers: [{type: conv2d, out_channels: 1, kernel_size: 1}]}\n"
                            "loss: mse\n");
    run("fit spec.yaml --out a");
}

TEST(each_image_is_pictured_as_input_output_and_target)
{
    const char *embedded_png = "src=\"data:image/png;base64,iVBORw0KGgo";
    fit_two_images();

    run("report a --output r.html");

    ck_assert_int_eq(count_occurrences(read_file("r.html", NULL), embedded_png), 2 * 4);
}

TEST(a_report_is_written_again_with_its_curves_when_the_data_is_lost)
{
    fit_two_images();
    run("report a --output r.html");
    ck_assert_int_eq(remove("x.npy"), 0);

    outcome done = run("report a --output r.html");

    assert_contains(done.err, "only the log of a");
    assert_contains(read_file("r.html", NULL), "<polyline");
}

TEST(a_report_needs_a_run_and_overwrites_no_other_kind_of_file)
{
    fit_two_images();

    assert_contains(refusal("report . --output r.html"), "not a run folder");
    assert_contains(refusal("report a --output spec.yaml"), "writes only .html");
    assert_contains(refusal("report a --output a/run.lock"), "is there already");
}
