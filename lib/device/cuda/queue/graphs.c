#include "device/cuda/queue/graphs.h"
#include "device/cuda/status.h"

/* Work under any further key is launched kernel by kernel. */
enum { MOST_KEYS = 4096 };

/* Keys come in the same order in each step, so the search begins after the latest. */
static cv_known_graph *find(cv_graphs *graphs, cv_hash key)
{
    for (int tried = 1; tried <= graphs->count; tried++) {
        const int i = (graphs->latest + tried) % graphs->count;
        if (cv_hash_equal(graphs->known[i].key, key)) {
            graphs->latest = i;
            return &graphs->known[i];
        }
    }
    return NULL;
}

static void remember(cv_cuda *gpu, cv_hash key)
{
    cv_graphs *graphs = &gpu->graphs;
    if (graphs->count == MOST_KEYS)
        return;

    cv_known_graph *known = cv_arena_grow(&graphs->arena, graphs->known, graphs->count, sizeof *known, &gpu->error);
    if (!known)
        return;
    graphs->known = known;
    graphs->known[graphs->count++] = (cv_known_graph){.key = key};
}

static cudaGraphExec_t capture(cv_cuda *gpu, void (*launch)(cv_cuda *gpu))
{
    if (!cv_cuda_check(gpu, cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal), "begin a graph"))
        return NULL;
    launch(gpu);

    cudaGraph_t captured = NULL;
    cudaGraphExec_t graph = NULL;
    if (cv_cuda_check(gpu, cudaStreamEndCapture(gpu->stream, &captured), "capture a graph"))
        cv_cuda_check(gpu, cudaGraphInstantiate(&graph, captured, 0), "build a graph");
    if (captured)
        cudaGraphDestroy(captured);

    if (gpu->error.status)
        cv_error_append(&gpu->error, "; trainer.cuda_graphs=false runs without graphs");
    return graph;
}

void cv_cuda_launch_by_key(cv_cuda *gpu, cv_hash key, void (*launch)(cv_cuda *gpu))
{
    if (gpu->error.status)
        return;

    cv_known_graph *known = find(&gpu->graphs, key);
    if (!known) {
        remember(gpu, key);
        launch(gpu);
        return;
    }

    if (!known->graph)
        known->graph = capture(gpu, launch);
    if (!gpu->error.status)
        cv_cuda_check(gpu, cudaGraphLaunch(known->graph, gpu->stream), "launch a graph");
}

void cv_cuda_forget_graphs(cv_cuda *gpu)
{
    cv_graphs *graphs = &gpu->graphs;
    for (int i = 0; i < graphs->count; i++)
        if (graphs->known[i].graph)
            cudaGraphExecDestroy(graphs->known[i].graph);

    cv_arena_free(&graphs->arena);
    *graphs = (cv_graphs){0};
}
