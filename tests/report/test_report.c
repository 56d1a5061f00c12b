/* The report, and the first spec from `init`. */
#include "support/lab.h"

static int count_of(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(runs_are_overlaid_with_the_keys_that_differ)
{
    write_classifier();
    run("fit spec.yaml --out a trainer.max_epochs=3");
    run("fit spec.yaml --out b trainer.max_epochs=3 optimizer.lr=0.02");
    ck_assert_str_eq(run("report a b").out, "report.html\n");
    const char *page = read_file("report.html", NULL);
    assert_contains(page, "<tr><th>optimizer.lr</th><td>0.01</td><td>0.02</td></tr></table>");
    ck_assert_int_eq(count_of(page, ": val_loss "), 6);
    ck_assert_int_eq(count_of(page, ", the best</title>"), 2);
    ck_assert_int_eq(count_of(page, "<td class=\"text\">batch_norm</td><td class=\"text\">(4, 6, 6)</td>"), 2);
    ck_assert(!strstr(page, "http") && !strstr(page, "<script"));
}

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
    assert_contains(page, "<tr><th>&#60;b&#62;</th><td>3</td><td>100.0%</td><td>66.7%</td><td>80.0%</td></tr>");
    assert_contains(page, "<tr><th>z&#38;</th><td>1</td><td>50.0%</td><td>100.0%</td><td>66.7%</td></tr>");
    ck_assert(!strstr(page, "<script") && !strstr(page, "<b>") && !strstr(page, "<i>"));
}

TEST(image_outputs_are_pictured_and_lost_data_leaves_the_curves)
{
    float complex x[2 * 8 * 8];
    for (int k = 0; k < CV_COUNT(x); k++)
        x[k] = cexpf(I * (float)k);
    write_npy("x.npy", "<c8", "(2, 1, 8, 8)", x, sizeof x);
    write_file("spec.yaml", "data: {train: {x: x.npy, y: input}}\n"
                            "model: {layers: [{type: conv2d, out_channels: 1, kernel_size: 1}]}\n"
                            "loss: mse\n");
    run("fit spec.yaml --out a");
    run("report a --output r.html");
    ck_assert_int_eq(count_of(read_file("r.html", NULL), "src=\"data:image/png;base64,iVBORw0KGgo"), 6);
    ck_assert_int_eq(remove("x.npy"), 0);
    assert_contains(run("report a --output r.html").err, "only the log of a");
    assert_contains(read_file("r.html", NULL), "<polyline");
    assert_contains(refusal("report . --output r.html"), "not a run folder");
    assert_contains(refusal("report a --output spec.yaml"), "is there already");
}

static const struct {
    const char *x_type, *x_shape, *y_type, *y_shape, *loss;
} first_specs[] = {
    {"<c8", "(20, 64)", "|u1", "(20,)", "cross_entropy"},
    {"<f4", "(20, 32, 2)", "|u1", "(20, 1)", "cross_entropy"},
    {"<c8", "(20, 3, 5, 4)", "|u1", "(20,)", "cross_entropy"},
    {"<f4", "(20, 3)", "<f4", "(20,)", "mse"},
    {"<c8", "(20, 8, 8)", "<c8", "(20, 8, 8)", "mse"},
    {"<c8", "(20, 8, 8)", "<f4", "(20, 3)", "mse"},
    {"<c8", "(20, 1, 4, 4, 4)", NULL, NULL, "mse"},
};

static void write_random(const char *path, const char *type, const char *shape)
{
    size_t bytes = type[2] - '0';
    for (char *at = (char *)shape; at[1] && at[1] != ')';)
        bytes *= strtol(at + 1, &at, 10);
    float *numbers = scratch(bytes);
    for (size_t k = 0; k < bytes / sizeof(float); k++)
        numbers[k] = (float)draw_normal();
    for (size_t k = 0; type[1] == 'u' && k < bytes; k++)
        ((unsigned char *)numbers)[k] = 1 + k % 3;
    write_npy(path, type, shape, numbers, bytes);
}

TEST_EACH(a_first_spec_trains_as_it_is, CV_COUNT(first_specs))
{
    write_random("x y.npy", first_specs[i].x_type, first_specs[i].x_shape);
    if (first_specs[i].y_type)
        write_random("y.npy", first_specs[i].y_type, first_specs[i].y_shape);
    run("init 'x y.npy' %s --output spec.yaml", first_specs[i].y_type ? "--y y.npy" : "");
    assert_contains(read_file("spec.yaml", NULL), text_of("\nloss: %s\n", first_specs[i].loss));
    run("fit spec.yaml --out a");
    ck_assert_double_lt(logged("a", 10, "train_loss"), logged("a", 1, "train_loss"));
    assert_contains(run("predict a/best.safetensors --input 'x y.npy' --output out.npy").out, ": 20 samples");
    assert_contains(refusal("init 'x y.npy' --output spec.yaml"), "is there already");
}
