/* What other programs read or write: state_dicts, TensorBoard's events and the JSON Schema. And `diff`. */
#include "formats/formats.h"
#include "support/lab.h"

#include <glob.h>

TEST(export_holds_the_model_alone_and_loads_back)
{
    write_classifier();
    run("fit spec.yaml --out a");
    run("export a/last.safetensors model.safetensors");
    cv_error err;
    cv_safetensors *file = cv_safetensors_read("model.safetensors", &err);
    ck_assert_int_eq(file->tensor_count, 9);
    const cv_stored_tensor *count = cv_safetensors_find(file, "1.num_batches_tracked");
    ck_assert(count && cv_equal(count->dtype, "I64") && count->shape.ndim == 0);
    ck_assert_mem_eq(count->data, &(int64_t){3}, sizeof(int64_t));
    cv_safetensors_free(file);
    const char *again = run("eval spec.yaml model.weights=model.safetensors --json").out;
    assert_near(number_of(field(again, "loss")), logged("a", 1, "val_loss"), 0);
    assert_contains(refusal("export a/last.safetensors a/../a/last.safetensors"), "is the checkpoint itself");
    assert_contains(refusal("export a/best.safetensors a/last.safetensors"), "is a checkpoint, and would be lost");
    assert_contains(refusal("export a/last.safetensors model.pt"), "end the name in .safetensors");
    assert_contains(refusal("inspect a"), "a is a run folder");
}

TEST_EACH(modules_with_other_names_pair_by_order_and_shape, 2)
{
    cv_error err;
    cv_stored_tensor tensors[] = {{"fc10.weight", "F32", {2, {1, 1}}, (float[]){3}, 4},
                                  {"fc2.weight", "F32", {2, {1, 1}}, (float[]){2}, 4},
                                  {"a_head.weight", "F32", {2, {2, 1}}, (float[]){5, 7}, 8}};
    cv_metadata order = {"order", "fc10.weight,fc2.weight,a_head.weight"};
    ck_assert(cv_safetensors_write(
        "w.safetensors",
        &(cv_safetensors){.tensors = tensors, .tensor_count = 3, .metadata = &order, .metadata_count = i}, &err));
    write_reals("x.npy", "(1, 1)", 1);
    write_file("spec.yaml", "data: {train: {x: x.npy}}\n"
                            "model:\n"
                            "  weights: w.safetensors\n"
                            "  layers:\n"
                            "    - {type: linear, out_features: 1, bias: false, repeat: 2}\n"
                            "    - {type: linear, out_features: 2, bias: false}\n"
                            "loss: {type: mse, target: 0}\n"
                            "optimizer: {type: sgd, lr: 0}\n");
    assert_contains(refusal("fit spec.yaml --out a"), "`match: order`");
    assert_contains(run("fit spec.yaml --out a model.match=order").err, "2.* is taken from a_head.*");
    assert_near(stored("a", "0.weight", 0), i ? 3 : 2, 0);
    assert_near(stored("a", "1.weight", 0), i ? 2 : 3, 0);
    assert_near(stored("a", "2.weight", 1), 7, 0);
    assert_contains(refusal("fit spec.yaml model.match=order model.layers.1.out_features=3"), "no module left");
}

TEST(diff_names_tensors_distances_and_spec_keys)
{
    write_classifier();
    run("fit spec.yaml --out a");
    run("fit spec.yaml --out b --ranks 2");
    run("fit spec.yaml --out c optimizer.lr=0.02");
    assert_contains(run("diff a/last.safetensors b/last.safetensors").out, "tensors are equal");
    assert_contains(expect(1, "diff a/last.safetensors c/last.safetensors").out, "optimizer.lr: 0.01 -> 0.02\n");
    write_weight("p.safetensors", "w", "C64", (cv_shape){1, {2}}, (float complex[]){10, 0});
    write_weight("q.safetensors", "w", "C64", (cv_shape){1, {2}}, (float complex[]){10, 3 + 4 * I});
    assert_contains(expect(1, "diff p.safetensors q.safetensors").out,
                    "1 of 2 differ, by up to 5; relative norm 0.5\n");
    assert_contains(expect(1, "diff p.safetensors a/last.safetensors").out, "only in the first");
    assert_contains(refusal("diff p.safetensors gone.safetensors"), "gone.safetensors");
}

