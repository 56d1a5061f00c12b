#include "device/cpu/cpu.h"
#include "base/memory.h"
#include "device/chunks.h"
#include "device/cpu/plan.h"
#include "device/cpu/processor.h"
#include "device/cpu/run.h"
#include "device/cpu/step.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORK_OF_A_FEW_MICROSECONDS = 1 << 15 };

static bool accepts_fused(const cv_backend *backend, const cv_call *call)
{
    const cv_cpu *cpu = (const cv_cpu *)backend;
    return cv_cpu_choose_kernel(cpu->set, call) != NULL;
}

static bool status(cv_backend *backend, cv_error *err)
{
    const cv_cpu *cpu = (const cv_cpu *)backend;
    if (cpu->error.status == CV_OK)
        return true;

    *err = cpu->error;
    return false;
}

static void copy(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

/* Doubles are counted as two floats each. No cut falls within one. */
typedef struct {
    const cv_kernel_set *set;
    float *to;
    const float *from;
    cv_dtype dtype;
    cv_chunks chunks;
} addition;

static void add_chunk(void *context, int chunk, int thread)
{
    const addition *work = context;
    int64_t start = cv_chunk_start(&work->chunks, chunk);
    size_t bytes = cv_chunk_length(&work->chunks, chunk) * sizeof(float);

    work->set->add(work->to + start, work->from + start, bytes, work->dtype);
}

static void add(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype)
{
    const cv_cpu *cpu = (const cv_cpu *)backend;
    int64_t floats = (int64_t)(bytes / sizeof(float));
    addition work = {.set = cpu->set, .to = to, .from = from, .dtype = dtype, .chunks = cv_chunks_of(floats)};
    cv_threads_run(cpu->pool, work.chunks.count, add_chunk, &work);
}

/* Each addition overwrites its left operand, so the sum ends up in the first term. */
static void add_tree(cv_backend *backend, const cv_tree_sum *sum)
{
    const size_t doubles = sum->double_bytes;
    char *stack[CV_TREE_DEPTH] = {0};
    int depth = 0;

    for (int i = 0; i < sum->count; i++) {
        stack[depth++] = sum->terms[i].data;
        for (int64_t left = sum->terms[i].additions; left > 0 && depth > 1; left--) {
            const char *from = stack[--depth];
            char *to = stack[depth - 1];
            add(backend, to, from, doubles, CV_F64);
            add(backend, to + doubles, from + doubles, sum->bytes - doubles, CV_F32);
        }
    }

    if (sum->total != sum->terms[0].data)
        memcpy(sum->total, sum->terms[0].data, sum->bytes);
}

static void close_cpu(cv_backend *backend)
{
    cv_cpu *cpu = (cv_cpu *)backend;
    cv_threads_free(cpu->pool);
    cv_cpu_release(backend, cpu->workspace.data, cpu->workspace.bytes);
    cv_cpu_release(backend, cpu->scratch.data, cpu->scratch.bytes);
    cv_cpu_release(backend, cpu->packed.data, cpu->packed.bytes);
    free(cpu);
}

static const cv_backend_ops cpu_ops = {
    .tile_bytes = CV_WHOLE_SLICE,
    .status = status,
    .steps_between_checks = 1,
    .alloc = cv_cpu_alloc,
    .release = cv_cpu_release,
    .upload = copy,
    .download = copy,
    .add = add,
    .add_tree = add_tree,
    .plan = cv_cpu_plan,
    .run = cv_cpu_run,
    .drop = cv_cpu_drop,
    .step = cv_cpu_step,
    .average = cv_cpu_average,
    .close = close_cpu,
};

/* The definitions take a slice whole, and one call at a time. What the fast paths do besides moves no bit. */
static void ask_for_fast_programs(cv_backend_ops *ops, const cv_backend_settings *settings)
{
    const size_t half_a_small_cache = 256 << 10;
    ops->tile_bytes = half_a_small_cache * cv_max(1, settings->threads_for_a_slice);
    ops->whole_batch_bytes = 512 << 10;
    ops->accepts_fused = accepts_fused;
}

cv_backend *cv_cpu_create(const cv_backend_settings *settings, const cv_kernel_set *set, cv_error *err)
{
    cv_cpu *cpu = cv_alloc(1, sizeof *cpu, err);
    if (!cpu)
        return NULL;

    cpu->set = set;
    cpu->least_shared_work = settings->shares_small_loops ? 1 : WORK_OF_A_FEW_MICROSECONDS;
    cpu->ops = cpu_ops;
    if (set->fast_paths)
        ask_for_fast_programs(&cpu->ops, settings);

    /* A library may have asked the processor to flush subnormal numbers. The threads inherit this. */
    fesetenv(FE_DFL_ENV);
    cpu->pool = cv_threads_create(settings->threads, settings->spin, err);
    if (!cpu->pool) {
        free(cpu);
        return NULL;
    }

    cv_backend *backend = &cpu->base;
    *backend = (cv_backend){
        .ops = &cpu->ops,
        .device = "cpu",
        .threads = settings->threads,
        .deterministic = settings->deterministic,
    };
    const char *instruction_set = cv_cpu_instruction_set_name(settings->instruction_set);
    snprintf(backend->instruction_set, sizeof backend->instruction_set, "%s", instruction_set);
    cv_cpu_model(backend->model, sizeof backend->model);
    return backend;
}
