/* A new layer or loss is a file and a line here. */
#include "layers/layers.h"

/* clang-format off */
#define LAYERS(X) \
    X(cv_layer_abs) \
    X(cv_layer_add) \
    X(cv_layer_avg_pool1d) \
    X(cv_layer_avg_pool2d) \
    X(cv_layer_avg_pool3d) \
    X(cv_layer_batch_norm) \
    X(cv_layer_cardioid) \
    X(cv_layer_conv1d) \
    X(cv_layer_conv2d) \
    X(cv_layer_conv3d) \
    X(cv_layer_fft) \
    X(cv_layer_flatten) \
    X(cv_layer_identity) \
    X(cv_layer_ifft) \
    X(cv_layer_imag) \
    X(cv_layer_linear) \
    X(cv_layer_modrelu) \
    X(cv_layer_parameter) \
    X(cv_layer_real) \
    X(cv_layer_relu) \
    X(cv_layer_reshape) \
    X(cv_layer_sub) \
    X(cv_layer_to_real)

#define LOSSES(X) \
    X(cv_loss_cross_entropy) \
    X(cv_loss_mse)
/* clang-format on */

#define DECLARE_LAYER(def) extern const cv_layer_def def;
#define DECLARE_LOSS(def) extern const cv_loss_def def;
#define LIST(def) &(def).kind,

LAYERS(DECLARE_LAYER)
LOSSES(DECLARE_LOSS)

const cv_registry cv_layers = {"layer", (const cv_kind *const[]){LAYERS(LIST) NULL}};
const cv_registry cv_losses = {"loss", (const cv_kind *const[]){LOSSES(LIST) NULL}};