/* The scalars of a tag as "step:value ...", for steps below 128. */
static const char *scalars(const char *folder, const char *tag)
{
    glob_t found;
    size_t size;
    ck_assert(glob(text_of("%s/events.out.tfevents.*", folder), 0, NULL, &found) == 0 && found.gl_pathc == 1);
    const char *at = read_file(found.gl_pathv[0], &size), *end = at + size, *list = "";
    const char *key = text_of("\x0a%c%s\x15", (int)strlen(tag), tag);
    globfree(&found);
    for (uint64_t length; at < end; at += 16 + length) {
        memcpy(&length, at, sizeof length);
        const char *event = at + 12, *value = memmem(event, length, key, strlen(key));
        float number;
        if (value)
            memcpy(&number, value + strlen(key), sizeof number);
        if (value)
            list = text_of("%s%d:%.5g ", list, event[10], number);
    }
    ck_assert_ptr_eq(at, end);
    return list;
}

TEST(events_hold_the_log_and_each_step)
{
    write_classifier();
    run("fit spec.yaml --out a --ranks 2 trainer.max_epochs=2 'lr_scheduler={type: step, step_size: 1}'");
    for (int split = 0; split < 2; split++) {
        const char *column = split ? "val_loss" : "train_loss";
        const char *got = scalars(split ? "a/tensorboard/valid" : "a/tensorboard/train", "loss");
        ck_assert_str_eq(got, text_of("3:%.5g 6:%.5g ", logged("a", 1, column), logged("a", 2, column)));
    }
    ck_assert_str_eq(scalars("a/tensorboard/valid", "lr"), "3:0.01 6:0.001 ");
    ck_assert_str_eq(scalars("a/tensorboard/train", "lr_step"), "1:0.01 2:0.01 3:0.01 4:0.001 5:0.001 6:0.001 ");
    double loss[3];
    char *steps = (char *)scalars("a/tensorboard/train", "loss_step");
    for (int k = 0; k < 3; k++)
        loss[k] = strtod(strchr(steps, ':') + 1, &steps);
    assert_near((16 * loss[0] + 16 * loss[1] + 5 * loss[2]) / 37, logged("a", 1, "train_loss"), 1e-3);
}

TEST_EACH(a_resumed_run_has_the_events_of_an_unbroken_one, 2)
{
    write_classifier();
    run("fit spec.yaml --out a trainer.max_epochs=3");
    run("fit spec.yaml --out %s trainer.max_steps=4", i ? "c" : "b");
    run("fit spec.yaml --out b trainer.max_epochs=3 %s", i ? "--resume-from c/last.safetensors" : "--resume");
    ck_assert_str_eq(scalars("b/tensorboard/train", "loss_step"), scalars("a/tensorboard/train", "loss_step"));
    ck_assert_str_eq(scalars("b/tensorboard/train", "loss"), scalars("a/tensorboard/train", "loss"));
    ck_assert_str_eq(scalars("b/tensorboard/valid", "auroc"), scalars("a/tensorboard/valid", "auroc"));
}

TEST(the_schema_accepts_the_shipped_configs_and_refuses_mistakes)
{
    write_file("schema.json", run("schema").out);
    outcome done = finish(start("/usr/bin/python3 -B '" SOURCE_FOLDER
                                "/tests/cli/check_schema.py' schema.json '" SOURCE_FOLDER "'/configs/*.yaml"));
    ck_assert_msg(done.status == 0, "%.1500s", done.err);
}
