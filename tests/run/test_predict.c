/* Applying a checkpoint to new data. */
#include "support/lab.h"

#include <png.h>

/* A checkpoint in a/ of |2 x| and |3i x| as two classes, which no step has changed. */
static void train_fixed_classifier(const char *y)
{
    write_complexes("x.npy", "(2, 1)", 1, I);
    write_weight("w.safetensors", "scores.weight", "C64", (cv_shape){2, {2, 1}}, (float complex[]){2, 3 * I});
    write_file("spec.yaml", text_of("data: {train: {x: x.npy, y: %s}, batch_size: 2}\n"
                                    "model:\n"
                                    "  weights: w.safetensors\n"
                                    "  layers: [{type: linear, out_features: 2, bias: false, name: scores}, abs]\n"
                                    "loss: cross_entropy\n"
                                    "optimizer: {type: sgd, lr: 0}\n",
                                    y));
    run("fit spec.yaml --out a");
}

TEST_EACH(outputs_come_in_input_order_on_any_ranks, 3)
{
    write_reals("y.npy", "(2,)", 0, 1);
    train_fixed_classifier("y.npy");
    write_complexes("new.npy", "(5, 1)", 1, 2, 3, 4, 5 * I);
    ck_assert(remove("x.npy") == 0 && remove("y.npy") == 0 && remove("w.safetensors") == 0);
    run("predict a/last.safetensors --input new.npy --output out.npy --ranks %d", 1 + i);
    const float *out = read_npy("out.npy", "(5, 2)");
    for (int k = 0; k < 10; k++)
        assert_near(out[k], (floor(k / 2.0) + 1) * (2 + k % 2), 1e-5);
    run("predict a/last.safetensors --input new.npy --output inner.npy --layer scores --ranks %d", 1 + i);
    assert_near(((const float complex *)read_npy("inner.npy", "(5, 2)"))[9], -15, 1e-5);
}

TEST(predictions_repeat_the_validation_with_its_transforms_and_no_augmentation)
{
    write_shards((int[]){23}, 1);
    write_file("spec.yaml", "data:\n"
                            "  train: {x: x0.npy, y: y0.npy}\n"
                            "  val: {x: x0.npy, y: y0.npy}\n"
                            "  batch_size: 8\n"
                            "  transforms: [fft, {type: normalize, mean: auto, std: auto}]\n"
                            "  augment: [{type: noise, snr_db: 0}]\n"
                            "model: {layers: [{type: linear, out_features: 3}, batch_norm, dropout, abs]}\n"
                            "loss: cross_entropy\n");
    run("fit spec.yaml --out a");
    run("predict a/last.safetensors --input x0.npy --output out.npy --ranks 2");
    const float *scores = read_npy("out.npy", "(23, 3)"), *labels = read_npy("y0.npy", "(23)");
    double loss = 0;
    for (int row = 0; row < 23; row++, scores += 3)
        loss += logf(expf(scores[0]) + expf(scores[1]) + expf(scores[2])) - scores[(int)labels[row]];
    assert_near(loss / 23, logged("a", 1, "val_loss"), 1e-5);
}

TEST(csv_gives_probabilities_and_keeps_class_names_as_text)
{
    write_file("y.csv", "name\n\"a, \"\"b\"\"\"\n=SUM(1)\n");
    train_fixed_classifier("{files: y.csv, key: name}");
    run("predict a/last.safetensors --input x.npy --output out.csv");
    assert_contains(read_file("out.csv", NULL),
                    "sample,class,p_=SUM(1),\"p_a, \"\"b\"\"\"\n0,\"a, \"\"b\"\"\",0.268941,0.731059\n");
    write_complexes("zero.npy", "(1, 1)", 0);
    run("predict a/last.safetensors --input zero.npy --output out.csv");
    assert_contains(read_file("out.csv", NULL), "\n0,'=SUM(1),0.5,0.5\n");
}

