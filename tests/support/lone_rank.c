#include "support/lone_rank.h"
#include "comm/modules.h"
#include "config/load.h"
#include "kernels/cpu.h"

#include <dlfcn.h>

cv_backend *open_emulator(const cv_backend_settings *settings, cv_error *err)
{
    void *module = dlopen(BUILD_FOLDER "/tests/emulated/modules/cvtrain-cuda.so", RTLD_NOW);
    ck_assert_msg(module, "%s", dlerror());

    const cv_cuda_functions *cuda = dlsym(module, "cv_cuda_functions_v1");
    ck_assert_ptr_nonnull(cuda);
    return cuda->open(settings, err);
}

cv_rank open_lone_rank(void)
{
    cv_error err = {0};
    cv_backend_settings settings = {
        .threads = 2,
        .deterministic = true,
        .instruction_set = cv_cpu_instruction_set(&err),
        .uses_graphs = true,
        .timeout = 60,
    };
    return open_lone_rank_with(&settings);
}

cv_rank open_lone_rank_with(const cv_backend_settings *settings)
{
    cv_error err = {0};
    cv_backend *backend = uses_emulator() ? open_emulator(settings, &err) : cv_cpu_open(settings, &err);
    assert_ok(backend, err);

    cv_transport *transport = cv_transport_create_alone(&err);
    assert_ok(transport, err);
    return (cv_rank){.backend = backend, .transport = transport, .link = transport};
}

void close_lone_rank(cv_rank rank)
{
    rank.transport->close(rank.transport, 0);
    rank.backend->ops->close(rank.backend);
}

const cv_config *load_config(cv_arena *arena, const char *spec)
{
    static const cv_origin origin = {.name = "spec"};
    cv_error err = {0};
    cv_written_spec written = {.root = cv_yaml_parse(arena, spec, strlen(spec), &origin, &err), .path = "spec.yaml"};

    const cv_config *config = cv_config_load(arena, &written, &err);
    assert_ok(config, err);
    return config;
}
