/* Small specs that several suites use. */
#include "support/specs.h"
#include "support/files.h"

#define X_AND_Y "train: {x: x.npy, y: y.npy}, shuffle: false"

void write_spec(const char *data, const char *layers, const char *rest)
{
    write_file("spec.yaml", text_of("data: {%s}\n"
                                    "model: {layers: [%s]}\n"
                                    "%s\n",
                                    data, layers, rest));
}

void write_regression(const char *layers, const char *rest)
{
    write_spec(X_AND_Y, layers, text_of("loss: mse\n%s", rest));
}

void write_scaling(float complex start, const char *rest)
{
    write_weight("w.safetensors", "0.weight", "C64", (cv_shape){2, {1, 1}}, &start);
    write_file("spec.yaml",
               text_of("data: {" X_AND_Y "}\n"
                       "model: {weights: w.safetensors, layers: [{type: linear, out_features: 1, bias: false}]}\n"
                       "loss: mse\n"
                       "%s\n",
                       rest));
}

void write_shard_classifier(void)
{
    write_spec("train: {x: x*.npy, y: y*.npy}, batch_size: 8", "{type: linear, out_features: 3}, abs",
               "loss: cross_entropy");
}
