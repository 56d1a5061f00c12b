/* Generated files with the layout of fastMRI's multi-coil volumes. */
#include "formats/hdf5_files.h"
#include "support/lab.h"

enum { HEIGHT = 20, IMAGE_SIDE = 12 };

/* The last is narrower than its image, as some of the brain volumes are. */
static const struct {
    hsize_t slices, coils, width;
} volumes[] = {{2, 3, 14}, {1, 2, 11}};

static float *draw_small(size_t count, bool is_modulus)
{
    float *numbers = draw_normals(count);
    for (size_t k = 0; k < count; k++)
        numbers[k] = 1e-4F * (is_modulus ? fabsf(numbers[k]) : numbers[k]);
    return numbers;
}

static void write_kspace(const char *path, hsize_t slices, hsize_t coils, hsize_t width)
{
    hid_t pair = H5Tcreate(H5T_COMPOUND, sizeof(float complex));
    assert_hdf5(H5Tinsert(pair, "r", 0, H5T_NATIVE_FLOAT));
    assert_hdf5(H5Tinsert(pair, "i", sizeof(float), H5T_NATIVE_FLOAT));
    const float *kspace = draw_small(2 * slices * coils * HEIGHT * width, false);

    add_dataset(path, (dataset){"kspace", pair, 4, {slices, coils, HEIGHT, width}, .data = kspace});
}

static void write_volume(const char *path, hsize_t slices, hsize_t coils, hsize_t width)
{
    const float *images = draw_small(slices * IMAGE_SIDE * IMAGE_SIDE, true);

    write_kspace(path, slices, coils, width);
    add_dataset(path,
                (dataset){"reconstruction_rss", H5T_NATIVE_FLOAT, 3, {slices, IMAGE_SIDE, IMAGE_SIDE}, .data = images});
    add_attribute(path, "/", (dataset){.name = "max", .type = H5T_NATIVE_DOUBLE, .data = &(double){4e-4}});
}

static void write_volumes(const char *folder, int count)
{
    make_folder(folder);
    for (int k = 0; k < count; k++)
        write_volume(text_of("%s/file%d.h5", folder, k), volumes[k].slices, volumes[k].coils, volumes[k].width);
}

/* The files of fastMRI's test set have no images, and so no maximum. */
TEST(the_varnet_config_trains_scores_each_volume_and_predicts_from_kspace_alone)
{
    write_volumes("multicoil_train", 1);
    write_volumes("multicoil_val", 2);
    write_kspace("new.h5", 1, 2, 9);
    setenv("FASTMRI", current_folder(), 1);

    run("fit '" SOURCE_FOLDER "/configs/fastmri_varnet.yaml' --out a --ranks 1 trainer.max_epochs=1 "
        "model.layers.6.repeat=1");
    const char *scores = run("eval a/last.safetensors --json --ranks 1").out;
    run("predict a/last.safetensors --input new.h5 --output out.npy --ranks 1");

    ck_assert_int_eq(field_size(scores, "groups"), 2);
    assert_near(number_field(scores, "psnr"), logged("a", 1, "val_psnr"), 1e-5);
    assert_near(number_field(scores, "ssim"), logged("a", 1, "val_ssim"), 1e-6);
    ck_assert_float_gt(read_npy("out.npy", "(1, 20, 9)")[0], 0);
}

TEST(init_knows_the_volumes)
{
    write_volumes("multicoil_train", 1);
    write_volume("multicoil_train/wider.h5", 1, 2, 16);

    run("init multicoil_train --output spec.yaml");
    run("fit spec.yaml --out a --ranks 1 trainer.max_epochs=1");

    assert_near(logged("a", 1, "train_samples") + logged("a", 1, "val_samples"), 3, 0);
    assert_contains(read_file("spec.yaml", NULL), "{type: ssim, per: group}");
}
