/* The CPU back end's table: opening, memory, and the operations on whole buffers. */
#include "device/cpu/cpu.h"
#include "ops/update/update.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#ifdef __x86_64__
#include <cpuid.h>
#include <xmmintrin.h>
#endif

enum { CHUNK_FLOATS = 1 << 16, MAX_CHUNKS = 256, HUGE_PAGE = 2 << 20 };

static const struct {
    const char *name;
    const cv_kernel_set *set;
} instruction_sets[] = {
    {"portable", &cv_kernel_set_portable},
#ifdef __x86_64__
    {"avx2", &cv_kernel_set_avx2},
    {"avx512", &cv_kernel_set_avx512},
#endif
};

static int best_instruction_set(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 0;
    bool has_512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                   __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    return has_512 ? 2 : 1;
#else
    return 0;
#endif
}

int cv_cpu_instruction_set(cv_error *err)
{
    const char *wanted = getenv("CVTRAIN_ISA");
    int best = best_instruction_set();
    if (!wanted || !*wanted)
        return best;
    cv_spelling spelling = {.word = wanted};
    for (int i = 0; i <= best; i++) {
        if (cv_equal(wanted, instruction_sets[i].name))
            return i;
        cv_spelling_offer(&spelling, instruction_sets[i].name);
    }
    cv_refuse(err, "CVTRAIN_ISA is '%s', but this processor can run only: %s", wanted, spelling.choices);
    return -1;
}

const char *cv_cpu_instruction_set_name(int set)
{
    return set < 0 ? "unknown" : instruction_sets[set].name;
}

static void name_processor(char *model, size_t size)
{
    snprintf(model, size, "unknown");
#ifdef __x86_64__
    unsigned brand[13] = {0};
    for (size_t i = 0; i < 3; i++)
        if (!__get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2], &brand[4 * i + 3]))
            return;
    char *text = (char *)brand + strspn((char *)brand, " ");
    for (size_t end = strlen(text); end && text[end - 1] == ' ';)
        text[--end] = '\0';
    snprintf(model, size, "%s", text);
#endif
}

unsigned cv_cpu_flush_subnormals(void)
{
#ifdef __x86_64__
    enum { FLUSH_TO_ZERO = 0x8000, SUBNORMALS_ARE_ZERO = 0x40 };
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | FLUSH_TO_ZERO | SUBNORMALS_ARE_ZERO);
    return mode;
#else
    return 0;
#endif
}

void cv_cpu_restore(unsigned mode)
{
#ifdef __x86_64__
    _mm_setcsr(mode);
#endif
}

