/* tools/read_kernels.py, on kernels that are written to be at fault. tools/test runs it on the real ones. */
#include "support/lab.h"

/* As a build folder with one kernel, of `float *x` and `long *n`. */
static outcome read_kernel(const char *options, const char *bounds, const char *body)
{
    write_file("k.cu", text_of("__global__ %s void probe(float *x, long *n)\n{\n%s\n}\n", bounds, body));
    const char *folder = try_shell("printf %s \"$PWD\"").out;
    write_file("compile_commands.json",
               text_of("[{\"directory\": \"%s\", \"file\": \"k.cu\", \"command\": \"" NVCC " %s -c %s/k.cu -o k.o\"}]",
                       folder, options, folder));
    return try_shell("python3 '" SOURCE_FOLDER "/tools/read_kernels.py' .");
}

TEST(a_sound_kernel_is_listed_with_its_shared_memory_and_occupancy)
{
    outcome done = read_kernel("-fmad=false", "",
                               "__shared__ float s[10000];\n"
                               "s[n[0]] = fmaf(x[0], x[1], x[2] / x[3]);\n"
                               "x[0] = s[(int)n[1] / (int)n[2]] * x[1] + sqrtf(x[2]);");

    assert_status(done, 0);
    int registers, spilled, stack, shared, percent;
    const char *row = strstr(done.out, "k: probe");
    ck_assert_ptr_nonnull(row);
    ck_assert_int_eq(sscanf(row, "k: probe %d %d %d %d %d%%", &registers, &spilled, &stack, &shared, &percent), 5);
    ck_assert_int_gt(registers, 0);
    ck_assert_int_eq(shared, 40000);
    ck_assert_int_eq(percent, 62); /* five blocks of 8 warps */
}

static const struct {
    const char *name, *options, *bounds, *body;
} faults[] = {
    {"a 64-bit division", "-fmad=false", "", "n[0] = n[1] % n[2];"},
    {"an approximate instruction (ex2", "-fmad=false", "", "x[0] = __expf(x[1]);"},
    {"an approximate instruction (div", "-fmad=false -prec-div=false", "", "x[0] = x[1] / x[2];"},
    {"an approximate instruction (add", "-fmad=false -ftz=true", "", "x[0] = x[1] + x[2];"},
    {"an instruction that may be contracted", "", "", "x[0] = x[1] * x[2];"},
    {"a fused multiply-add that the source does not have", "", "", "x[0] = x[1] * x[2] + x[3];"},
    {
        "a spill",
        "-fmad=false",
        "__launch_bounds__(1024, 2)",
        "float s[64] = {};\n"
        "for (long t = 0; t < n[0]; t++)\n"
        "#pragma unroll\n"
        "    for (int i = 0; i < 64; i++) s[i] += x[64 * t + i];\n"
        "#pragma unroll\n"
        "for (int i = 0; i < 64; i++) x[i] = s[i];",
    },
};

TEST_NAMED_CASES(a_fault_fails_with_its_name, faults)
{
    outcome done = read_kernel(given.options, given.bounds, given.body);

    assert_status(done, 1);
    assert_contains(done.err, text_of("k: probe has %s", given.name));
}
