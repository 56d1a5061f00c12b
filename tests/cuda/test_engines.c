/* The real libraries, with no GPU: the module loads, and cuDNN plans convolutions for a stored profile of an H100. */
#include "base/os/file.h"
#include "launch/launch.h"
#include "launch/worker.h"
#include "ops/conv/cuda/engines.h"
#include "run/client.h"
#include "run/setup/splits.h"
#include "support/lab.h"

#include <glob.h>

TEST(the_real_module_loads_and_asks_cuda_for_a_device)
{
    const char *message = refusal("selftest --device cuda");

    ck_assert_msg(strstr(message, "no NVIDIA driver") || strstr(message, "CUDA finds no GPU"), "%s", message);
}

/* Planning one convolution. */

enum { MOST_CONVOLUTIONS = 512 };

typedef struct {
    cv_op_kind kind;
    cv_window window;
    int parts;
    int64_t rows;
} convolution;

/* The different convolutions that have been planned. */
typedef struct {
    bool allows_tf32;
    convolution planned[MOST_CONVOLUTIONS];
    int count;
    int with_tensor_cores, last_resorts;
} survey;

static bool is_planned(const survey *s, const convolution *conv)
{
    for (int i = 0; i < s->count; i++) {
        const convolution *other = &s->planned[i];
        bool has_same_operands = other->parts == conv->parts && other->rows == conv->rows;
        if (other->kind == conv->kind && has_same_operands && cv_window_equal(&other->window, &conv->window))
            return true;
    }
    return false;
}

static void assert_cudnn_plans(survey *s, convolution conv)
{
    if (is_planned(s, &conv))
        return;
    ck_assert_int_lt(s->count, MOST_CONVOLUTIONS);
    s->planned[s->count++] = conv;

    cv_engine_request request = {
        .kind = conv.kind,
        .window = &conv.window,
        .parts = conv.parts,
        .rows = conv.rows,
        .deterministic = true,
        .allows_tf32 = s->allows_tf32,
        .profile = read_file(SOURCE_FOLDER "/tests/cuda/h100.json", NULL),
    };
    cv_engine engine;
    cv_error err = {0};
    assert_ok(cv_engine_choose(&engine, &request, &err), err);

    ck_assert(!engine.is_nondeterministic);
    assert_contains(engine.name, "engine ");
    s->with_tensor_cores += engine.uses_tensor_cores;
    s->last_resorts += engine.is_a_last_resort;
    cv_engine_drop(&engine);
}

static const cv_op_kind kinds[] = {CV_OP_CONV, CV_OP_CONV_INPUT_GRAD, CV_OP_CONV_WEIGHT_GRAD};

/* clang-format off */
static const struct {
    const char *name;
    cv_window window;
} windows[] = {
    {
        .name = "groups, and more padding behind than in front",
        .window = {.ndim = 1, .groups = 2, .in_channels = 2, .out_channels = 6, .in = {1, 1, 11}, .out = {1, 1, 11},
                   .kernel = {1, 1, 4}, .stride = {1, 1, 1}, .dilation = {1, 1, 1}, .pad = {0, 0, 1}},
    },
    {
        .name = "dilation",
        .window = {.ndim = 1, .groups = 1, .in_channels = 6, .out_channels = 4, .in = {1, 1, 9}, .out = {1, 1, 5},
                   .kernel = {1, 1, 3}, .stride = {1, 1, 1}, .dilation = {1, 1, 2}, .pad = {0, 0, 0}},
    },
    {
        .name = "a stride that leaves a line over",
        .window = {.ndim = 2, .groups = 1, .in_channels = 5, .out_channels = 4, .in = {1, 5, 4}, .out = {1, 2, 2},
                   .kernel = {1, 2, 3}, .stride = {1, 2, 1}, .dilation = {1, 1, 1}, .pad = {0, 0, 0}},
    },
    {
        .name = "a volume",
        .window = {.ndim = 3, .groups = 1, .in_channels = 2, .out_channels = 2, .in = {3, 4, 5}, .out = {4, 5, 6},
                   .kernel = {2, 2, 2}, .stride = {1, 1, 1}, .dilation = {1, 1, 1}, .pad = {1, 1, 1}},
    },
};
/* clang-format on */

TEST_NAMED_CASES(cudnn_plans_an_unusual_window_and_its_gradients_real_and_complex, windows)
{
    survey s = {0};

    for (int k = 0; k < CV_COUNT(kinds); k++)
        for (int parts = 1; parts <= 2; parts++)
            assert_cudnn_plans(&s, (convolution){.kind = kinds[k], .window = given.window, .parts = parts, .rows = 3});

    ck_assert_int_eq(s.count, 6);
}

/* Eight samples of 32 complex channels, whose input and output are each 134 MB. */
TEST_CASES(a_slice_of_large_images_gets_room_for_one_of_the_heuristics_own_engines, kinds)
{
    cv_window window = cv_window_of_one_tap((cv_shape){3, {32, 256, 256}});
    for (int axis = 1; axis < CV_WINDOW_AXES; axis++) {
        window.kernel[axis] = 3;
        window.pad[axis] = 1;
    }
    survey s = {0};

    assert_cudnn_plans(&s, (convolution){.kind = given, .window = window, .parts = 2, .rows = 8});

    ck_assert_int_eq(s.last_resorts, 0);
}

