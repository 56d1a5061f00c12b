/* cvtrain inspect --stats */
#include "support/lab.h"
#include "support/specs.h"

/* What follows the type in a layer's row, with single spaces. */
static const char *row_of(const char *table, const char *layer)
{
    const char *start = strstr(table, text_of("\n%s ", layer));
    ck_assert_msg(start, "there is no row for %s in: %s", layer, table);
    char *line = (char *)text_of("%.*s", (int)strcspn(start + 1, "\n"), start + 1);

    strtok(line, " ");
    strtok(NULL, " ");
    const char *cells = strtok(NULL, " ");
    for (const char *cell = strtok(NULL, " "); cell; cell = strtok(NULL, " "))
        cells = text_of("%s %s", cells, cell);
    return cells;
}

/* With w = 2, the layer `w` gives 6 + 8i and 0. */
static void write_scaling_then(const char *layers, const char *rest)
{
    write_complexes("x.npy", "(2, 1)", 3 + 4 * I, 0);
    write_complexes("y.npy", "(2, 1)", 0, 0);
    write_weight("w.safetensors", "w.weight", "C64", (cv_shape){2, {1, 1}}, &(float complex){2});
    write_regression(text_of("{type: linear, out_features: 1, bias: false, name: w}, %s", layers), rest);
    replace_in_file("spec.yaml", "model: {", "model: {weights: w.safetensors, ");
}

/* The loss is |3 w (3 + 4i)|^2 / 2 = 112.5 |w|^2, whose gradient is 225 w. */
TEST(a_spec_has_the_numbers_of_its_starting_weights)
{
    write_scaling_then("tripled = 3 * _", "");

    const char *table = run("inspect spec.yaml --stats").out;

    ck_assert_str_eq(row_of(table, "w"), "7.071 50.0% 450");
    ck_assert_str_eq(row_of(table, "tripled"), "21.21 50.0%");
    assert_contains(table, "loss 450;");
    ck_assert(!cv_file_exists("runs"));
}

/* The step takes w from 2 to 1.1. */
TEST(a_checkpoint_has_those_of_its_own_on_data_that_has_moved)
{
    write_scaling_then("tripled = 3 * _", "optimizer: {type: sgd, lr: 0.002}");
    run("fit spec.yaml --out a");
    shell("mv x.npy moved.npy");

    const char *table = run("inspect a/last.safetensors --stats data.train.x.files=moved.npy").out;

    ck_assert_str_eq(row_of(table, "w"), "3.889 50.0% 247.5");
}

TEST(an_output_that_is_not_finite_is_named_and_a_huge_one_is_not)
{
    write_scaling_then("huge = 1e30 * _, burst = 1e30 * _, later = _ + 1", "");

    const char *table = run("inspect spec.yaml --stats").out;

    ck_assert_str_eq(row_of(table, "huge"), "7.071e+30 50.0%");
    ck_assert_str_eq(row_of(table, "w"), "7.071 50.0% not finite");
    assert_contains(table, "the first output that is not finite is that of layer burst");
}

TEST(each_phase_has_a_table_with_the_gradients_of_its_own_loss)
{
    write_scaling_then("tripled = 3 * _", "");
    replace_in_file("spec.yaml", "loss: mse", "phases: [{name: a, loss: mse}, {name: b, loss: abs(w) ** 2}]");

    const char *tables = run("inspect spec.yaml --stats").out;

    ck_assert_str_eq(row_of(strstr(tables, "phase a"), "w"), "7.071 50.0% 450");
    ck_assert_str_eq(row_of(strstr(tables, "phase b"), "w"), "7.071 50.0% 50");
}

TEST(loops_shared_networks_and_frozen_layers_add_up_to_the_gradient_of_the_first_step)
{
    write_drawn("x.npy", "<c8", "(6, 4, 3)");
    write_file("spec.yaml", "data: {train: {x: x.npy}}\n"
                            "model:\n"
                            "  networks: {twice: [{type: linear, out_features: 3}]}\n"
                            "  layers:\n"
                            "    - {type: linear, out_features: 3, name: fixed, trainable: false}\n"
                            "    - twice\n"
                            "    - twice(_)\n"
                            "    - {type: scan, name: s, state_shape: [3],\n"
                            "       layers: [input + state, {type: linear, out_features: 3, name: inner}]}\n"
                            "loss: {type: mse, target: input}\n");
    run("fit spec.yaml --out a trainer.log_gradient_norm=true");

    const char *table = run("inspect spec.yaml --stats").out;

    assert_contains(table, text_of("whole gradient norm %.4g\n", logged("a", 1, "gradient_norm")));
    ck_assert(cv_ends_with(row_of(table, "fixed"), "%"));
    ck_assert(cv_starts_with(row_of(table, "s.inner"), "- - "));
}

TEST(a_data_file_has_no_layers_to_list)
{
    write_reals("x.npy", "(2, 1)", 1, 2);

    assert_contains(refusal("inspect x.npy --stats"), "takes a checkpoint or a spec");
}