TEST(classes_counted_from_one_come_back_so_and_a_glob_names_its_files)
{
    write_reals("y.npy", "(2,)", 1, 2);
    train_fixed_classifier("{files: y.npy, label_offset: 1}");
    write_complexes("new2.npy", "(1, 1)", 1);
    write_complexes("new10.npy", "(1, 1)", 0);
    run("predict a/last.safetensors --input new*.npy --output out.csv");
    assert_contains(read_file("out.csv", NULL), "sample,file,class,p_1,p_2\n");
    assert_contains(read_file("out.csv", NULL), "new2.npy,2,0.268941,0.731059\n1,");
    assert_contains(read_file("out.csv", NULL), "new10.npy,1,0.5,0.5\n");
}

TEST(a_scene_becomes_a_map_of_every_pixel)
{
    write_reals("scene.npy", "(1, 2, 3)", 1, -1, -1, 1, 1, -1);
    write_reals("labels.npy", "(2, 3)", 1, 2, 0, 0, 0, 0);
    write_weight("w.safetensors", "1.weight", "F32", (cv_shape){2, {2, 1}}, (float[]){1, -1});
    write_file("spec.yaml",
               "data: {train: {x: {files: scene.npy, patches: 1}, y: {files: labels.npy, label_offset: 1}}}\n"
               "model: {weights: w.safetensors, layers: [flatten, {type: linear, out_features: 2, bias: false}]}\n"
               "loss: cross_entropy\n");
    run("fit spec.yaml --out a");
    run("predict a/last.safetensors --input scene.npy --output map.png --ranks 2");
    png_image image = {.version = PNG_IMAGE_VERSION};
    unsigned char rgb[6][3];
    ck_assert(png_image_begin_read_from_file(&image, "map.png") && image.height == 2 && image.width == 3);
    image.format = PNG_FORMAT_RGB;
    ck_assert(png_image_finish_read(&image, NULL, rgb, 0, NULL));
    for (int k = 0; k < 6; k++)
        ck_assert_int_eq(memcmp(rgb[k], rgb[0], 3) == 0, k == 0 || k == 3 || k == 4);
}

TEST(further_inputs_are_named_on_the_command_line)
{
    write_reals("x.npy", "(2, 1)", 1, 2);
    write_reals("mask.npy", "(2, 1)", 3, 4);
    write_reals("other.npy", "(2, 1)", 5, 6);
    write_file("spec.yaml",
               "data: {train: {x: {inputs: {signal: x.npy, mask: mask.npy}}, y: x.npy}}\n"
               "model: {layers: [{type: mul, from: [signal, mask], name: m}, {type: parameter, shape: [1], "
               "dtype: real, name: p}, {type: add, from: [m, p]}]}\n"
               "loss: mse\n");
    run("fit spec.yaml --out a");
    const char *predict = "predict a/last.safetensors --input x.npy --output out.npy --layer m";
    assert_contains(refusal("%s", predict), "give its file as mask=FILE");
    assert_contains(refusal("%s msk=other.npy", predict), "'msk' is no option");
    run("%s mask=other.npy", predict);
    assert_near(read_npy("out.npy", "(2, 1)")[1], 12, 0);
}

TEST(a_refusal_names_its_cause_and_leaves_the_files_alone)
{
    write_reals("y.npy", "(2,)", 0, 1);
    train_fixed_classifier("y.npy");
    write_complexes("wide.npy", "(1, 2)", 1, 2);
    write_complexes("bad.npy", "(2, 1)", 1, NAN);
    write_file("out.npy", "precious");
    const char *predict = "predict a/last.safetensors --input";
    assert_contains(refusal("%s wide.npy --output out.npy", predict), "complex samples of shape (2)");
    assert_contains(refusal("%s bad.npy --output out.npy", predict), "row 1");
    assert_contains(refusal("%s x.npy --output out.npy --layer score", predict), "did you mean 'scores'?");
    assert_contains(refusal("%s x.npy --output x.npy", predict), "is a file to read");
    assert_contains(refusal("%s x.npy --output out.png", predict), "needs a model on patches");
    assert_contains(refusal("%s x.npy --output out.txt", predict), "must end in .npy");
    assert_contains(refusal("predict a --input x.npy --output out.npy"), "a is a run folder");
    ck_assert_str_eq(read_file("out.npy", NULL), "precious");
}
