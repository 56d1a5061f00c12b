/* Files of weights: starting from them, exporting them, and comparing them with `diff`. */
#include "formats/formats.h"
#include "support/lab.h"

static void fit_classifier(void)
{
    write_classifier();
    run("fit spec.yaml --out a");
}

TEST(a_checkpoint_can_give_the_starting_weights)
{
    fit_classifier();

    run("fit spec.yaml --out b model.weights=a/last.safetensors optimizer.lr=0 seed=7");

    assert_near(stored("b", "4.weight", 5), stored("a", "4.weight", 5), 0);
}

TEST(starting_weights_must_fit_the_model)
{
    fit_classifier();
    const char *fit = "fit spec.yaml model.weights=a/last.safetensors";

    const char *other_shape = refusal("%s model.layers.0.out_channels=5", fit);
    const char *other_layer = refusal("%s model.layers.2=modrelu", fit);

    assert_contains(other_shape, "'0.weight' is C64 (4, 2, 3, 3), but the model's is C64 (5, 2, 3, 3)");
    assert_contains(other_layer, "has no tensor '2.b'");
}

/* Two modules of one shape and a third of another, under names that are not the model's. */
static void write_foreign_weights(const char *order)
{
    cv_stored_tensor tensors[] = {
        {.name = "fc10.weight", .dtype = "F32", .shape = {2, {1, 1}}, .data = (float[]){10}, .bytes = 4},
        {.name = "fc2.weight", .dtype = "F32", .shape = {2, {1, 1}}, .data = (float[]){2}, .bytes = 4},
        {.name = "a_head.weight", .dtype = "F32", .shape = {2, {2, 1}}, .data = (float[]){5, 7}, .bytes = 8},
    };
    cv_safetensors file = {
        .tensors = tensors,
        .tensor_count = CV_COUNT(tensors),
        .metadata = &(cv_metadata){.key = "order", .value = order},
        .metadata_count = order ? 1 : 0,
    };
    cv_error err;
    assert_ok(cv_safetensors_write("w.safetensors", &file, &err), err);

    write_reals("x.npy", "(1, 1)", 1);
    write_file("spec.yaml", "data: {train: {x: x.npy}}\n"
                            "model:\n"
                            "  weights: w.safetensors\n"
                            "  layers:\n"
                            "    - {type: linear, out_features: 1, bias: false, repeat: 2}\n"
                            "    - {type: linear, out_features: 2, bias: false}\n"
                            "loss: {type: mse, target: 0}\n"
                            "optimizer: {type: sgd, lr: 0}\n");
}

static const struct {
    const char *name, *order;
    float first_weight, second_weight;
} orders[] = {
    {
        .name = "by the numbers in the names",
        .first_weight = 2,
        .second_weight = 10,
    },
    {
        .name = "as the file lists them",
        .order = "fc10.weight,fc2.weight,a_head.weight",
        .first_weight = 10,
        .second_weight = 2,
    },
};

TEST_NAMED_CASES(modules_with_other_names_pair_by_order_and_shape, orders)
{
    write_foreign_weights(given.order);

    outcome done = run("fit spec.yaml --out a model.match=order");

    assert_contains(done.err, "2.* is taken from a_head.*");
    assert_near(stored("a", "0.weight", 0), given.first_weight, 0);
    assert_near(stored("a", "1.weight", 0), given.second_weight, 0);
    assert_near(stored("a", "2.weight", 1), 7, 0);
}

TEST_NAMED_CASES(modules_are_not_paired_unasked_or_with_another_shape, orders)
{
    write_foreign_weights(given.order);

    assert_contains(refusal("fit spec.yaml"), "`match: order`");
    assert_contains(refusal("fit spec.yaml model.match=order model.layers.1.out_features=3"), "no module left");
}

TEST(export_holds_the_model_alone_as_pytorch_has_it)
{
    fit_classifier();

    run("export a/last.safetensors model.safetensors");

    cv_error err;
    cv_safetensors *file = cv_safetensors_read("model.safetensors", &err);
    assert_ok(file, err);
    ck_assert_int_eq(file->tensor_count, 9);

    const cv_stored_tensor *batches = cv_safetensors_find(file, "1.num_batches_tracked");
    ck_assert_ptr_nonnull(batches);
    ck_assert_str_eq(batches->dtype, "I64");
    ck_assert_int_eq(batches->shape.ndim, 0);
    ck_assert_mem_eq(batches->data, &(int64_t){3}, sizeof(int64_t));
    cv_safetensors_free(file);
}

TEST(exported_weights_load_back)
{
    fit_classifier();
    run("export a/last.safetensors model.safetensors");

    const char *metrics = run("eval spec.yaml model.weights=model.safetensors --json").out;

    assert_near(number_field(metrics, "loss"), logged("a", 1, "val_loss"), 0);
}

TEST(a_path_of_the_wrong_kind_is_refused)
{
    fit_classifier();

    assert_contains(refusal("export a/last.safetensors a/../a/last.safetensors"), "is the checkpoint itself");
    assert_contains(refusal("export a/best.safetensors a/last.safetensors"), "is a checkpoint, and would be lost");
    assert_contains(refusal("export a/last.safetensors model.pt"), "use .safetensors and safetensors.torch.load_file");
    assert_contains(refusal("inspect a"), "a is a run folder");
    assert_contains(refusal("diff a/last.safetensors gone.safetensors"), "gone.safetensors");
}

/* What `diff` prints of files that must differ. */
static const char *differences(const char *a, const char *b)
{
    return expect(1, "diff %s %s", a, b).out;
}

TEST(diff_tells_equal_runs_from_those_of_another_spec)
{
    fit_classifier();
    run("fit spec.yaml --out same --ranks 2");
    run("fit spec.yaml --out faster optimizer.lr=0.02");

    assert_contains(run("diff a/last.safetensors same/last.safetensors").out, "tensors are equal");
    assert_contains(differences("a/last.safetensors", "faster/last.safetensors"), "optimizer.lr: 0.01 -> 0.02\n");
}

static void write_pair(const char *path, const char *name, float complex first, float complex second)
{
    write_weight(path, name, "C64", (cv_shape){1, {2}}, (float complex[]){first, second});
}

TEST(diff_gives_the_distance_between_tensors)
{
    write_pair("p.safetensors", "w", 10, 0);
    write_pair("q.safetensors", "w", 10, 3 + 4 * I);

    assert_contains(differences("p.safetensors", "q.safetensors"), "1 of 2 differ, by up to 5; relative norm 0.5\n");
}

TEST(diff_names_a_tensor_that_one_file_lacks)
{
    fit_classifier();
    write_pair("p.safetensors", "w", 10, 0);

    assert_contains(differences("p.safetensors", "a/last.safetensors"), "only in the first");
}
