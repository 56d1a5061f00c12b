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
    assert_contains(text, "\n|optimizer.lr|runs|val_loss|");
    ck_assert_int_eq(count_occurrences(text, ": val_loss "), RUNS * EPOCHS);
    ck_assert_int_eq(count_occurrences(page, ", the best</title>"), RUNS);

    /* What they share is there once. */
    ck_assert_int_eq(count_occurrences(text, "|batch_norm|(4, 6, 6)|"), 1);
    ck_assert_int_eq(count_occurrences(text, "\ndata.batch_size|16|"), 1);

    /* It needs no network, and runs nothing. */
    assert_lacks(page, "http");
    assert_lacks(page, "<script");
}

/* The table in one of its forms to copy, still escaped as HTML. */
static const char *copied(const char *page, const char *form)
{
    const char *opening = text_of("Copy as %s</summary><pre>", form);
    assert_contains(page, opening);
    const char *start = strstr(page, opening) + strlen(opening);
    return text_of("%.*s", (int)strcspn(start, "<"), start);
}

/* A finished run of two epochs, whose second has this accuracy. */
static void write_run(const char *folder, const char *spec, double accuracy)
{
    make_folder(folder);
    write_file(text_of("%s/config.yaml", folder), text_of("checkpoint: {monitor: val_accuracy, mode: max}\n%s", spec));
    write_file(text_of("%s/summary.json", folder), "{\"status\": \"completed\"}");
    write_file(text_of("%s/metrics.csv", folder),
               text_of("epoch,train_accuracy,val_accuracy\n1,0.1,0.1\n2,0.5,%g\n", accuracy));
}

TEST(the_table_pools_seeds_puts_the_best_first_and_can_be_copied_in_three_forms)
{
    write_run("runs/1", "loss: a_b%\nseed: 0\ntrainer: {ranks: 1}", 0.5);
    write_run("runs/2", "loss: a_b%\nseed: 1\ntrainer: {ranks: 2}", 0.7);
    write_run("runs/3", "loss: =c|d\nseed: 0\ntrainer: {ranks: 1}", 0.8);

    run("report runs --no-eval");

    const char *page = read_file("runs/report.html", NULL);
    ck_assert_str_eq(copied(page, "CSV"), "loss,runs,mean_val_accuracy,deviation_val_accuracy\n"
                                          "&#39;=c|d,1,0.8,\n"
                                          "a_b%,2,0.6,0.141421356237\n");
    ck_assert_str_eq(copied(page, "Markdown"), "| loss | runs | val_accuracy |\n"
                                               "| --- | ---: | ---: |\n"
                                               "| =c\\|d | 1 | 0.8000 |\n"
                                               "| a_b% | 2 | 0.6000 ± 0.1414 |\n");
    assert_contains(copied(page, "LaTeX"), "\na\\_b\\% &#38; 2 &#38; 0.6000 $\\pm$ 0.1414 \\\\\n");
    assert_contains(page, "<title>loss=a_b%: 0.6</title>");
}

TEST(of_many_settings_only_the_best_few_have_a_band)
{
    enum { SETTINGS = 25, CHARTS = 2, COLOURED = 6 };
    for (int k = 0; k < 2 * SETTINGS; k++)
        write_run(text_of("runs/%d", k), text_of("width: %d\nseed: %d", k / 2, k % 2), 0.2 + 0.01 * k);

    run("report runs --no-eval");

    const char *page = read_file("runs/report.html", NULL);
    ck_assert_int_eq(count_occurrences(page, "<polygon"), CHARTS * COLOURED);
    ck_assert_int_eq(count_occurrences(page, "class=\"other\""), CHARTS * (SETTINGS - COLOURED));
    assert_contains(page, "<title>width=24: val_accuracy 0.685 in epoch 2</title>");
}

TEST(specs_that_differ_in_many_keys_are_told_apart_by_their_names)
{
    write_run("a", "name: small\nsizes: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1}", 0.5);
    write_run("b", "name: large\nsizes: {a: 2, b: 2, c: 2, d: 2, e: 2, f: 2, g: 2}", 0.6);

    run("report a b --no-eval");

    const char *page = read_file("report.html", NULL);
    ck_assert(has_prefix(copied(page, "Markdown"), "| name | runs |"));
    assert_contains(text_of_tables(page), "\nsizes.g|2|1|");
}

TEST(a_report_measures_the_test_split_of_plain_runs)
{
    write_classifier();
    const char *test = "'data.test={from: train, fraction: 0.3}'";
    run("fit spec.yaml --out a %s", test);
    run("fit spec.yaml --out b %s optimizer.lr=1e-9", test);

    run("report a b");

    const char *csv = copied(read_file("report.html", NULL), "CSV");
    double loss = number_field(run("eval a/best.safetensors --split test --json").out, "loss");
    assert_contains(csv, "runs,mean_test_loss,");
    assert_contains(csv, text_of("\n0.01,1,%.7s", text_of("%.9g", loss)));
}

TEST(a_report_on_an_unfinished_sweep_gives_each_cause)
{
    write_classifier();
    expect(1, "sweep spec.yaml optimizer=sgd optimizer.lr=1e38,0.1 trainer.max_epochs=3 --out s --index 0");

    run("report s");

    const char *page = read_file("s/report.html", NULL);
    assert_contains(page, "<li>failed: step ");
    assert_contains(page, "<li>pending<br><span class=\"note\">optimizer.lr=0.1<");
    assert_contains(copied(page, "Markdown"), "| 1e38 | 0 of 1 |");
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

TEST(the_pictures_that_two_settings_share_are_shown_once)
{
    enum { SAMPLES = 2, OWN = 2, SHARED = 2 };
    fit_two_images();
    run("fit spec.yaml --out b optimizer.lr=0.5");

    run("report a b");

    ck_assert_int_eq(count_occurrences(read_file("report.html", NULL), "<img "), SAMPLES * (2 * OWN + SHARED));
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

    assert_contains(refusal("report a/tensorboard --output r.html"), "not a run folder");
    assert_contains(refusal("report a --output spec.yaml"), "writes only .html");
    assert_contains(refusal("report a --output a/run.lock"), "is there already");
}
