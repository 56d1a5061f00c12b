#include "support/random_model.h"
#include "support/lab.h"

/* <ab> is a number from a to b, R is the number of spatial axes, and @ names an earlier layer. */
static const char *const patterns[] = {
    "convRd, out_channels: <14>, kernel_size: <13>, stride: <12>, padding: <02>, dilation: <12>",
    "convRd, out_channels: 4, kernel_size: <24>, padding: same, groups: <12>, padding_mode: circular",
    "convRd, out_channels: <19>, kernel_size: 3, padding: 1, dtype: complex",
    ("conv_transposeRd, out_channels: <13>, kernel_size: <13>, stride: <12>, padding: <01>, dilation: <12>, "
     "output_padding: <01>"),
    "spectral_convRd, out_channels: <15>, modes: <14>",
    "avg_poolRd, kernel_size: <23>, stride: <12>, padding: <01>",
    "max_poolRd, kernel_size: <12>",
    "adaptive_avg_poolRd, output_size: <14>",
    "upsample, scale_factor: 1.<39>, mode: linear",
    "upsample, scale_factor: 2",
    "linear, out_features: <16>",
    "attention, num_heads: <12>",
    "batch_norm, eps: 0.1",
    "layer_norm, eps: 0.1",
    "group_norm, num_groups: <12>, eps: 0.1",
    "rms_norm, eps: 0.1",
    "add, from: [@, @]",
    "sub, from: [@, @]",
    "mul, from: [@, @]",
    "concat, from: [@, @], dim: <02>",
    "permute, dims: [<01>, <01>]",
    "permute, dims: [<02>, <02>, <02>]",
    "flatten, start_dim: <12>",
    "reshape, shape: [<13>, -1]",
    "narrow, dim: <02>, start: <01>, length: <13>",
    "pad, padding: [<02>, <02>]",
    "center_crop, size: <23>",
    "mean, dims: [<02>], keepdim: true",
    "sum, dims: [<02>]",
    "fft, dims: [<02>], norm: ortho",
    "ifft",
    "fftshift",
    "dropout, p: 0.3",
    "dropout2d, p: 0.3",
    "noise, snr_db: 10",
    "cardioid",
    "conj",
    "elu",
    "gelu",
    "log1p_amplitude",
    "prelu",
    "real",
    "sigmoid",
    "silu",
    "tanh",
    "to_complex",
    "to_real",
};

const char *sizes_text(cv_shape shape)
{
    const char *text = "";
    for (int i = 0; i < shape.ndim; i++)
        text = text_of("%s%s%d", text, i ? ", " : "", (int)shape.dim[i]);
    return text;
}

cv_value record_layers(cv_graph *g, cv_store *store, cv_value x, const char *layers, cv_arena *arena, cv_error *err)
{
    static const cv_origin origin = {"case"};
    const char *text = text_of("[%s]", layers);
    cv_model_source source = {.layers = cv_yaml_parse(arena, text, strlen(text), &origin, err),
                              .training = true,
                              .store = store,
                              .input_count = 1,
                              .inputs = {x}};
    ck_assert_msg(source.layers, "%s", err->message);
    cv_model model;
    return cv_model_record(&model, g, &source, arena, err) ? model.output : NULL;
}

static const char *fill_in(const char *pattern, int rank, int last)
{
    char *text = scratch(256), *end = text;
    for (bool is_first = true; *pattern; pattern++) {
        if (*pattern == '<') {
            *end++ = (char)draw_between(pattern[1], pattern[2]);
            pattern += 3;
        } else if (*pattern == '@') {
            end += sprintf(end, "n%d", is_first ? last : draw_between(0, last));
            is_first = false;
        } else {
            *end++ = (char)(*pattern == 'R' ? '0' + rank - 1 : *pattern);
        }
    }
    return text;
}

/* The rank of the output, or 0 if the layers do not fit or grow large. */
static int try_layers(const random_model *model, const char *layers)
{
    cv_error err;
    cv_arena arena = {0};
    cv_graph *g = cv_graph_create(&err);
    cv_store store = {0};
    cv_value y = record_layers(g, &store, cv_graph_add_input(g, model->dtype, model->shape), layers, &arena, &err);
    int rank = y && cv_shape_count(y->shape) <= 300 ? y->shape.ndim : 0;
    cv_graph_free(g);
    cv_store_close(&store);
    cv_arena_free(&arena);
    return rank;
}

random_model draw_model(void)
{
    random_model model = {draw_between(0, 2) ? CV_C64 : CV_F32, {draw_between(2, 4)}};
    for (int i = 0; i < model.shape.ndim; i++)
        model.shape.dim[i] = draw_between(2, 8 - model.shape.ndim);
    model.layers =
        text_of("{type: parameter, shape: [%s], dtype: %s, name: p}, {type: add, from: [input, p], name: n0}",
                sizes_text(model.shape), cv_dtype_name(model.dtype));
    for (int count = 0, rank = model.shape.ndim; count < 6;) {
        const char *longer = text_of("%s, {name: n%d, type: %s}", model.layers, count + 1,
                                     fill_in(patterns[draw_between(0, CV_COUNT(patterns) - 1)], rank, count));
        int reached = try_layers(&model, longer);
        if (!reached)
            continue;
        model.layers = longer;
        rank = reached;
        count++;
    }
    return model;
}

void write_random_spec(const random_model *model)
{
    write_file("spec.yaml", text_of("{data: {train: {type: synthetic, task: gaussian, samples: 12, shape: [%s], dtype: "
                                    "%s}, batch_size: 5}, loss: {type: mse, target: 0.5}, optimizer: {type: sgd, lr: "
                                    "0.2}, trainer: {slices: 3, gradient_clip_val: 1}, model: {layers: [%s]}}",
                                    sizes_text(model->shape), cv_dtype_name(model->dtype), model->layers));
}