/* The shipped configs. */

/* A back end that is only ever asked to plan. In all else it is a copy of the CPU's. */
typedef struct {
    cv_backend base;
    cv_backend_ops ops;
    survey *survey;
} planner;

static bool is_convolution(const cv_call *call)
{
    for (int k = 0; k < CV_COUNT(kinds); k++)
        if ((cv_op_kind)call->op->primitive == kinds[k])
            return true;
    return false;
}

static cv_plan *plan_convolutions(cv_backend *backend, const cv_segment *segment, cv_error *err)
{
    for (int i = 0; i < segment->call_count; i++) {
        const cv_call *call = &segment->calls[i];
        if (!is_convolution(call))
            continue;

        convolution conv = {
            .kind = call->op->primitive,
            .window = *(const cv_window *)call->attributes,
            .parts = cv_dtype_parts(call->in[0].type.dtype),
            .rows = segment->tile_rows,
        };
        assert_cudnn_plans(((planner *)backend)->survey, conv);
    }
    return scratch(1);
}

static void drop_nothing(cv_backend *backend, cv_plan *plan)
{
}

static cv_backend *open_planner(const cv_backend *cpu, survey *s)
{
    planner *self = scratch(sizeof *self);
    *self = (planner){.base = *cpu, .ops = *cpu->ops, .survey = s};
    self->base.ops = &self->ops;

    /* As on CUDA, a tile is a whole slice, and no convolutions are fused. */
    self->ops.tile_bytes = CV_WHOLE_SLICE;
    self->ops.accepts_fused = NULL;
    self->ops.plan = plan_convolutions;
    self->ops.drop = drop_nothing;
    return &self->base;
}

/* Noise of the right shape, for a config whose data must be downloaded; otherwise NULL. */
static const char *stand_in_data(const char *config)
{
    if (strstr(config, "mnist") || cv_equal(config, "dcgan.yaml"))
        return "{type: synthetic, task: gaussian, samples: 64, shape: [28, 28], dtype: real, classes: 10}";
    if (cv_equal(config, "flevoland.yaml"))
        return "{type: synthetic, task: gaussian, samples: 64, shape: [6, 13, 13], classes: 15}";
    if (cv_equal(config, "fastmri_varnet.yaml"))
        return "{type: synthetic, task: phantom, samples: 4, shape: [1, 64, 44], coils: 3}";
    return NULL;
}

static cv_experiment *open_config(const char *path)
{
    const char *data = stand_in_data(cv_path_name(path));
    cv_override stand_ins[] = {{"data.train", data}, {"data.val", data}, {"loss", "mean(output)"}, {"metrics", "[]"}};
    cv_overrides overrides = {stand_ins, data ? 2 : 0};

    /* These read what only its real files have. */
    if (strstr(path, "fastmri"))
        overrides.count = CV_COUNT(stand_ins);

    cv_error err = {0};
    cv_experiment *e = cv_experiment_load(path, overrides, &err);
    assert_ok(e, err);
    assert_ok(cv_experiment_open_data(e, 1u << CV_TRAIN, &err), err);
    return e;
}

static void plan_config(survey *s, const char *path)
{
    cv_error err = {0};
    cv_experiment *e = open_config(path);
    cv_worker *worker = cv_worker_create_reference(&err);
    assert_ok(worker, err);
    cv_rank rank = {
        .backend = open_planner(cv_worker_backend(worker), s),
        .transport = cv_worker_transport(worker),
        .link = cv_worker_link(worker),
    };

    cv_session *session = cv_client_open_session(e, rank, &err);
    assert_ok(session, err);
    cv_split_feed feed;
    assert_ok(cv_client_open_training(session, e, CV_TRAIN, &feed, &err), err);

    cv_split_feed_stop(&feed);
    cv_session_free(session);
    cv_worker_free_reference(worker);
    cv_experiment_free(e);
}

/* mri_held_out.yaml only scores the weights of another config. */
static bool trains_convolutions(const char *path)
{
    return strstr(read_file(path, NULL), "type: conv") && !cv_ends_with(path, "mri_held_out.yaml");
}

static const struct {
    const char *name;
    bool allows_tf32;
} precisions[] = {
    {.name = "full precision", .allows_tf32 = false},
    {.name = "tf32", .allows_tf32 = true},
};

TEST_NAMED_CASES(cudnn_plans_every_convolution_of_the_shipped_configs, precisions)
{
    survey s = {.allows_tf32 = given.allows_tf32};
    glob_t configs;
    ck_assert_int_eq(glob(SOURCE_FOLDER "/configs/*.yaml", 0, NULL, &configs), 0);

    for (size_t k = 0; k < configs.gl_pathc; k++)
        if (trains_convolutions(configs.gl_pathv[k]))
            plan_config(&s, configs.gl_pathv[k]);
    globfree(&configs);

    ck_assert_int_ge(s.count, 25);
    ck_assert_int_eq(s.last_resorts, 0);
    ck_assert_int_eq(s.with_tensor_cores > 0, given.allows_tf32);
}
