/* The real libraries, with no GPU: the module loads, and cuDNN plans convolutions for a stored profile of an H100. */
#include "launch/launch.h"
#include "launch/worker.h"
#include "ops/conv/cuda/engines.h"
#include "run/client.h"
#include "support/lab.h"

#include <glob.h>

TEST(the_real_module_loads_and_asks_cuda_for_a_device)
{
    const char *message = refusal("selftest --device cuda");
    ck_assert_msg(strstr(message, "no NVIDIA driver") || strstr(message, "CUDA finds no GPU"), "%s", message);
}

typedef struct {
    bool allows_tf32;
    cv_hash seen[256];
    int count, with_tensor_cores;
} survey;

static void plan_window(survey *s, cv_op_kind kind, const cv_window *window, int parts, int64_t rows)
{
    cv_hash hash =
        cv_hash_add((cv_hash){kind, 2 * rows + parts}, &window->groups, sizeof *window - offsetof(cv_window, groups));
    for (int k = 0; k < s->count; k++)
        if (s->seen[k].low == hash.low)
            return;
    ck_assert_int_lt(s->count, CV_COUNT(s->seen));
    s->seen[s->count++] = hash;
    cv_engine engine;
    cv_error err = {0};
    cv_engine_request request = {
        kind, window,         parts,     rows,
        true, s->allows_tf32, 256 << 20, .profile = read_file(SOURCE_FOLDER "/tests/cuda/h100.json", NULL)};
    ck_assert_msg(cv_engine_choose(&engine, &request, &err), "%s", err.message);
    ck_assert(!engine.is_nondeterministic);
    assert_contains(engine.name, "engine ");
    s->with_tensor_cores += engine.uses_tensor_cores;
    cv_engine_drop(&engine);
}

/* A back end that is only ever asked to plan. */
typedef struct {
    cv_backend base;
    survey *survey;
} planner;

static cv_plan *plan_segment(cv_backend *backend, const cv_segment *segment, cv_error *err)
{
    for (const cv_call *call = segment->calls; call < segment->calls + segment->call_count; call++)
        if (call->op->primitive >= CV_OP_CONV && call->op->primitive <= CV_OP_CONV_WEIGHT_GRAD)
            plan_window(((planner *)backend)->survey, call->op->primitive, call->attributes,
                        cv_dtype_parts(call->in[0].type.dtype), segment->tile_rows);
    return scratch(1);
}

static void drop_nothing(cv_backend *backend, cv_plan *task)
{
}

static void plan_config(survey *s, const char *path)
{
    cv_error err = {0};
    const char *noise = "{type: synthetic, task: gaussian, samples: 64, shape: [28, 28], dtype: real, classes: 10}";
    const char *patches = "{type: synthetic, task: gaussian, samples: 64, shape: [6, 13, 13], classes: 15}";
    cv_override stand_ins[] = {{"data.train", strstr(path, "/flevoland.yaml") ? patches : noise}, {"data.val", noise}};
    bool reads_files = strstr(cv_path_name(path), "mnist") || strstr(path, "/flevoland.yaml");
    cv_experiment *e = cv_experiment_load(path, (cv_overrides){stand_ins, reads_files ? 2 : 0}, &err);
    ck_assert_msg(e && cv_experiment_open_data(e, 1u << CV_TRAIN, &err), "%s", err.message);

    cv_worker *worker = cv_worker_create_reference(&err);
    planner backend = {.base = *cv_worker_backend(worker), .survey = s};
    cv_backend_ops ops = *backend.base.ops;
    ops.tile_bytes = (size_t)1 << 60;
    ops.plan = plan_segment;
    ops.drop = drop_nothing;
    backend.base.ops = &ops;

    cv_rank rank = {.backend = &backend.base, .transport = cv_worker_transport(worker), .link = cv_worker_link(worker)};
    cv_session *session = cv_client_open_session(e, rank, &err);
    cv_split_feed feed;
    ck_assert_msg(session && cv_client_open_training(session, e, CV_TRAIN, &feed, &err), "%s", err.message);

    cv_split_feed_stop(&feed);
    cv_session_free(session);
    cv_worker_free_reference(worker);
    cv_experiment_free(e);
}

TEST_EACH(cudnn_plans_every_convolution_of_the_shipped_configs, 2)
{
    survey s = {.allows_tf32 = i};
    glob_t configs;
    ck_assert_int_eq(glob(SOURCE_FOLDER "/configs/*.yaml", 0, NULL, &configs), 0);
    for (size_t k = 0; k < configs.gl_pathc; k++)
        if (strstr(read_file(configs.gl_pathv[k], NULL), "type: conv"))
            plan_config(&s, configs.gl_pathv[k]);
    globfree(&configs);
    ck_assert_int_ge(s.count, 25);
    ck_assert_int_eq(s.with_tensor_cores > 0, s.allows_tf32);
}

TEST(cudnn_plans_groups_uneven_padding_dilation_and_volumes)
{
    static const cv_window windows[] = {
        {1, 2, 2, 6, {1, 1, 11}, {1, 1, 11}, {1, 1, 4}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}},
        {1, 1, 6, 4, {1, 1, 9}, {1, 1, 5}, {1, 1, 3}, {1, 1, 1}, {1, 1, 2}, {0, 0, 0}},
        {2, 1, 5, 4, {1, 5, 4}, {1, 2, 2}, {1, 2, 3}, {1, 2, 1}, {1, 1, 1}, {0, 0, 0}},
        {3, 1, 2, 2, {3, 4, 5}, {4, 5, 6}, {2, 2, 2}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}},
    };
    survey s = {0};
    for (int k = 0; k < 6 * CV_COUNT(windows); k++)
        plan_window(&s, CV_OP_CONV + k % 3, &windows[k / 6], 1 + k / 3 % 2, 3);
    ck_assert_int_eq(s.count, 24);
}