/* No swap is reserved: whether it all fits is judged as a whole, before it is touched. */
void *cv_cpu_alloc(cv_backend *backend, size_t bytes, cv_error *err)
{
    void *data =
        mmap(NULL, cv_max(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) {
        cv_fail(err, "out of memory: cannot get %s; lower data.batch_size or the size of the model",
                cv_bytes_text((double)bytes).text);
        return NULL;
    }
    if (bytes >= HUGE_PAGE)
        madvise(data, bytes, MADV_HUGEPAGE);
    backend->host_bytes += bytes;
    return data;
}

void cv_cpu_release(cv_backend *backend, void *data, size_t bytes)
{
    if (!data)
        return;
    munmap(data, cv_max(bytes, 1));
    backend->host_bytes -= bytes;
}

static void copy(cv_backend *backend, void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

/* A long buffer is cut into chunks by its length alone, and the threads share them out. */
typedef struct {
    const cv_kernel_set *set;
    int64_t count, chunk;
    float *to;
    const float *from;
    cv_dtype dtype;
    double *sums;
    int rule;
    const cv_update *update;
    const cv_update_target *target;
    atomic_bool overflowed;
} chunked;

static int run_chunks(cv_backend *backend, chunked *job, cv_threads_function *task)
{
    cv_cpu *cpu = (cv_cpu *)backend;
    job->set = cpu->set;
    job->chunk = cv_round_up(cv_max(1, cv_ceil_div(job->count, MAX_CHUNKS)), CHUNK_FLOATS);
    int chunks = (int)cv_ceil_div(job->count, job->chunk);
    cv_threads_run(cpu->pool, chunks, task, job);
    return chunks;
}

static int64_t chunk_length(const chunked *job, int item)
{
    return cv_min(job->chunk, job->count - item * job->chunk);
}

static void add_chunk(void *context, int item, int thread)
{
    const chunked *job = context;
    int64_t start = item * job->chunk;
    unsigned mode = cv_cpu_flush_subnormals();
    job->set->add(job->to + start, job->from + start, chunk_length(job, item) * sizeof(float), job->dtype);
    cv_cpu_restore(mode);
}

static void add(cv_backend *backend, void *to, const void *from, size_t bytes, cv_dtype dtype)
{
    run_chunks(backend, &(chunked){.count = bytes / sizeof(float), .to = to, .from = from, .dtype = dtype}, add_chunk);
}

static void square_chunk(void *context, int item, int thread)
{
    const chunked *job = context;
    job->sums[item] = job->set->sum_squares(job->from + item * job->chunk, chunk_length(job, item));
}

static double sum_squares(cv_backend *backend, const float *values, int64_t count)
{
    double sums[MAX_CHUNKS], total = 0;
    int chunks = run_chunks(backend, &(chunked){.count = count, .from = values, .sums = sums}, square_chunk);
    for (int i = 0; i < chunks; i++)
        total += sums[i];
    return total;
}

static void update_chunk(void *context, int item, int thread)
{
    chunked *job = context;
    const cv_update_target *whole = job->target;
    int64_t start = item * job->chunk;
    cv_update_target part = {whole->weights + start, whole->gradients + start, {0}, chunk_length(job, item)};
    for (int i = 0; i < CV_MAX_SLOTS && whole->slots[i]; i++)
        part.slots[i] = whole->slots[i] + start;
    unsigned mode = cv_cpu_flush_subnormals();
    if (!job->set->update(job->rule, job->update, &part))
        job->overflowed = true;
    cv_cpu_restore(mode);
}

/* The norm goes from the output back, the way that a bad gradient spreads, so the culprit is where it began. */
static void step(cv_backend *backend, const cv_step_job *job)
{
    double squares = 0;
    int culprit = -1;
    for (int i = job->span_count - 1; i >= 0; i--) {
        squares += sum_squares(backend, job->gradients + job->spans[i].offset, job->spans[i].count);
        if (culprit < 0 && !isfinite(squares))
            culprit = i;
    }
    cv_step_decide(job, squares, culprit);
    for (int i = 0; i < job->span_count && !job->status->failure; i++) {
        cv_span *span = &job->spans[i];
        cv_update update = cv_update_for(job, span);
        cv_update_target target = {job->weights + span->offset, job->gradients + span->offset, {0}, span->count};
        for (int slot = 0; slot < CV_MAX_SLOTS && job->slots[slot]; slot++)
            target.slots[slot] = job->slots[slot] + span->offset;
        chunked chunks = {.count = span->count, .rule = job->rule, .update = &update, .target = &target};
        run_chunks(backend, &chunks, update_chunk);
        if (chunks.overflowed)
            span->overflowed_at = job->step;
    }
}

/* Nothing is queued here, so each call has reported its own errors. */
static bool status(cv_backend *backend, cv_error *err)
{
    return true;
}

/* Every instruction set accepts the same. */
static bool accepts_fused(const cv_call *call)
{
    const cv_kernel *kernel = cv_kernel_set_portable.kernels[call->op.kind];
    return !kernel->accepts || kernel->accepts(call);
}

static void close_cpu(cv_backend *backend)
{
    cv_cpu *cpu = (cv_cpu *)backend;
    cv_threads_free(cpu->pool);
    cv_cpu_release(backend, cpu->workspace.data, cpu->workspace.bytes);
    cv_cpu_release(backend, cpu->packed.data, cpu->packed.bytes);
    free(cpu);
}

static const cv_backend_ops cpu_ops = {
    .tile_bytes = 256 << 10, /* half of a small L2 cache; a constant, because tiles shape the sums */
    .wide_bytes = 512 << 10,
    .steps_between_checks = 1,
    .accepts_fused = accepts_fused,
    .close = close_cpu,
    .status = status,
    .alloc = cv_cpu_alloc,
    .release = cv_cpu_release,
    .upload = copy,
    .download = copy,
    .copy = copy,
    .add = add,
    .plan = cv_cpu_plan,
    .run = cv_cpu_run,
    .drop = cv_cpu_drop,
    .step = step,
};

cv_backend *cv_cpu_open(const cv_backend_settings *settings, cv_error *err)
{
    cv_cpu *cpu = cv_alloc(1, sizeof *cpu, err);
    if (!cpu)
        return NULL;
    cpu->base = (cv_backend){
        .ops = &cpu_ops,
        .device = "cpu",
        .threads = settings->threads,
        .deterministic = settings->deterministic,
    };
    snprintf(cpu->base.instruction_set, sizeof cpu->base.instruction_set, "%s",
             instruction_sets[settings->instruction_set].name);
    name_processor(cpu->base.model, sizeof cpu->base.model);
    cv_onednn_configure(settings->instruction_set, &cpu->base.libraries[0]);
    cv_fft_configure(&cpu->base.libraries[1]);
    cpu->set = instruction_sets[settings->instruction_set].set;
    cpu->pool = cv_threads_create(settings->threads, settings->spin, err);
    if (cpu->pool)
        return &cpu->base;
    free(cpu);
    return NULL;
}
