#include "init/mri.h"

#include "data/guess/quote.h"

void cv_mri_print_split(const cv_guess *guess, cv_split_id split, const char *folder, FILE *out)
{
    fprintf(out, "  %s:\n    files: ", cv_split_names[split]);
    cv_print_path(guess->data.patterns[split], folder, out);

    fputs("\n    x: {inputs: {kspace: ", out);
    cv_print_quoted(guess->roles.x->key, out);
    fputs(", image: ", out);
    cv_print_quoted(guess->roles.y->key, out);
    fputs("}} # the model takes only its size from the image\n    y: ", out);
    cv_print_quoted(guess->roles.y->key, out);
    fputs("\n    group: file\n", out);
}

void cv_mri_print_model(const cv_guess *guess, FILE *out)
{
    enum { SSIM_WINDOW = 7 };
    const cv_shape *images = &guess->roles.y->shape;
    bool has_coils = guess->roles.x->shape.ndim == 4;

    fputs("  batch_size: 4\n"
          "  mixed_shapes: true # volumes differ in their coils and their widths\n"
          "\n"
          "model: # a small network that mends the zero-filled image; configs/fastmri_varnet.yaml is a far better one\n"
          "  blocks:\n"
          "    unit:\n"
          "      - {type: conv2d, out_channels: 16, kernel_size: 3, padding: same}\n"
          "      - relu\n"
          "  layers:\n"
          "    - measured = kspace * column_mask(kspace, acceleration=4, center_fraction=0.08)\n",
          out);
    fprintf(out, "    - coils = ifft(measured%s, dims=[-2, -1], norm=ortho, centered=true)\n",
            has_coils ? "" : "[None]");
    fputs("    - sqrt(sum(abs2(coils), dims=[0], keepdim=true))\n"
          "    - zero_filled = center_crop(_, size=[size(image, -2), size(image, -1)])\n"
          "    - level = sqrt(mean(abs2(zero_filled))) + 1e-20\n"
          "    - zero_filled / level\n"
          "    - {type: unit, repeat: 3}\n"
          "    - {type: conv2d, out_channels: 1, kernel_size: 1, init: zeros}\n"
          "    - zero_filled + level * _\n"
          "\n"
          "loss: {type: l1, output: output / level, target: y / level}\n"
          "metrics: # for each volume, as fastMRI scores them\n"
          "  - {type: nmse, per: group}\n"
          "  - {type: psnr, per: group}\n",
          out);
    if (cv_min(images->dim[images->ndim - 1], images->dim[images->ndim - 2]) >= SSIM_WINDOW)
        fputs("  - {type: ssim, per: group}\n", out);
}
